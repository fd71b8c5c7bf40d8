#!/usr/bin/env bats
# The labels of processes as they are recorded, who gets command lines, and --pid=NAME.
# shellcheck disable=SC2016 # the commands expand their own variables
load helpers
load operf

ID=4f1c9d7e20ab4f1c9d7e20ab4f1c9d7e20ab4f1c9d7e20ab4f1c9d7e20ab4f1c

setup_file() {
	cd "$BATS_FILE_TMPDIR" && workload brief && workload titles
}

setup() {
	operf_setup
	cp "$BATS_FILE_TMPDIR"/{brief,titles} .
	unset SUDO_UID PKEXEC_UID
	export HOME=$SCRATCH
}

teardown() {
	[[ ! -d daemon ]] || opctl --session-dir="$SCRATCH/daemon" --shutdown >/dev/null 2>&1 || true
	operf_teardown
}

# holds TEXT DIR: whether a sample file beneath DIR has it. Only small files are not compressed.
holds() {
	[[ -z $(find "$2" -name '*.opdb' -size +32k) ]] || return 2
	grep -rqF --include='*.opdb' -- "$1" "$2"
}

@test "each compiler of a parallel build has its own command line, and its parent" {
	local i
	for i in 1 2 3 4; do seq -f "int f%g(int x) { return x / $i; }" 1000 >"unit$i.c"; done
	as_user operf -e "$CLOCK" make -s -j2 CC=gcc unit{1,2,3,4}.o
	opreport --by=command --where process=cc1 --format=json >cc1.json
	[[ $(jq '[.rows[] | .command // "" | scan("unit[0-9].c")] | unique | length' cc1.json) == 4 ]]
	mostly "$(total --where 'command=*/cc1 *')" "$(samples process cc1)" 80
	[[ $(samples parent gcc --where process=cc1) == "$(samples process cc1)" ]]
}

@test "workers that write a title over their arguments are told apart" {
	record ./titles 400 'server: reader' 'server: writer'
	mostly "$(samples command 'server: reader')" "$(samples symbol serve)" 35
	mostly "$(samples command 'server: writer')" "$(samples symbol serve)" 35
	[[ $(samples parent titles --where symbol=serve) == "$(samples symbol serve)" ]]
}

@test "a process that execs at once never has the command line of another of its programs" {
	cp /bin/sh first
	cp /bin/sh second
	local spin='i=0; while [ $i -lt $0 ]; do i=$((i + 1)); done'
	record sh -c "for n in \$(seq 100 40 4000); do
		./first -c '$spin; exec ./second -c \"\$1\" \$0' \$n '$spin'; done"
	opreport --by=process,command --format=json | jq -e '[.rows[] |
		select(.process == "first" or .process == "second") | select(.command // "" | startswith("./"))] |
		length > 10 and all(.process as $name | .command | startswith("./" + $name))'
}

@test "a running process has its labels, under --pid=NAME too" {
	local name=brief-of-test-$$-long
	cp brief "$name"
	start "./$name" threads 0 0 60000
	start "./$name" threads 0 0 60001
	await grep -q brief-of "/proc/$!/comm"
	await grep -q brief-of "/proc/${STARTED[0]}/comm"
	start_operf --pid="$name"
	await has_samples 1000
	stop_operf
	[[ $(rows pid) == 2 && $(samples parent "$(</proc/$BASHPID/comm)") -gt 0 ]]
	(($(samples command "./$name threads 0 0 60000") + $(samples command "./$name threads 0 0 60001") == $(total)))
	((EUID == 0)) || return 0
	run -1 as_user operf --pid="$name"
	[[ $output == *"every process named $name is another user's"* ]]
}

@test "--pid=NAME finds a script by its whole name, and a program that has been replaced" {
	local script=a-script-with-a-long-name-$$.sh name
	cp "$(command -v sleep)" sleeper
	printf '#!/bin/sh\n./sleeper 100 & echo $! >pid; wait\n' >"$script"
	chmod +x "$script"
	start "./$script"
	await test -s pid
	STARTED+=("$(<pid)")
	await grep -qx sleeper "/proc/$(<pid)/comm"
	rm sleeper
	for name in "$script" "$(pwd -P)/sleeper"; do
		operf --pid="$name" --duration=0.01
	done
	run -1 operf --pid="$script.old"
	[[ $output == *'no process is named'* ]]
}

@test "a process that only waits has them" {
	start sleep 1234
	await grep -qx sleep /proc/$!/comm
	record --off-cpu --pid=$! --duration=0.3
	[[ $(samples command 'sleep 1234') -gt 0 ]]
}

@test "cgroups and containers are those of the time, in a recording and in perf.data" {
	need_cgroups
	make_cgroup "labels-$$"
	make_cgroup "labels-$$/docker-$ID.scope"
	local script="./titles 300 outside; echo \$\$ >$CGROUP/cgroup.procs; exec ./brief threads 0 0 500"
	check() {
		mostly "$(samples cgroup "${CGROUP#"$CGROUPS"}")" "$(samples symbol steady)" 90
		mostly "$(samples container "${ID:0:12}")" "$(samples symbol steady)" 90
		[[ $(samples container "${ID:0:12}" --where symbol=serve) == 0 ]]
		[[ $(opreport --by=cgroup) != *opscope-* && $(samples parent titles) -gt 100 ]]
	}
	record sh -c "$script"
	check
	need perf
	perf record -q -B -N --no-bpf-event --all-cgroups -e cpu-clock -c 250000 sh -c "$script"
	opimport perf.data
	check
}

@test "--arguments=no keeps them out of a recording, an archive and a pack" {
	operf -d without --arguments=no ./brief threads 0 0 100 hunter2
	run -1 holds hunter2 without
	[[ $(samples parent operf --session-dir=without) -gt 0 ]]

	operf ./brief threads 0 0 100 hunter2
	oparchive -o with
	holds hunter2 with
	oparchive --arguments=no -o archive
	run -1 holds hunter2 archive
	oparchive --arguments=no --pack=all.pack
	opimport -d unpacked all.pack
	run -1 holds hunter2 unpacked
	diff <(opreport --by=parent,cgroup,symbol --format=csv) \
		<(opreport --by=parent,cgroup,symbol --format=csv --session-dir=unpacked)
	run -1 oparchive --arguments=some -o archive
	[[ $output == *--arguments*yes*no* ]]
}

@test "a cgroup's and the daemon's are recorded only when asked for, and then kept private" {
	need_cgroups
	make_cgroup "private-$$"
	start sh -c "echo \$\$ >$CGROUP/cgroup.procs; exec ./brief threads 0 0 60000 hunter2"
	local pid=$! ask
	await grep -qx brief "/proc/$pid/comm"
	for ask in '' --arguments=yes; do
		record --cgroup="$CGROUP" --duration=0.3 $ask
		opctl --session-dir="$SCRATCH/daemon" --start --source=perf --pid="$pid" --event="$CLOCK" $ask
		await sh -c "opreport --session-dir=daemon >/dev/null 2>&1"
		opctl --session-dir="$SCRATCH/daemon" --shutdown
		for dir in oprofile_data daemon; do
			[[ $(samples cgroup "${CGROUP#"$CGROUPS"}" --session-dir=$dir) -gt 0 ]]
			if [[ $ask ]]; then
				[[ $(total --where 'command=*hunter2' --session-dir=$dir) -gt 0 ]]
				[[ $(stat -c %a $dir/samples/current/*.opdb) == 600 ]]
			else
				[[ $(opreport --by=command --session-dir=$dir) != *hunter2* ]]
			fi
		done
		opctl --session-dir="$SCRATCH/daemon" --reset
	done
}
