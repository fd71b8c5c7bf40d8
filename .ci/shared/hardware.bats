#!/usr/bin/env bats
load helpers

@test "events of current CPUs count what they say" {
	"$SHARED/cases/check" "$BIN" "$SHARED/cases/hardware"
}
