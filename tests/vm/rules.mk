# What only guests run. tests/vm/build calls these with each guest's compiler and kernel.
GUEST_WORKLOADS := hole paths places stacks threaded_leaf three waits
GUEST_PROGRAMS := $(notdir $(basename $(wildcard tests/vm/programs/*.c)))

$O/guest/%: tests/vm/programs/%.c $(wildcard tests/vm/programs/*.h) include/opscope_abi.h
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -fno-omit-frame-pointer $(LDFLAGS) -o $@ $<

# It is started a thousand times.
$O/guest/known_loop: LDFLAGS += -static

# Debian's gcc builds for 32-bit x86, but has no C library for it.
ifeq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
GUEST_PROGRAMS := $(filter-out narrow,$(GUEST_PROGRAMS))
endif
$O/guest/narrow: tests/vm/programs/narrow.c
	@mkdir -p $(@D)
	$(CC) -m32 -g -static -nostdlib -fno-pie -fno-omit-frame-pointer -o $@ $<

ifneq ($(filter aarch64-%,$(firstword $(CC))),)
GUEST_WORKLOADS += scalable
$O/guest/scalable: WORKLOAD_FLAGS := -march=armv8-a+sve
endif

$O/guest/%: tests/workloads/%.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(CC) -O2 -g -pthread -fomit-frame-pointer $(WORKLOAD_FLAGS) $(LDFLAGS) -o $@ $<

$O/guest/paths_with_frame_pointers: tests/workloads/paths.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(CC) -O2 -g -fno-omit-frame-pointer $(LDFLAGS) -o $@ $<

.PHONY: guest-programs guest-modules
guest-programs: $(addprefix $O/guest/,$(GUEST_PROGRAMS) $(GUEST_WORKLOADS) paths_with_frame_pointers)

guest-modules:
	$(call kbuild,$O/guest-modules,$(wildcard tests/vm/modules/*))
