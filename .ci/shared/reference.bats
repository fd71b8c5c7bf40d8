#!/usr/bin/env bats
load helpers
load ../../tests/cli/reports

@test "OProfile's sessions give OProfile's answers" {
	"$SHARED/compat/check" "$BIN" "$SHARED/compat/fixtures"
}

@test "known flat profiles" { known_profiles flat; }
@test "known hot lines" { known_profiles lines; }
@test "known stacks" { known_profiles stacks; }
@test "known JIT code" { known_profiles jit; }
@test "known waits" { known_profiles offcpu; }
@test "known data addresses" { known_profiles data; }

@test "recordings of real hardware events give perf's counts" {
	"$SHARED/perf-data/check" "$BIN"
}

@test "a PEBS recording gives perf's latencies and memory levels" {
	local data=$SHARED/perf-data/load-latency.data
	opimport "$data"
	is "$(value 'map(.samples * .mean_latency) | add | round' --latency)" 1725
	is "$(value 'map(.samples) | add' --cache-lines)" 14
	perf script -f -F data_src -i "$data" | tee levels
	for level in L1:L1 'LFB:fill buffer' L2:L2 L3:L3; do
		is "$(samples level "${level#*:}")" "$(grep -c "LVL ${level%:*}.* hit" levels)"
	done
}
