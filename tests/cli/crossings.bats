#!/usr/bin/env bats
# Every view, filter, format and export, crossed, on generated sessions. CROSSING_SEEDS chooses them.
load helpers

# cross CHECK
cross() {
	local seed
	for seed in ${CROSSING_SEEDS:-1 2}; do
		echo "seed $seed"
		mkdir "$BATS_TEST_TMPDIR/$seed" && cd "$BATS_TEST_TMPDIR/$seed" || return
		python3 "$ROOT/tests/tools/crossings.py" "$ROOT/build/tests/mksession" "$1" "$seed"
	done
}

@test "every view's sums are the model's, under every filter" { cross model; }
@test "a filter equals recording only what passes it" { cross recording; }
@test "text, CSV, JSON and XML agree" { cross formats; }

@test "pprof reads the model's sums" {
	need go
	HOME=$BATS_TEST_TMPDIR cross pprof
}

@test "callgrind_annotate reads the model's sums" {
	need callgrind_annotate
	cross callgrind
}

@test "folded stacks, OProfile's format and speedscope's have the model's sums" {
	need node chromium
	cross exports
	node "$ROOT/tests/page/speedscope.mjs" sandwich "$PWD/speedscope.json" | tee table
	grep -F 'step (a.c)' table
	grep -F 'step (b.c)' table
}
