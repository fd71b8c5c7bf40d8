XML_CFLAGS := $(patsubst -I%,-isystem%,$(shell $(PKG_CONFIG) --cflags libxml-2.0))
ALL_CPPFLAGS += $(XML_CFLAGS)
$(call program,ophelp,$(wildcard control/ophelp*.c),events util,-lxml2)

# A library, so that unit tests reach the arithmetic that only a real PMU would exercise.
$(call library,count,control/ocount_result.c,-lm)
$(call program,ocount,$(addprefix control/,ocount.c ocount_counters.c ocount_plan.c \
	ocount_print.c ocount_store.c launch.c job.c),count collect events db image util,-ljson-c)

$(call program,operf,$(addprefix control/,operf.c operf_options.c launch.c job.c),collect events db image util)
$(call program,opimport,control/opimport.c,collect pack events db image util)
