#!/usr/bin/env bats
# A profile outlives the death of operf, a full disk, and damage to its file.
# shellcheck disable=SC2016,SC2154 # inner shells expand their own words; run sets $stderr
# shellcheck disable=SC2030,SC2031 # each test has its own $output
load helpers
load operf

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	workload three
	workload many
}

setup() {
	operf_setup
	cp "$BATS_FILE_TMPDIR"/{three,many} .
}

teardown() {
	operf_teardown
}

# flip FILE OFFSET
flip() {
	python3 -c '
import sys
with open(sys.argv[1], "r+b") as file:
    data = bytearray(file.read())
    data[int(sys.argv[2])] ^= 4
    file.seek(0)
    file.write(data)' "$@"
}

@test "200 rounds of kill -9 at a seeded moment each leave a session that opens" {
	"$ROOT/tests/tools/kill_rounds.py" 200 operf -g -e cpu-clock:100000 ./many stacks 400 100
}

@test "a flat recording that has settled to long rests loses no more than that either" {
	mkfifo gate
	start_operf python3 -I -c 'if True:
		import os, time
		while time.thread_time() < 2.5: pass
		os.mkdir("ready")
		open("gate").read()'
	await test -e ready
	sleep 1
	kill -KILL "$OPERF"
	: >gate
	between "$(total)" 9400 12500
}

@test "after kill -9 everything up to the last second is there, and the command lives on" {
	mkfifo gate
	start_operf -g sh -c './three 15 10 0; touch ready; cat gate; touch survived'
	await test -e ready
	sleep 1
	kill -KILL "$OPERF"
	: >gate
	await test -e survived
	rm three
	took "$(samples symbol hot_first)" 180
	took "$(samples symbol hot_second)" 120
	record --append ./many stacks 1 100000
	took "$(samples symbol hot_first)" 180
	took "$(samples symbol work)" 100
}

@test "reports beside the writer never fail, and never go back" {
	start_operf -g ./many stacks 100000 250
	await has_samples 1
	last=0
	until ((last > 6000)); do
		run -0 --separate-stderr opreport --format=json --by=event
		[[ $stderr != *damaged* ]]
		now=$(jq '.rows[0].samples' <<<"$output")
		((now >= last))
		last=$now
	done
	stop_operf || true
}

# The closing line and the session agree, and together they account for every sample.
accounts_for_a_second() {
	[[ $1 =~ ([0-9]+)\ samples,\ ([0-9]+)\ lost.*'lost for lack of disk space' ]]
	stored=${BASH_REMATCH[1]} lost=${BASH_REMATCH[2]}
	[ "$(total)" = "$stored" ]
	between "$(losses storage)" 1000 "$lost"
	between "$stored" 100 3000
	took $((stored + lost)) 1100
	run -0 opreport
	[[ $output == *'were lost while recording'* ]]
}

@test "a full disk is announced, and the samples that did not fit are counted" {
	need_namespaces
	mkdir disk
	run -0 unshare -Urm sh -c 'mount -t tmpfs -o size=200k x disk &&
		operf -d disk -e "$0" -g ./many stacks 4000 250 && cp -r disk oprofile_data' "$CLOCK"
	[[ $output == *'No space left on device'*'Free some space'* ]]
	accounts_for_a_second "$output"
}

@test "a limit on file size is announced, and the samples that did not fit are counted" {
	run -0 prlimit --fsize=200000 operf -e "$CLOCK" -g ./many stacks 4000 250
	[[ $output == *'File too large'*'ulimit -f'* ]]
	accounts_for_a_second "$output"
}

@test "with no room at all the command is not run, and the last profile stays" {
	record ./three 10 0 0
	run ! prlimit --fsize=1000 operf touch ran
	[[ $output == *'ulimit -f'* ]]
	[ ! -e ran ]
	took "$(samples symbol hot_first)" 120
}

@test "samples that a stopped collector misses are counted" {
	record -g sh -c 'kill -STOP $PPID; ./three 50 0 0; kill -CONT $PPID'
	between "$(losses ring_full)" 500 3000
	took $(($(total) + $(losses ring_full))) 600
}

@test "a ring that had room for every sample is not blamed for what a fast clock misses" {
	operf -e cpu-clock:20000 ./three 4 0 0
	between "$(total)" 100 8000
	[ "$(losses ring_full)" = 0 ]
}

@test "after records of mappings are lost, a sample is unknown or right" {
	record sh -c 'kill -STOP $PPID; ./many processes 1500 0; ./three 10 0 0; kill -CONT $PPID
		sleep 1; ./three 0 20 0'
	between "$(losses mappings)" 1 100000
	[ "$(samples symbol work application:three)" = 0 ]
	took "$(samples symbol hot_second)" 240
}

@test "a flipped bit or a cut end is detected, and --salvage reads the rest" {
	# The first file is small and plain, and the second sealed.
	for command in 'stacks 60 1000' 'stacks 4000 250'; do
		read -ra words <<<"$command"
		record -g ./many "${words[@]}"
		whole=$(total)
		part=$(echo oprofile_data/samples/current/*)
		cp "$part" intact
		size=$(stat -c %s intact)
		for damage in "flip $part $((size * 9 / 10))" "truncate -s $((size * 9 / 10)) $part"; do
			cp intact "$part"
			$damage
			run ! opreport
			[[ $output == *"${part##*/} is damaged"*--salvage* ]]
			run -0 opreport --salvage
			[[ $output == *damage* ]]
			between "$(total --salvage)" $((whole / 2)) "$whole"
		done
		cp intact "$part"
		flip "$part" 20
		[ "$(total)" = "$whole" ]
	done
}

@test "a reader of operf's messages that goes away costs no profile" {
	record ./three 10 0 0 2>&1 | true
	took "$(samples symbol hot_first)" 120
}
