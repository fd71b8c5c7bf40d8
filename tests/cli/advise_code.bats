#!/usr/bin/env bats
# opadvise's rules about instructions: on real runs here, and on known counts in other
# architectures' code. Each fires on its fault, and not on the mended twin.
load helpers
load advice
load operf
load reports

setup() { operf_setup; }
teardown() { operf_teardown; }

# run_twins RULE FUNCTION
run_twins() {
	workload instructions -DHOSTED -DMENDED
	record ./instructions "$2"
	is_silent "$1"
	workload instructions -DHOSTED
	record ./instructions "$2"
	fires "$1"
	is "$(finding "$1" .symbol)" "$2"
}

@test "a long prologue before an early return" { run_twins long-prologue long_prologue; }
@test "a branch whose usual path is out of line" { run_twins branch-layout branch_layout; }

@test "the same with no else" {
	[[ $(uname -m) == x86_64 ]] || skip "its layout is x86 code"
	run_twins branch-layout branch_without_else
}

@test "a dependency chain, with the model's cycles" {
	need llvm-mca
	run_twins dependency-chain dependency_chain
	[[ $(finding dependency-chain .evidence) == *llvm-mca*cycles* ]]
}

@test "a load of the last turn's store, at its line" {
	run_twins load-hit-store load_hit_store
	is "$(finding load-hit-store .line)" "$(line_of 'the reload' instructions.c)"
}

@test "a load that spans narrower stores" {
	run_twins load-hit-store wide_reload
	[[ $(finding load-hit-store .evidence) == *narrower* ]]
}

# counted BINARY FUNCTION...: a session with samples on their usual paths.
counted() {
	rm -rf oprofile_data
	session current <<-END
		meta|cpu.features|asimd sve POWER9
		event|cpu-clock|1000000|8
		thread|1|1|app|$PWD/$1
		$(python3 "$ROOT/tests/tools/hot_path.py" "$TARGET-objdump" "$PWD/$1" \
			"$WORKLOADS/instructions.c" "${@:2}")
	END
}

# counted_twins RULE FUNCTION...: the finding is of the first.
counted_twins() {
	echo "$1"
	counted mended "${@:2}"
	is_silent "$1"
	counted faulty "${@:2}"
	is "$(finding "$1" .symbol)" "$2"
}

# all_rules TARGET [FLAG...]
all_rules() {
	TARGET=$1
	need "$TARGET-gcc" "$TARGET-objdump" llvm-mca
	local build=("$TARGET-gcc" -g -shared -fPIC -nostdlib "${@:2}" "$WORKLOADS/instructions.c")
	"${build[@]}" -O2 -o faulty
	"${build[@]}" -O2 -DMENDED -o mended
	counted_twins long-prologue long_prologue
	counted_twins branch-layout branch_layout
	counted_twins dependency-chain dependency_chain
	counted_twins load-hit-store load_hit_store
	counted_twins load-hit-store wide_reload
	counted_twins scalar-loop scalar_loop
	counted_twins hot-division hot_division
	counted_twins hot-atomic hot_atomic
	counted_twins worth-inlining small worth_inlining
	counted mended scalar_loop
	fires generic-cpu
	# With no record of the options, only the instructions can tell.
	"${build[@]}" -O0 -gno-record-gcc-switches -o faulty
	"${build[@]}" -O2 -gno-record-gcc-switches -o mended
	counted_twins unoptimised hot_division
}

@test "the rules on arm64 code" { all_rules aarch64-linux-gnu -mno-outline-atomics; }
@test "the rules on POWER code" { all_rules powerpc64le-linux-gnu; }
