# What a profile of tests/workloads/parts.py must show: `load helpers`, `load operf`, `load python`.
# shellcheck disable=SC2034 # the tests use it

PARTS=$WORKLOADS/parts.py
# From the program's entry to a part.
PART='^_start;.*;<module>;main;repeat'

# line_in_parts TEXT: its number in parts.py.
line_in_parts() {
	grep -n "$1" "$PARTS" | cut -d: -f1
}

# part_has NAME STACK: the part's samples in heavy() have that stack, or else a marked gap. Without
# the module, a busy machine leaves many gaps.
part_has() {
	local all right marked
	all=$(stacks ";$1;(.*;)?heavy(;|\$)")
	right=$(stacks "$2;heavy(;|\$)")
	marked=$(stacks "(unconfirmed.*;$1;|;$1;.*unconfirmed.;)(.*;)?heavy(;|\$)")
	echo "$1"
	mostly "$right" "$all" "${JOINED:-25}"
	mostly $((right + marked)) "$all" 99
}

parts_are_right() {
	local light heavy
	light=$(stacks ';shares;light(;|$)') heavy=$(stacks ';shares;heavy(;|$)')
	near_share "$heavy" $((light + heavy)) 75
	part_has shares "$PART;shares"
	part_has generator "$PART;generator;produce"
	part_has coroutine "$PART;coroutine;run;.*;outer_task;inner_task"
	part_has callback "$PART;callback;.*qsort.*;compare"
	part_has in_thread '^[^[;][^;]*;start_thread;.*_bootstrap_inner;.*run;in_thread;repeat'
	part_has in_child "$PART;fork;in_child;repeat"
	part_has wide "$PART;wide;größe_测试"
	[ "$(stacks _PyEval_EvalFrameDefault)" = 0 ]
	nearly_all_whole
}

# turns_are_right PERCENT: so many of the C callees' samples are joined, and at most 1% falsely.
turns_are_right() {
	local all right wrong
	all=$(stacks ';(crc|adler)32[^;]*(;|$)')
	right=$(stacks "$PART;turns;with_(crc;(.*;)?crc|adler;(.*;)?adler)32[^;]*(;|\$)")
	wrong=$(stacks ';with_(crc;(.*;)?adler|adler;(.*;)?crc)32[^;]*(;|$)')
	mostly "$right" "$all" "$1"
	between "$wrong" 0 $((right / 100))
}
