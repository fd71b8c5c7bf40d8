#!/usr/bin/env bats
# The readers of runtimes, built with ASan and UBSan, on damaged memory and tables.
load helpers
load operf

setup() {
	operf_setup
	SANITIZED=$ROOT/build/asan/bin
	[[ -x $SANITIZED/operf ]] || skip "run make sanitized"
	# operf leaves its options to the end of the process.
	export ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0
}

teardown() { operf_teardown; }

# misread COMMAND...: profiles it, with many and then with few reads of its memory damaged.
misread() {
	local rarity round
	gcc -D_GNU_SOURCE -shared -fPIC "$ROOT/tests/tools/bad_memory.c" -o bad_memory.so
	for ((round = 0; round < ${FUZZ_ROUNDS:-1}; round++)); do
		for rarity in 4 40; do
			run -0 env LD_PRELOAD="$PWD/bad_memory.so" FUZZ_RARITY=$rarity \
				FUZZ_SEED=$((${FUZZ_SEED:-1} + round)) "$SANITIZED/operf" -e cpu-clock:1000000 -g "$@"
			[[ $output =~ damaged\ [1-9] ]]
			"$SANITIZED/opreport" --by=symbol,line >/dev/null
		done
	done
}

@test "Debian's Python" {
	misread /usr/bin/python3 "$WORKLOADS/parts.py" generator coroutine thread
}

@test "the oldest and the newest Python" {
	for version in 3.9 3.14; do
		runtime python$version
		misread "$RUNTIME/bin/python3" "$WORKLOADS/parts.py" generator coroutine thread
	done
}

@test "HotSpot" {
	need javac
	misread javac -d . "$WORKLOADS/Parts.java"
}

@test "goroutines' stacks" {
	need go
	go_setup
	(cd "$WORKLOADS/go/calls" && go build -o "$SCRATCH/calls" .)
	misread ./calls broken
}

@test "Go's table" {
	need go
	go_setup
	go build -o stacks -ldflags='-s -w -buildid=' "$WORKLOADS/go/stacks.go"
	table=$(objdump -h stacks | awk '$2 == ".gopclntab" { print "0x" $6 ":0x" $3 }')
	"$ROOT/tests/tools/fuzz.py" --within="$table" 30 stacks "$ROOT/build/asan/tests/gotable_walk" stacks
}

@test "a jitdump's lines and unwinding records" {
	need node
	node --perf-prof --perf-prof-unwinding-info -e 'for (let i = 0, x = 0; i < 1e7; i++) x += i % 7'
	dump=$(echo "$PWD"/jit-*.dump)
	"$ROOT/tests/tools/fuzz.py" --within=$(($(stat -c %s "$dump") - 4000)):4000 60 "$dump" \
		"$ROOT/build/asan/tests/jitdump_walk" "$dump"
}
