#!/usr/bin/env bats
# Go's stacks and names, from its own table.
load helpers
load operf
load reports

RUN='^runtime.goexit[^;]*;runtime.main;main.main;main.run'

setup() {
	operf_setup
	go_setup
}

teardown() {
	operf_teardown
}

use_current_go() {
	runtime go
	export PATH=$RUNTIME/bin:$PATH GOROOT=$RUNTIME/go
}

place_of() {
	echo "$WORKLOADS/go/stacks.go:$(grep -n "$1" "$WORKLOADS/go/stacks.go" | cut -d: -f1)"
}

# split_in_four LIGHT HEAVY: the stacks that match have a quarter and three quarters.
split_in_four() {
	local light heavy
	light=$(stacks "$RUN;$1") heavy=$(stacks "$RUN;$2")
	near_share "$heavy" $((light + heavy)) 75
}

# own_stacks_are_right [BUILD_FLAG...]
own_stacks_are_right() {
	go build -o stacks "$@" "$WORKLOADS/go/stacks.go"
	record -g ./stacks shares system clock fault deep
	keep_stacks
	nearly_all_whole
	split_in_four 'main.light;main.leaf' 'main.heavy;main.leaf'
	split_in_four 'main.traceLight;main.trace;.*systemstack' 'main.traceHeavy;main.trace;.*systemstack'
	mostly "$(stacks 'main.leaf;main.twice;main.mix$')" "$(stacks main.leaf)" 50
	mostly "$(samples line "$(place_of "mix's line")")" "$(stacks main.leaf)" 50
	mostly "$(stacks "$RUN;main.clock;time.Now")" "$(stacks time.Now)" 99
	mostly "$(stacks "$RUN;main.fault;main.load;runtime.sigpanic;.*main.leaf")" "$(stacks 'sigpanic.*main.leaf')" 99
	mostly "$(stacks "$RUN;main.descend;main.descend;main.descend;main.descend;main.leaf")" "$(stacks 'descend;main.leaf')" 99
}

calls_of_c_are_right() {
	(cd "$WORKLOADS/go/calls" && CC=gcc CGO_ENABLED=1 go build -o "$SCRATCH/calls" .)
	record -g ./calls shares back broken turns
	keep_stacks
	split_in_four 'main.light;.*;keeps_pointer$' 'main.heavy;.*;keeps_pointer$'
	mostly "$(stacks "$RUN;main.back;main._Cfunc_calls_back.*;main.calledBack;main.spin")" "$(stacks main.spin)" 99
	# Where C has spoilt the frame pointer, the goroutine is read late. That may fail, but not lie.
	between "$(stacks "$RUN;main.broken;.*;spin_for_even")" 500 3000
	between "$(stacks 'main.first;.*spin_for_odd|main.second;.*spin_for_even')" 0 24
}

@test "stacks are whole through inlined calls, the system stack, the vDSO, a panic and huge frames" {
	need go
	own_stacks_are_right
}

@test "so they are when linked with -s -w, as a position-independent program" {
	need go
	own_stacks_are_right -ldflags='-s -w' -buildmode=pie
}

@test "so they are with a current Go" {
	use_current_go
	own_stacks_are_right -ldflags='-s -w'
}

@test "C stands under the goroutine that called it, and so does the Go that it calls back" {
	need go
	calls_of_c_are_right
}

@test "so they do with a current Go" {
	use_current_go
	calls_of_c_are_right
}

@test "Go in a shared library has its goroutine's stack" {
	need go
	(cd "$WORKLOADS/go/calls" && go build -buildmode=c-shared -o "$SCRATCH/libcalls.so" .)
	gcc -O2 "$WORKLOADS/go/host.c" -o host -L. -lcalls -Wl,-rpath,"$SCRATCH"
	record -g ./host
	mostly "$(stacks '^runtime.goexit.*;main.calledBack;main.spin')" "$(stacks main.spin)" 99
}

@test "gofmt's stacks are whole, for an ordinary user" {
	need go
	root=$(go env GOROOT)
	as_user operf -e "$CLOCK" -g "$root/bin/gofmt" -l "$root"/src/{net,go}/ >/dev/null 2>&1 || true
	nearly_all_whole
	mostly "$(stacks '^runtime.goexit.*;go/(parser|printer)\.')" "$(total)" 30
}

@test "a wait has its goroutine's frames" {
	need go
	go build -o stacks "$WORKLOADS/go/stacks.go"
	operf --off-cpu ./stacks nap
	about "$(value 'map(.seconds) | add' --waits --focus=main.nap)" 0.5 20
}
