#!/usr/bin/env bats
load helpers

@test "OProfile's sessions give OProfile's answers" {
	"$SHARED/compat/check" "$BIN" "$SHARED/compat/fixtures"
}

@test "known flat profiles" { known_profiles flat; }
@test "known hot lines" { known_profiles lines; }
@test "known stacks" { known_profiles stacks; }
@test "known JIT code" { known_profiles jit; }
