# For tests/bench/bench_rate.py.
$O/tests/replay: $(call objects,tests/tools/replay.c control/launch.c) \
		$(call archives,collect events db image arch util)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $(filter %.o,$^) \
		$(call link_with,collect events db image arch util)
