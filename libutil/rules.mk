$(call library,util,$(wildcard libutil/*.c),-lpopt -lxxhash)

GENERATED += $O/gen/opscope_features.h
$O/gen/opscope_features.h: scripts/features
	@mkdir -p $(@D)
	$< $(CC) $(CPPFLAGS) >$@
