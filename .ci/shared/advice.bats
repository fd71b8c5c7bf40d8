#!/usr/bin/env bats
load helpers

@test "opadvise says nothing false" {
	"$SHARED/cases/check" "$BIN" "$SHARED/cases/advice"
}
