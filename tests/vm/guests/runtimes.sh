#!/bin/bash
# For driver_runtimes.bats, which puts the programs in the share.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"
# shellcheck source=profiling.bash
. "$ROOT/tests/vm/guests/profiling.bash"
# shellcheck source=runtimes.bash
. "$ROOT/tests/vm/guests/runtimes.bash"

RATE=cpu-clock:4000000

python() { record_python $RATE 2; }

go() {
	cp "$SHARE/go_stacks" .
	record_command $RATE ./go_stacks system system system deep deep deep
}

narrow_program() {
	cp "$SHARE/narrow" .
	record_command $RATE ./narrow
}

# An emulated daemon takes seconds to read the JVM's tables, and the JVM must outlive that.
java() {
	cp "$SHARE"/*.class .
	start --callgraph=512 --event=$RATE
	/usr/bin/java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData \
		-XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Parts::leaf Parts forever >said &
	until grep -q ready said; do sleep 0.2; done
	opctl --dump
	sleep 2
	opctl --stop
	kill $!
	opexport --to=folded >"$OUT/folded"
}

# An ordinary user's operf may read only the programs that it starts.
yama() {
	local user=(setpriv --reuid 65534 --regid 65534 --clear-groups env HOME="$PWD")
	chmod 777 .
	cp "$BIN/operf" "$PARTS" .
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	echo 1 >/proc/sys/kernel/yama/ptrace_scope
	"${user[@]}" /usr/bin/python3 parts.py forever >said &
	until grep -q ready said; do sleep 0.2; done
	"${user[@]}" timeout --preserve-status -s INT 4 ./operf -g -e $RATE --pid=$!
	kill $!
	opreport -l >/dev/null 2>"$OUT/notes"
	"${user[@]}" ./operf -g -e $RATE /usr/bin/python3 parts.py shares:1
	opexport --to=folded >"$OUT/folded"
}

install_module
run_steps python go narrow_program java yama no_leaks
