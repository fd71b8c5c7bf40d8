#!/usr/bin/env bats
# opctl --self-test, on its own children. tests/vm/self_test.bats has the module and the PMUs.
load helpers
load stand_in

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir home tmp
	export HOME=$PWD/home TMPDIR=$PWD/tmp
}

# lines VERDICT CHECK EVENT: how many lines of the output say so, of perf events.
lines() {
	grep -cE "^$1 +perf +$2 +$3 " <<<"$output"
}

@test "a stripped opctl passes as an ordinary user, and leaves nothing behind" {
	local as_user=() copy
	copy=$(mktemp -d /tmp/self-test-XXXXXX)
	cp "$BIN"/op{ctl,export} "$copy"
	strip "$copy/opctl"
	chmod 1777 "$copy"
	((EUID)) || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	run env HOME="$copy" TMPDIR="$copy" "${as_user[@]}" "$copy/opctl" --self-test
	left=$(ls -A "$copy")
	rm -r "$copy"
	[[ $output != *'could check nothing'* ]] || skip "an ordinary user may not use perf events"
	[[ $status == 0 && $left == $'opctl\nopexport' ]]
	[[ $(lines pass '(split|stacks|addresses|losses)' '(cpu-clock|page-faults)') == 4 ]]
	[[ $output == *'skip  module  all'*'only root'*' passed, 0 failed, '* ]]
}

@test "it finds data addresses through PEBS and IBS, and fails a counter that its samples belie" {
	[[ $EUID != 0 || ! -e /proc/modules ]] || skip "as root it would load the module"
	for machine in alderlake:mem-loads:2 zen4-filtering:ibs_op//:1; do
		IFS=: read -r name event kinds <<<"$machine"
		stand_in "$name"
		run -1 opctl --self-test
		[[ $(lines pass addresses "$event") == 1 && $(lines pass '(split|stacks)' cycles) == 2 ]]
		[[ $(lines '(pass|FAIL)' count branches) == "$kinds" ]]
		# The stand-in counts two cycles in a nanosecond, and samples as if it were one.
		[[ $(lines FAIL total cycles) == 1 && $output == *'bug report'* ]]
	done
}

@test "an interrupted self-test removes its folder" {
	run timeout -s INT 0.7 opctl --self-test
	[[ $status == 124 && $output != *' passed, '* && -z $(find home tmp -mindepth 1) ]]
}

@test "under nohup a hangup does not end it" {
	[[ $EUID != 0 || ! -e /proc/modules ]] || skip "as root it would load the module"
	nohup opctl --self-test >report 2>&1 3>&- &
	until grep -q '^Run by' report; do
		kill -0 $!
		sleep 0.05
	done
	kill -HUP $!
	wait $! || true
	grep ' passed, ' report
}
