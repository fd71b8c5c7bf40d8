#!/usr/bin/env bats
# The tutorial's own commands and the demo, as a newcomer runs them.
load helpers
load operf
load reports

setup() { operf_setup; }
teardown() { operf_teardown; }

@test "the tutorial finds the hot spot, and its cure works" {
	need opview
	cp "$ROOT/docs/examples/words.c" .
	awk '/^```$/ { inside = 0 } inside; /^```sh$/ { inside = 1 }' "$ROOT/docs/tutorial.md" | bash -ex
	mostly "$(value '.[] | select(.symbol == "find") | .samples' --total session:previous)" "$(total session:previous)" 85
	((5 * $(total) < $(total session:previous)))
}

@test "the demo prints a report and annotated source, also for an ordinary user" {
	# The copy has nothing to install or build.
	mkdir -p copy/{scripts,build,docs}
	cp "$ROOT/scripts/demo" copy/scripts
	ln -s /bin/true copy/scripts/setup
	cp -r "$BIN" copy/build/bin
	cp -r "$ROOT/docs/examples" copy/docs
	for user in env as_user; do
		run -0 $user copy/scripts/demo
		grep -E '^[0-9]+ +[0-9.]+ .* find$' <<<"$output"
		grep -E '^ +[0-9]+ +[0-9.]+ :.*while \(\*link' <<<"$output"
	done
}
