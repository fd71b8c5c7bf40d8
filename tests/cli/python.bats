#!/usr/bin/env bats
# CPython's frames, without the module.
load helpers
load operf
load reports
load python

PYTHON=/usr/bin/python3

setup() {
	operf_setup
}

teardown() {
	operf_teardown
}

# in_spied FUNCTION: its samples in py-spy's file.
in_spied() {
	awk -v name=";$1 [^;]*\$" '$0 ~ name { sum += $NF } END { print sum + 0 }' spied
}

# spy_finds PERCENT: that share of heavy, with $spy and the Python of $RUNTIME.
spy_finds() {
	local spied
	"$spy" record -r 500 -f raw -o spied -- "$RUNTIME/bin/python3" "$PARTS" shares:1 || [ -s spied ] || return
	spied=$(in_spied heavy)
	near_share "$spied" $((spied + $(in_spied light))) "$1"
}

works() {
	record -g "$1" "$PARTS" shares:0.6 generator coroutine callback thread fork wide turns:0.6
	keep_stacks
	parts_are_right
	turns_are_right 70
	mostly "$(samples line "$PARTS:$(line_in_parts 'the hot line')")" "$(samples symbol heavy)" 50
}

works_in_version() {
	runtime "python$1"
	works "$RUNTIME/bin/python3"
}

@test "Debian's Python has its threads, generators, coroutines, children and callbacks" {
	works $PYTHON
}

@test "so has Python 3.9" { works_in_version 3.9; }
@test "so has Python 3.10" { works_in_version 3.10; }
@test "so has Python 3.11" { works_in_version 3.11; }
@test "so has Python 3.12" { works_in_version 3.12; }
@test "so has Python 3.13" { works_in_version 3.13; }
@test "so has Python 3.14" { works_in_version 3.14; }

@test "shares are py-spy's, in each version" {
	runtime py-spy
	spy=$RUNTIME/bin/py-spy
	need_root
	for version in 3.9 3.10 3.11 3.12 3.13 3.14; do
		runtime python$version
		record -g "$RUNTIME/bin/python3" "$PARTS" shares:0.5
		heavy=$(samples symbol heavy)
		share=$((100 * heavy / (heavy + $(samples symbol light))))
		echo "Python $version"
		# py-spy samples by the wall clock, which a busy machine skews.
		spy_finds "$share" || spy_finds "$share" || spy_finds "$share"
	done
}

@test "a real program's stacks are whole, and its time is in its own functions" {
	library=$($PYTHON -c 'import os; print(os.path.dirname(os.__file__))')
	record -g $PYTHON -m tabnanny "$library"/{asyncio,email,unittest}
	nearly_all_whole
	mostly "$(stacks ';_tokenize(;|$)')" "$(total)" 50
	# Only process_tokens makes these.
	between "$(stacks ';_tokenize;(.*;)?Whitespace')" 0 $(($(stacks Whitespace) / 50))
}

@test "a rare call is not put beneath a busy neighbour whose frame has its caller's size" {
	cat >rare.py <<-'END'
		import time
		def crunch(n):
		    for i in range(n): i * i
		def write_log(n):
		    for i in range(n): i * i
		def compute(n): crunch(n)
		def report(n): write_log(n)
		report(5000000)  # until a reading has met it, nothing tells the two apart
		end = time.thread_time() + 2
		while time.thread_time() < end:
		    compute(1000000)
		    report(10000)
	END
	operf -g "$PYTHON" rare.py
	keep_stacks
	is "$(stacks ';compute;.*write_log')" 0
	(($(stacks ';report;write_log') > 0))
}

@test "--interpreter-frames shows the interpreter's frames too" {
	record -g $PYTHON "$PARTS" shares
	mostly "$(samples symbol _PyEval_EvalFrameDefault --interpreter-frames)" "$(total)" 20
	opexport --to=folded --interpreter-frames | grep -q 'Py_BytesMain;.*;main;repeat;shares;heavy'
}

@test "source is annotated, and a caller has the line of its call" {
	record -g $PYTHON "$PARTS" shares:0.5
	opannotate --source | grep -E '^ *[0-9]{3,} .*the hot line'
	opexport --to=callgrind | grep -E "^$(line_in_parts 'the call of heavy') [0-9]{3,}"
}

@test "an ordinary user has them, in a virtual environment" {
	cp "$PARTS" .
	as_user $PYTHON -m venv --without-pip --copies venv
	as_user operf -e "$CLOCK" -g venv/bin/python parts.py shares:0.5
	part_has shares "$PART;shares"
}

@test "a container's Python has them" {
	need_namespaces
	cp "$PARTS" .
	record -g unshare -Urmpf sh -c "exec 4<parts.py; mount -t tmpfs x /tmp; cd /tmp; cat <&4 >in.py
		cp $PYTHON python; exec ./python in.py shares:0.5"
	part_has shares "$PART;shares"
}

@test "a running program has them from the moment of attaching" {
	start $PYTHON "$PARTS" forever >said
	pid=$!
	await grep -q ready said
	start_operf -g --pid=$pid
	await has_samples 1000
	stop_operf
	part_has shares "$PART;forever;shares"
}

@test "a wait has its Python frames" {
	operf --off-cpu $PYTHON "$PARTS" nap
	about "$(value 'map(select(.wait == "sleep") | .seconds) | add' --waits --focus=nap)" 0.3 10
}

@test "so has a wait beneath a very large native frame, for root and for an ordinary user" {
	printf '%s\n' 'import select' 'def choose(): select.select([], [], [], 0.3)' 'choose()' >choose.py
	operf --off-cpu $PYTHON choose.py
	is "$(value '.[0].waiter' --waits)" choose
	as_user operf -d user --off-cpu $PYTHON choose.py
	is "$(value '.[0].waiter' --waits --session-dir=user)" choose
}

@test "a profile without stacks stays native" {
	record $PYTHON "$PARTS" shares
	mostly "$(samples image "$(realpath $PYTHON)")" "$(total)" 80
}

@test "an unknown version gets native frames and a note" {
	cat >future.c <<'END'
const unsigned long Py_Version = 0x036300f0;
char _PyRuntime[4096];
void PyEval_EvalCode(void) { for (volatile long i = 0; i < 200000000; i++); }
int main(void) { PyEval_EvalCode(); return 0; }
END
	gcc -rdynamic future.c -o python3.99
	record -g ./python3.99
	reached_by PyEval_EvalCode '^_start;.*;main'
	run -0 opreport -l
	[[ $output == *'Python 3.99, which gets only native frames'* ]]
}

@test "code that takes the place of long-lived code has its own file and lines" {
	cat >remade.py <<-'END'
		import sys, time
		def run(file, blanks):
		    text = "x = 0\n" + "\n" * blanks + "while now() < end:\n  for i in range(20000): i * i\n"
		    exec(compile(text, file, "exec"), {"now": time.thread_time, "end": time.thread_time() + 0.4})
		for k in range(4):
		    run("job%d.py" % k, 0) if sys.argv[1] == "files" else run("job.py", 10 * k + 10)
	END
	operf -g "$PYTHON" remade.py files
	for k in 0 1 2 3; do
		between "$(total --where "image=job$k.py")" 100 560
	done
	operf -g "$PYTHON" remade.py lines
	for line in 13 23 33 43; do
		between "$(samples line "job.py:$line")" 100 560
	done
}
