#!/usr/bin/env bats
load helpers

@test "no recording is silently wrong or lost" {
	"$SHARED/cases/check" "$BIN" "$SHARED/cases/recording"
}
