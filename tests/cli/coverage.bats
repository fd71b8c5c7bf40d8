#!/usr/bin/env bats
# CPU time that is not sampled: operf samples it where it may, and otherwise everyone says so.
# shellcheck disable=SC2016,SC2154 # the commands expand their own variables; run sets $stderr
# shellcheck disable=SC2030,SC2031 # teardown runs in the test's own shell
load helpers
load operf

UNSAMPLED='of the CPU time'
SCRIPT='for i in $(seq 300); do /bin/true; done'

setup_file() {
	cd "$BATS_FILE_TMPDIR" && workload brief
}

setup() {
	operf_setup
	cp "$BATS_FILE_TMPDIR/brief" .
}

teardown() {
	operf_teardown
}

# unsampled TEXT: the percentage that it warns of, or 0.
unsampled() {
	[[ $1 =~ ([0-9]+)%\ $UNSAMPLED ]] && echo "${BASH_REMATCH[1]}" || echo 0
}

@test "operf, every report and opadvise say how much brief threads hid, where, why and what to do" {
	need_paranoia 2
	run -0 as_user operf -g ./brief threads 500 400
	between "$(unsampled "$output")" 35 65
	[[ $output == *'short-lived threads'*'(in brief)'*--frequency=10000* ]]
	local warning=${output##*operf: } report
	for report in opreport 'opreport -l' 'opreport -c' 'opreport --by=pid --format=json' \
		'opannotate -s' 'opexport --to=folded' 'oparchive --pack=all.opscope'; do
		# shellcheck disable=SC2086
		run -0 $report
		[[ $output == *"$warning"* ]]
	done
	opimport -d unpacked all.opscope
	run -0 opreport --session-dir=unpacked
	[[ $output == *"$warning"* ]]
	opadvise --format=json | jq -e '.findings[] | select(.rule == "unsampled-time") |
		.flaw and .percent > 35 and .seconds > 0.12 and .seconds < 0.4'
}

@test "threads of a few periods are noted, although their total is right" {
	need_paranoia 2
	run -0 as_user operf ./brief threads 100 3100 200
	[[ $output == *'only a few samples'*--frequency* && $output != *"$UNSAMPLED"* ]]
	run -0 opreport -l
	[[ $output == *'only a few samples'* ]]
	run -0 as_user operf --frequency=10000 ./brief threads 100 3100 200
	[[ $output != *'only a few samples'* ]]
}

@test "the remedy works" {
	need_paranoia 2
	run -0 as_user operf --frequency=10000 ./brief threads 100 2000
	[[ $output != *"$UNSAMPLED"* ]]
	split_is steady 50 brief 50
}

@test "brief processes are named, also at a frequency, on several collectors and after a delay" {
	need_paranoia 2
	run -0 as_user operf --frequency=200 --collectors=2 sh -c "$SCRIPT; ./brief children 100 2000 1"
	[[ $output == *"$UNSAMPLED"*'(in '*true* && $output == *'(in '*brief* ]]
	run -0 as_user operf --delay=0.05 ./brief children 600 400 1
	between "$(unsampled "$output")" 50 100
}

@test "the kernel's time is not missing from a profile of user code" {
	need_paranoia 2
	run -0 as_user operf sh -c 'for i in 1 2 3; do dd if=/dev/zero of=/dev/null bs=1M count=4000; done'
	[[ $output != *"$UNSAMPLED"* ]]
	run -0 operf -e cpu-clock:1000000:0:1:0 ./brief threads 0 0 200
	[[ $output != *"$UNSAMPLED"* ]]
}

@test "nor is what was left out on request" {
	need_paranoia 2
	local flags
	for flags in --start-paused --duration=0.05 '--pin=0 --cpu-list=1' --events=page-faults:1; do
		[[ $flags != *--pin* ]] || (($(nproc) > 1)) || continue
		# shellcheck disable=SC2086
		run -0 as_user operf $flags ./brief threads 200 400 100
		[[ $output != *"$UNSAMPLED"* ]]
	done
}

@test "the warning survives kill -9" {
	need_paranoia 2
	start as_user sh -c 'echo $$ >operf.pid; exec operf sh -c "echo \$\$ >brief.pid; exec ./brief threads 99999 400 50"'
	await sh -c "opreport 2>&1 | grep -q '$UNSAMPLED'"
	kill -KILL "$(<operf.pid)" "$(<brief.pid)"
	run -0 opreport
	[[ $output == *"$UNSAMPLED"*'(in brief)'* ]]
}

@test "counters that are detached at exec are reported, for the command and for its children" {
	need_paranoia 2
	install -m 111 brief secret
	run -0 as_user operf ./secret threads 0 0 200
	[[ $output == *"$UNSAMPLED"*'detached the counters'*'(in secret)'*'as root'* ]]
	run -1 opreport
	[[ $output == *'has no samples'*detached*'(in secret)'* ]]
	run -0 as_user operf sh -c './secret threads 0 0 300; ./brief threads 0 0 300'
	between "$(unsampled "$output")" 40 60
	run -0 as_user operf --cpu-list=0 ./secret threads 0 0 200
	[[ $output == *"secret's CPU time was not sampled"* ]]
	run -0 as_user operf -e page-faults:1 sh -c './secret threads 0 0 200; true'
	[[ $output == *'(in secret)'* ]]
}

@test "ocount says when the kernel has taken its counters from a program" {
	need_root
	install -m 711 brief secret
	install -D -t bin "$BIN"/{operf,opreport,ocount}
	for command in 'exec ./secret threads 0 0 200' './secret threads 0 0 200; true'; do
		run -0 as_user ocount -e page-faults sh -c "$command"
		[[ $output == *'the counters followed only'*'unreadable program'* ]]
	done
	run -0 as_user ocount -e page-faults ./secret threads 0 0 1
	[[ $output == *'the counters followed only'* ]]
	# shellcheck disable=SC2016 # for the inner shell
	run -0 as_user ocount -e page-faults sh -c 'for i in $(seq 300); do /bin/true; done'
	[[ $output != *followed* ]]
}

@test "root's counts are not compared with those of a user who is refused the kernel" {
	need_root
	need_paranoia 2
	install -D -t "$SCRATCH/bin" "$BIN"/{operf,opreport,ocount}
	local zeroes=(dd if=/dev/zero of=/dev/null bs=8M count=1) user=session:$PWD/user/samples/current
	ocount -e page-faults -d root "${zeroes[@]}"
	as_user ocount -e page-faults -d user "${zeroes[@]}"
	run -1 opreport --session-dir=root --by=event --fail-on-regression=5 '{' session:current '}' '{' "$user" '}'
	[[ $output == *"only one side's counts include the kernel"* ]]
	run -0 opreport --session-dir=root --by=event "session:current,${user#*:}"
	[[ $output == *'only some of these counts include the kernel'* ]]
}

@test "root follows a program that the kernel has detached" {
	need_root
	install -m 4755 -o "$NOBODY" brief setuid
	run -0 record sh -c './setuid threads 0 0 1000; true'
	mostly "$(samples symbol steady)" 4000 70
	[[ $(samples symbol steady) -le $(samples process setuid) ]]
}

@test "root samples brief threads and processes rightly" {
	need_enclosure
	local kind
	for kind in threads children; do
		run -0 operf -g ./brief $kind 1000 400
		[[ $output != *"$UNSAMPLED"* ]]
		split_is steady 50 brief 50
	done
	# The kernel spends much of its time freeing the children, which have no user stack by then.
	mostly $(($(total) - $(stacks '^.cut'))) "$(total)" 97
	[[ $(opreport --by=process --format=json | jq -r '.rows[].process') != *operf* ]]
}

@test "and those of a running process that has a cgroup to itself, without moving it" {
	need_cgroups
	make_cgroup "service-$$"
	start sh -c "echo \$\$ >$CGROUP/cgroup.procs; exec ./brief threads 999999 50 1"
	local pid=$!
	await grep -qx brief "/proc/$pid/comm"
	start_operf --pid="$pid"
	start sh -c "echo \$\$ >$CGROUP/cgroup.procs; exec yes >/dev/null"
	await has_samples 1500
	grep -qx "$pid" "$CGROUP/cgroup.procs"
	stop_operf
	run -1 grep "$UNSAMPLED" log
	[[ $(rows pid) == 1 ]]
}

@test "one that shares its cgroup gets its own for as long, also under two recorders" {
	need_enclosure
	start sh -c 'while :; do /bin/true; done & echo $! >pid; wait'
	local top=$! own outer
	await test -s pid
	STARTED+=("$(<pid)")
	own=$(grep ^0:: "/proc/$top/cgroup")
	start_operf --pid="$top"
	outer=$OPERF
	await has_samples 1000
	start_operf -d inner --pid="$(<pid)"
	kill -INT "$outer"
	wait "$outer"
	kill -KILL "$OPERF"
	await test ! -e "$CGROUPS$OWN_CGROUP/opscope-$outer"
	[[ $(grep -h ^0:: "/proc/$top/cgroup" "/proc/$(<pid)/cgroup" | uniq) == "$own" ]]
	[[ $(opreport 2>&1) != *"$UNSAMPLED"* ]]
	mostly "$(samples process true)" "$(total)" 20
}

@test "an ordinary user's running process gets the warning" {
	need_paranoia 2
	start as_user sh -c 'echo $$ >pid; exec ./brief threads 999999 400 1'
	await test -s pid
	STARTED+=("$(<pid)")
	run -0 as_user operf --pid="$(<pid)" --duration=1
	between "$(unsampled "$output")" 50 100
}

@test "a process that moves to another cgroup is still sampled" {
	need_enclosure
	make_cgroup "elsewhere-$$"
	record sh -c "echo \$\$ >$CGROUP/cgroup.procs; exec ./brief threads 0 0 1000"
	mostly "$(samples symbol steady)" 4000 70
}

@test "the command's cgroup goes when operf ends or is killed, and its processes return" {
	need_enclosure
	local own pid enclosure
	own=$(grep ^0:: /proc/self/cgroup)
	operf sh -c 'sleep 100 >/dev/null 2>&1 3>&- & echo $! >pid; grep ^0:: /proc/self/cgroup >cgroup'
	STARTED+=("$(<pid)")
	[[ $(grep ^0:: "/proc/$(<pid)/cgroup") == "$own" && ! -e $CGROUPS$(cut -d: -f3 cgroup) ]]

	rm pid
	start_operf sh -c 'echo $$ >pid; exec sleep 100'
	await test -s pid
	pid=$(<pid)
	STARTED+=("$pid")
	enclosure=$CGROUPS$(sed -n 's/^0:://p' "/proc/$pid/cgroup")
	[[ $enclosure == *opscope-* && -d $enclosure ]]
	kill -KILL "$OPERF"
	await test ! -e "$enclosure"
	[[ $(grep ^0:: "/proc/$pid/cgroup") == "$own" ]]
}

@test "cgroups that the command makes stay while it runs, and then go with operf's" {
	need_enclosure
	local nest='own=$0$(sed -n "s/^0:://p" /proc/self/cgroup); echo $own >own; mkdir -p $own/a/b'
	operf sh -c "$nest" "$CGROUPS"
	[[ $(<own) == *opscope-* ]]
	await test ! -e "$(<own)"

	operf sh -c "$nest"'; sleep 100 >/dev/null 2>&1 3>&- & echo $! >pid' "$CGROUPS"
	STARTED+=("$(<pid)")
	[[ -d $(<own)/a/b && $(<"$(<own)/cgroup.procs") == "$(<pid)" ]]
	kill "$(<pid)"
	await test ! -e "$(<own)"
}

@test "a user can still make cgroups beneath one that is delegated to them" {
	need_enclosure
	make_cgroup "delegated-$$"
	chown "$NOBODY" "$CGROUP" "$CGROUP/cgroup.procs"
	local nest='own=$0$(sed -n "s/^0:://p" /proc/self/cgroup)
		mkdir $own/a && echo $$ >$own/a/cgroup.procs && cat /proc/self/cgroup'
	run -0 sh -c 'echo $$ >"$0/cgroup.procs"; exec "$@"' "$CGROUP" \
		operf setpriv --reuid="$NOBODY" sh -c "$nest" "$CGROUPS"
	[[ $output == *"/delegated-$$/opscope-"*/a* ]]
}

@test "a recorder in a PID namespace leaves the cgroup of one outside it alone" {
	need_enclosure
	unshare -pf --mount-proc true || skip "PID namespaces are not allowed"
	operf unshare -pf --mount-proc sh -c 'operf -d inner true; cat /proc/self/cgroup >cgroup'
	grep '^0::.*/opscope-' cgroup
}

@test "--pid takes the descendants that a process has, but never operf itself" {
	start sh -c 'sh -c "./brief threads 0 0 60000 & echo \$! >pid; wait" & wait'
	local top=$!
	await test -s pid
	STARTED+=("$(<pid)")
	start_operf --pid="$top"
	await has_samples 500
	stop_operf
	mostly "$(samples symbol steady)" "$(total)" 80

	sh -c './brief threads 0 0 200 & operf --frequency=10000 --pid=$$ --duration=0.5; wait'
	[[ $(samples process operf) == 0 ]]
}

@test "a descendant that its user may not profile is reported, and the rest are profiled" {
	need_paranoia 2
	install -m 111 brief secret
	start as_user sh -c './secret threads 0 0 60000 & a=$!; ./brief threads 0 0 60000 & echo $$ $a $! >family; wait'
	await test -s family
	local pids
	read -ra pids <family
	STARTED+=("${pids[@]}")
	await grep -qx secret "/proc/${pids[1]}/comm"
	run -0 as_user operf --pid="${pids[0]}" --duration=1
	[[ $output == *detached*'(in secret)'* && $(samples process brief) -gt 0 ]]
}

@test "a profile of version 1 has no such warning" {
	run -0 opreport --session-dir "$ROOT/tests/formats/1"
	[[ $output != *"$UNSAMPLED"* ]]
}

@test "time in the kernel that an ordinary user cannot sample is given by operf, reports and comparisons" {
	need_paranoia 2
	local kernel='on a CPU were in the kernel'
	run -0 as_user operf --save=old ./brief threads 0 0 200
	[[ $output != *"$kernel"* ]]
	run -0 as_user operf --save=new sh -c './brief threads 0 0 200; timeout 0.5 dd if=/dev/zero of=/dev/null bs=16M; true'
	[[ $output == *"$kernel"* ]]
	opreport -l session:new 2>&1 | grep "$kernel"
	opadvise session:new 2>&1 | grep "$kernel"
	opreport --by=symbol '{' session:old '}' '{' session:new '}' 2>&1 | grep 'kernel grew from 0.0'
	run -0 opreport --by=symbol '{' session:new '}' '{' session:old '}'
	[[ $output != *'kernel grew'* ]]
}

@test "a program that ran only in the kernel is not told to work more" {
	need_paranoia 2
	as_user operf --frequency=1 timeout 0.5 dd if=/dev/zero of=/dev/null bs=16M || true
	run -1 opreport
	[[ $output == *'has no samples'*'were in the kernel'*'as root'* ]]
}

@test "an ordinary user is told why root's private recording does not open" {
	need_root
	record --arguments=yes ./brief threads 0 0 20
	run -1 as_user opreport
	[[ $output == *'Permission denied'*'--arguments=yes'* ]]
}

@test "the kernel's time is not given where it is sampled, filtered, paused or beside the point" {
	local flags
	for flags in '-e cpu-clock:1000000:0:0:1,task-clock:1000000:0:1:0' '-e page-faults:10:0:0:1' \
		"-e cpu-clock:1000000:0:0:1 --image=$PWD/brief" '-e cpu-clock:1000000:0:0:1 --start-paused'; do
		# shellcheck disable=SC2086
		run -0 operf $flags sh -c 'timeout 0.3 dd if=/dev/zero of=/dev/null bs=16M; ./brief threads 0 0 20'
		[[ $output != *'were in the kernel'* ]]
	done
}
