#!/bin/bash
# For driver_device.bats.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"
# shellcheck source=device.bash
. "$ROOT/tests/vm/guests/device.bash"

# The file's mode is widened, so that only the driver stands in the way.
unprivileged() {
	insmod "$MODULE"
	[[ $(stat -c %a:%U /dev/opscope) == 600:root ]]
	chmod 666 /dev/opscope
	fails setpriv --reuid=65534 --regid=65534 --clear-groups sh -c ': </dev/opscope'
}

busy_unload() {
	insmod "$MODULE"
	fails rmmod opscope </dev/opscope
	rmmod opscope
	[[ ! -e /dev/opscope ]]
}

plans_in_nmis() {
	insmod "$MODULE"
	load_test_module test_pmu
	extras_check replacing-in-nmis
}

narrow_task() {
	insmod "$MODULE"
	extras_check narrow
}

after_step() {
	rmmod opscope
	rmmod test_pmu
}

run_steps "${DEVICE_STEPS[@]}" plans_in_nmis narrow_task unprivileged busy_unload no_leaks
