#!/usr/bin/env bats
# A session that went on in new files, or lost records, answers as a plain one would.
load helpers
load operf
load reports

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export XDG_CACHE_HOME=$PWD/cache
	workload spans -I "$ROOT/include" "$ROOT/build/lib/libopscope.a"
	record -d traced --trace --off-cpu --file-size=64K ./spans long
	record -d sliced --time-slices=500 --off-cpu --file-size=64K ./spans long
}

setup() {
	operf_setup
	cp -r "$BATS_FILE_TMPDIR"/{spans,traced,sliced} .
}

teardown() {
	operf_teardown
}

OF_HELD='map(select(.object == "held_lock"))'

@test "a trace has each region, wait and process once, at its whole length" {
	between "$(compgen -G 'traced/samples/current/*.opdb' | wc -l)" 2 4
	is "$(value length --session-dir=traced --longest=regions)" 1
	about "$(value '.[0].ms' --session-dir=traced --longest=regions)" 2600 10
	is "$(value "$OF_HELD | length" --session-dir=traced --longest=waits)" 1
	is "$(opexport --session-dir=traced --to=trace | grep -o process_sort_index | wc -l)" 1
}

@test "a time range chooses among the longest waits, and does not shorten them" {
	about "$(value "${OF_HELD}[0].ms" --session-dir=traced --longest=waits --since=+0.6s --until=+0.7s)" 2600 10
}

@test "a wait counts once and keeps its stack, and the slices stay even" {
	between "$(compgen -G 'sliced/samples/current/*.opdb' | wc -l)" 2 4
	is "$(value "$OF_HELD | map(.waits) | add" --session-dir=sliced --waits)" 1
	about "$(value "${OF_HELD}[0].longest_ms" --session-dir=sliced --waits)" 2600 10
	is "$(value "${OF_HELD}[0].waits" --session-dir=sliced --waits --since=+1s --until=+2s)" 1
	is "$(value "$OF_HELD | map(select(.seconds > 0.3)) | length" --session-dir=sliced --waits --by=object,symbol)" 1
	is "$(value 'map(select(.time * 1000 % 500 != 0)) | length' --session-dir=sliced --by=time)" 0
}

@test "a wait that ends in the slice of a file's end has its whole length" {
	record --time-slices=900 --off-cpu --file-size=64K ./spans long
	about "$(value "${OF_HELD}[0].longest_ms" --waits)" 2600 10
}

@test "a wait that goes on in a new sample file is no longer than the range" {
	record --off-cpu --time-slices=100 --file-size=64K ./spans long
	(($(compgen -G 'oprofile_data/samples/current/*.opdb' | wc -l) > 2))
	value "${OF_HELD}[0]"' | (.longest_ms - 1000 * .seconds) | fabs <= 100' \
		--waits --since=+0.9s | grep true
}

@test "without slices, a time range has the duration of the files that it takes" {
	record -g --file-size=64K ./spans long
	whole=$(opreport --format=json | jq .profile.duration_ms)
	between "$(opreport --format=json --until=+0.1s | jq '.profile.duration_ms | floor')" 900 $((${whole%.*} - 300))
	between "$(opreport --format=json --since=+2.55s | jq '.profile.duration_ms | floor')" 1 $((${whole%.*} - 900))
}

@test "a file that was deleted is written again, though it is full" {
	record -g --file-size=64K sh -c 'sleep 0.3; rm oprofile_data/samples/current/*.opdb; ./spans long' 2>log
	grep "Profiling done. $(total) samples" log
}

@test "a session that was deleted says what it lacks" {
	# The collector may be copying a binary into the folder that is being emptied.
	record -g --file-size=64K sh -c './spans long; until rm -rf oprofile_data; do :; done'
	opreport 2>&1 | grep 'lacks the samples of the files that were full'
}

@test "after a marker was lost, no sample stays in its region" {
	taskset -c 0 operf -e "$CLOCK" ./spans lost 2>log
	grep 'records of mappings and tasks lost' log
	between "$(samples symbol after_region)" 1000 3000
	is "$(samples symbol after_region --where region=first)" 0
}

@test "a file that the session has lost, or has twice, is noted" {
	record -g --file-size=64K ./spans long
	files=(oprofile_data/samples/current/*.opdb)
	((${#files[@]} > 1))
	run -0 opreport
	[[ $output != *'is a copy'* && $output != *'session lacks'* ]]
	cp "${files[0]}" oprofile_data/samples/current/copy.opdb
	opreport 2>&1 | grep 'is a copy of another file'
	rm "${files[0]}" oprofile_data/samples/current/copy.opdb
	opreport 2>&1 | grep 'goes on from a file that the session lacks'
}

@test "so is a lost last file, unless the range ends before it" {
	record -g --file-size=64K ./spans long
	files=(oprofile_data/samples/current/*.opdb)
	rm "${files[-1]}"
	opreport 2>&1 | grep 'goes on in a file that the session lacks'
	run -0 opreport --until=+0.1s
	[[ $output != *'session lacks'* ]]
}
