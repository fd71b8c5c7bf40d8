# What only guests run. tests/vm/build calls these with each guest's compiler and kernel.
GUEST_WORKLOADS := places stacks three waits
GUEST_PROGRAMS := $(notdir $(basename $(wildcard tests/vm/programs/*.c)))

$O/guest/%: tests/vm/programs/%.c $(wildcard tests/vm/programs/*.h) include/opscope_abi.h
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -fno-omit-frame-pointer $(LDFLAGS) -o $@ $<

# It is started a thousand times.
$O/guest/known_loop: LDFLAGS += -static

$O/guest/%: tests/workloads/%.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(CC) -O2 -g -pthread -fomit-frame-pointer $(LDFLAGS) -o $@ $<

.PHONY: guest-programs guest-modules
guest-programs: $(addprefix $O/guest/,$(GUEST_PROGRAMS) $(GUEST_WORKLOADS))

guest-modules:
	$(call kbuild,$O/guest-modules,$(wildcard tests/vm/modules/*))
