#!/usr/bin/env bats
load helpers

@test "reports are right where features cross" {
	cases reports
}
