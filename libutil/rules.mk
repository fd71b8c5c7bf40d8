$(call library,util,$(wildcard libutil/*.c),-lpopt -lxxhash)
