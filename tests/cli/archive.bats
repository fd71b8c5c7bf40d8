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

@test "a later build in the same folder leaves an earlier session its binary" {
	record --save=first work/three 10 0 0
	oparchive session:first -o archive
	rebuild
	record --save=second work/three 10 0 0
	oparchive session:second -o archive
	rm -r work oprofile_data
	took "$(samples symbol hot_first archive:archive session:first)" 120
	took "$(samples symbol impostor archive:archive session:second)" 120
}

@test "a folder's only session gets its new build at its path, and a failed copy leaves the old one" {
	record work/three 5 0 0
	oparchive -o archive
	cp work/three old
	rebuild
	record work/three 5 0 0
	run -1 bash -c 'ulimit -f 12; oparchive -o archive lib-image:three'
	cmp old "archive$PWD/work/three"
	oparchive -o archive
	cmp work/three "archive$PWD/work/three"
}

# Makes the packs first and second, and moves the lines of the source between them.
pack_two_builds() {
	touch -d '-3 hours' work/three.c work/burn.h
	touch -d '-2 hours' work/three
	record work/three 10 0 0
	oparchive --sources --pack=first
	sed -i '1i // moved' work/three.c
	touch -d '-1 hour' work/three.c
	gcc -O2 -g "$PWD/work/three.c" -o work/three
	record work/three 10 0 0
	oparchive --sources --pack=second
}

@test "of two stored texts of a source the later is shown, with a warning for the earlier build" {
	pack_two_builds
	rm -r work
	opimport -d one first
	opimport -d two second
	opimport -d appended first
	opimport -d appended --append second
	opimport -d merged one two
	for choice in --session-dir=appended --session-dir=merged \
		"session:$PWD/one/samples/current,$PWD/two/samples/current"; do
		run -0 opannotate -s "$choice"
		[[ $output == *'// moved'* && $output == *'three.c was modified after'* ]]
	done
}

@test "a stored source that is earlier than what was built is noted" {
	pack_two_builds
	opimport -d later first
	run -0 opannotate -s --session-dir=later
	[[ $output != *'earlier text'* ]]
	operf -d later --append work/three 10 0 0
	run -0 opannotate -s --session-dir=later
	[[ $output == *'earlier text'*--search-dirs=/* ]]
	run -0 opannotate -s --session-dir=later --search-dirs=/
	[[ $output == *'// moved'* ]]
}

@test "a script that is edited while it runs is noted, also in a pack, and a later run's is not" {
	need python3
	printf '%s\n' 'import os, time' 'while time.process_time() < 0.4: pass' >first.py
	operf -g /usr/bin/python3 first.py
	sleep 2
	cp first.py second.py
	echo 'time.sleep(1.1); os.utime(__file__)' | cat first.py - >edited.py
	operf -g --append /usr/bin/python3 second.py
	operf -g --append /usr/bin/python3 edited.py
	oparchive --sources --pack=pack
	opimport -d elsewhere pack
	for folder in oprofile_data elsewhere; do
		run -0 opannotate -s --session-dir=$folder
		[[ $output == *'edited.py was modified'* && $output != *'second.py was modified'* ]]
	done
}

@test "a debug file survives the merging of folders, and is missed aloud" {
	objcopy --only-keep-debug work/three work/three.debug
	objcopy --strip-all --add-gnu-debuglink=work/three.debug work/three
	record work/three 10 0 0
	oparchive --pack=pack
	rm -r work
	opimport -d unpacked pack
	opimport -d merged unpacked
	took "$(samples symbol hot_first --session-dir=merged)" 120
	run -0 oparchive --pack=poor
	[[ $output == *'lacks the debug file of'*/work/three* ]]
}

@test "a narrowed pack has the chosen program's binary and stored sources, and no other's" {
	gcc -O2 -g -DNAME=secret "$WORKLOADS/named.c" -o other
	record sh -c './other; work/three 10 0 0'
	oparchive --sources --pack=whole
	opimport -d unpacked whole
	cp work/three unpacked
	rm -r work
	for choice in '--sources image:three' image:three --where=process=three; do
		# shellcheck disable=SC2086 # they are words
		oparchive --session-dir=unpacked --pack=narrow $choice
		tar tf narrow >members
		grep three.c members
		run -1 grep named.c members
		run -1 grep "$(readelf -n other | awk '/Build ID/ { print $3 }')" members
		grep "$(readelf -n unpacked/three | awk '/Build ID/ { print $3 }')" members
	done
}

@test "--where packs neither a program of the same name, nor a source that only others ran" {
	mkdir a b
	gcc -O2 -g -DNAME=open "$WORKLOADS/named.c" -o a/server
	gcc -O2 -g -DNAME=secret "$WORKLOADS/named.c" -o b/server
	record sh -c 'a/server; b/server'
	oparchive --pack=narrow --where='application=*/a/server'
	tar tf narrow >members
	grep "$(readelf -n a/server | awk '/Build ID/ { print $3 }')" members
	run -1 grep "$(readelf -n b/server | awk '/Build ID/ { print $3 }')" members

	echo 'void mine(void) { for (volatile int i = 0; i < 100000000; i++); }' >mine.c
	sed s/mine/theirs/ mine.c >theirs.c
	echo 'void mine(void), theirs(void); int main(int n, char **v) { n > 1 ? mine() : theirs(); }' >main.c
	gcc -g main.c mine.c theirs.c -o both
	record sh -c './both mine; ./both'
	oparchive -l --sources --where='command=*both mine' >members
	grep mine.c members
	run -1 grep theirs.c members
}
