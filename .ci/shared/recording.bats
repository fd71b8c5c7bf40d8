#!/usr/bin/env bats
load helpers

@test "no recording is silently wrong or lost" {
	cases recording
}
