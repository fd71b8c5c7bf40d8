#!/usr/bin/env bats
load helpers

@test "reports are right where features cross" {
	"$SHARED/cases/check" "$BIN" "$SHARED/cases/reports"
}
