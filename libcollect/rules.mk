# The table of settings stands apart, for the programs that collect nothing themselves.
SETTINGS_SOURCES := $(filter-out %/config.c,$(wildcard libcollect/settings/*.c))
$(call library,settings,$(SETTINGS_SOURCES))
$(call library,collect,$(filter-out $(SETTINGS_SOURCES),$(wildcard libcollect/*.c libcollect/*/*.c libcollect/runtime/*/*.c)),-ltraceevent -lm)
