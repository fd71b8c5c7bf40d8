#!/bin/bash
# The driver alone, through its ABI.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"

refusals() { device_check refusals; }
counters() { device_check counters; }
live_stack() { device_check live-stack; }
pressure() { device_check pressure; }
scribbling() { device_check scribbling; }
data_address() { device_check data-address; }
insmod "$MODULE"
run_steps refusals counters live_stack pressure scribbling data_address
