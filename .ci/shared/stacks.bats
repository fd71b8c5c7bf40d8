#!/usr/bin/env bats
load helpers

@test "stacks are whole in assembly, Go, fibers and generated code" {
	cases stacks
}
