$(call library,image,$(wildcard libimage/*.c libimage/cfi/*.c),-ldw -lelf)

# For tests/cli/deduced.bats.
unit-tests: $O/tests/deduced_rules
$O/tests/deduced_rules: $(call objects,tests/tools/deduced_rules.c) $(call archives,image arch util)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $< $(call link_with,image arch util)
