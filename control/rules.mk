XML_CFLAGS := $(patsubst -I%,-isystem%,$(shell $(PKG_CONFIG) --cflags libxml-2.0))
ALL_CPPFLAGS += $(XML_CFLAGS)
$(call program,ophelp,$(wildcard control/ophelp/*.c),events util,-lxml2)

# A library, so that unit tests reach the arithmetic that only a real PMU would exercise.
$(call library,count,control/ocount/result.c,-lm)
$(call program,ocount,$(filter-out %/result.c %/paths.c,$(wildcard control/ocount/*.c control/*.c)),\
	count collect events db image arch util,-ljson-c)

$(call program,operf,$(wildcard control/operf/*.c control/*.c),\
	opd settings collect events db image arch util)
$(call program,opimport,$(wildcard control/opimport/*.c) control/publish.c,settings collect pack events db image arch util)
