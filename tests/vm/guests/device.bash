# Steps that test the driver alone, through its ABI, on either architecture.
# shellcheck disable=SC2034 # used by the scripts that source this
DEVICE_STEPS=(refusals counters live_stack pressure scribbling data_address extras)

check_device() {
	insmod "$MODULE"
	device_check "$1"
	rmmod opscope
}

refusals() { check_device refusals; }
counters() { check_device counters; }
live_stack() { check_device live-stack; }
pressure() { check_device pressure; }
scribbling() { check_device scribbling; }
data_address() { check_device data-address; }

# What a recording gets only by EXTEND. One step, as each check takes a moment.
extras() {
	local check
	insmod "$MODULE"
	for check in refusals links threads faults hostile lifetime room replacing frames; do
		extras_check $check
	done
	unshare -p -f extras_check lifetime
	rmmod opscope
}
