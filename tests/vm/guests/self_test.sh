#!/bin/bash
# For self_test.bats.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"

self_test() {
	opctl --self-test >"$OUT/report" && status=0 || status=$?
	echo "exit status $status" >>"$OUT/report"
	cat "$OUT/report"
	[[ ! -e /sys/module/opscope && ! -e /var/lib/oprofile/samples && ! -e /root/.oprofile ]]
}

# As sudo would run it.
honest() {
	load_test_module test_pmu
	SUDO_UID=1000 self_test
}

lying() {
	load_test_module test_pmu lies=1
	self_test
}

# The emulator counts the cycles and instructions of all CPUs together.
emulated() {
	echo 0 >/sys/devices/system/cpu/cpu1/online
	self_test
}

after_step() {
	rmmod test_pmu
}

install_module
# The kernel patches its own code when the first counter opens and the last one closes. QEMU can
# then run a stale breakpoint on the other CPU, so a counter stays open throughout.
ocount --events=page-faults,context-switches sleep 3600 >/dev/null 2>&1 &
if [[ $ARCH == x86_64 ]]; then run_steps honest lying; else run_steps emulated; fi
