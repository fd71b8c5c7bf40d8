# Each tests/unit/NAME_test.c is one cmocka program. Other sources there are shared fixtures.
UNIT_SOURCES := $(wildcard tests/unit/*_test.c)
UNIT_SUPPORT := $(call objects,$(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c)))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

$O/tests/%_test: $O/obj/tests/unit/%_test.o $(UNIT_SUPPORT) $(call archives,$(LIBRARIES))
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $< $(UNIT_SUPPORT) \
		$(call link_with,$(LIBRARIES)) -lcmocka -lm

.PHONY: unit-tests sanitized check bench
unit-tests: $(UNIT_SOURCES:tests/unit/%.c=$O/tests/%)

# The unit tests and the programs under ASan and UBSan, in $O/asan.
sanitized:
	$(MAKE) O=$O/asan CFLAGS='$(SANITIZE)' unit-tests $(PROGRAMS:$O/%=$O/asan/%)

check:
	scripts/check

# `make bench ONLY=collect` runs one group.
bench:
	scripts/setup page test vm bench
	-scripts/runtimes py-spy
	$(MAKE) -s all test-deps $O/tests/replay
	tests/bench/run $O/bin $(ONLY)

include tests/vm/rules.mk
$(patsubst tests/vm/programs/%.c,$O/guest/%,$(wildcard tests/vm/programs/*.c)): | $O/gen/opscope_features.h

# What the tests take from npm. Other *.mk files may add to this target.
.PHONY: test-deps
test-deps: tests/node_modules/.package-lock.json
tests/node_modules/.package-lock.json: tests/package-lock.json
	cd tests && npm ci --silent --no-audit --no-fund

# Readers on their own, for tests/tools/fuzz.py.
unit-tests: $O/tests/gotable_walk $O/tests/jitdump_walk
$O/tests/%_walk: $O/obj/tests/tools/%_walk.o $(call archives,$(LIBRARIES))
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $< $(call link_with,$(LIBRARIES)) -lm
