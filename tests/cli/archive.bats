#!/usr/bin/env bats
# A profile outlives its binaries, and travels to other machines.
load helpers
load operf
load reports

setup() {
	operf_setup
	mkdir work
	cp "$WORKLOADS"/{three.c,burn.h} work
	gcc -O2 -g "$PWD/work/three.c" -o work/three
}

teardown() { operf_teardown; }

rebuild() {
	gcc -O1 -g -Dhot_first=impostor work/three.c -o work/three
}

@test "after a rebuild or a deletion the kept copy names the code" {
	record work/three 12 6 2
	rebuild
	split_is hot_first 60 hot_second 30 hot_third 10
	rm work/three
	split_is hot_first 60 hot_second 30 hot_third 10
}

@test "with no copy, a rebuilt binary is said to have changed and gives no names" {
	record --keep-binaries=no work/three 12 6 2
	cp work/three old
	rebuild
	run -0 opreport -l
	[[ $output == *'(changed since it was profiled)'* && $output != *impostor* && $output != *hot_* ]]
	mkdir saved && mv old saved/three
	opreport -l --image-path=saved | grep hot_first
}

@test "an archive folder reports the same with the original gone" {
	record --keep-binaries=no work/three 12 6 2
	before=$(opreport --format=csv --by=symbol)
	oparchive -o archive
	rm -r work oprofile_data
	is "$(opreport --format=csv --by=symbol archive:archive)" "$before"
	opreport archive:archive "image:$PWD/work/three"
}

@test "a pack opens elsewhere, with its sources" {
	record work/three 12 6 2
	before=$(opreport --format=csv --by=symbol)
	oparchive --pack=profile.pack --sources
	rm -r work oprofile_data
	opimport -d elsewhere profile.pack
	is "$(opreport --session-dir=elsewhere --format=csv --by=symbol)" "$before"
	opannotate --session-dir=elsewhere -s | grep 'BURN(us)'
}

@test "a path that holds {dep} does no harm" {
	mkdir '{dep}' && cp work/three '{dep}'
	record './{dep}/three' 10 0 0
	took "$(samples symbol hot_first)" 120
}

@test "of many missing sources only the first ten are named" {
	{
		printf '%s\n' 'event|cpu-clock|1000000|8' 'thread|1|1|python|/python'
		for i in {1..30}; do echo "sample|1|/gone/$i.py=work@/gone/$i.py:1"; done
	} | "$ROOT/build/tests/mksession" many/samples/current
	run -0 oparchive --session-dir=many --sources -o kept
	(($(grep -c 'cannot find the source file' <<<"$output") == 10))
	[[ $output == *'more source files are missing than those 10'* ]]
}

@test "a pack of one program keeps its waits, their counts and its lock" {
	workload waits
	operf --off-cpu sh -c './waits mixed; work/three 5 0 0'
	lock='.[] | select(.object == "shared_lock")'
	before=$(value "$lock | [.seconds, .waits, .longest_ms]" --waits)
	oparchive --pack=profile.pack image:waits
	rm -r waits oprofile_data
	opimport profile.pack
	is "$(value "$lock | [.seconds, .waits, .longest_ms]" --waits)" "$before"
	[[ $before && $(samples process three) == 0 ]]
}

@test "a session is not cleared away with the folder that it lies in" {
	record work/three 5 0 0
	place=archive/var/lib/oprofile/samples/current
	mkdir -p $place
	mv oprofile_data $place
	run -1 oparchive --session-dir=$place/oprofile_data -o archive
	[[ $output == *'onto itself'* ]]
	opreport --session-dir=$place/oprofile_data
}
