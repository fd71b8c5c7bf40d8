#!/bin/bash
# Booted twice on one disk: the first boot loses power while it samples, the second reads.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"
# shellcheck source=../control.bash
. "$ROOT/tests/vm/control.bash"

report() {
	opreport --session-dir=/mnt/profile --format=csv --by=symbol "session:$1" '/mnt/three' |
		grep -o 'hot_\(first\|second\),[0-9]*' | sort
}

lose_power() {
	install_module
	# Never synced: after the cut only the kept copy can name its functions.
	cp "$THREE" /mnt/three
	opctl --start --session-dir=/mnt/profile --event=cpu-clock:1000000
	/mnt/three 20 10 0
	opctl --save=saved
	/mnt/three 10 20 0
	opctl --dump
	{ report saved && report current; } >"$OUT/dumped"
	sync "$OUT/dumped"
	/mnt/three 0 0 10
	# Resets at once, writing nothing back.
	echo b >/proc/sysrq-trigger
}

after_power_cut() {
	rm -f /mnt/three
	{ report saved && report current; } >survived
	[[ $(wc -l <survived) == 4 ]]
	diff "$SHARE/lose_power/dumped" survived
	says 'Profiler running' opctl --start --session-dir=/mnt/profile
}

mount -t ext4 -o commit=600 /dev/vda /mnt
if [[ -e $SHARE/lose_power/dumped ]]; then run_steps after_power_cut; else run_steps lose_power; fi
