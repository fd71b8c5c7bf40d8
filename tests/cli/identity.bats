#!/usr/bin/env bats
# Files that share a build ID never lend each other their names.
# shellcheck disable=SC2016 # inner shells expand their own words
load helpers
load operf

ID=00112233445566778899aabbccddeeff00112233

setup() { operf_setup; }
teardown() { operf_teardown; }

# build FILE FUNCTION [CC_FLAG...]. Names of one length give files of one size and the same code.
build() {
	gcc -O2 -g -Wl,--build-id=0x$ID -DNAME="$2" "$WORKLOADS/named.c" -o "$1" "${@:3}"
}

# is_named FUNCTION [OPREPORT_ARG...]: it has its samples, and there is no warning.
is_named() {
	took "$(samples symbol "$@" 2>notes)" 100
	run -1 grep "cannot.*prog" notes
}

# is_unnamed WARNING [OPREPORT_ARG...]
is_unnamed() {
	run -0 opreport -l "${@:2}"
	[[ $output == *$1* && $output != *alpha* && $output != *omega* ]]
}

kept_copy() {
	echo "${1:-oprofile_data}"/binaries/$ID-*
}

# spoil FILE OLD NEW
spoil() {
	python3 -c '
import sys
with open(sys.argv[1], "r+b") as file:
    data = file.read()
    assert sys.argv[2].encode() in data
    file.seek(0)
    file.write(data.replace(sys.argv[2].encode(), sys.argv[3].encode()))' "$@"
}

@test "each session keeps its own names, whatever is recorded later" {
	build prog alpha
	record ./prog
	build prog omega
	record ./prog
	is_named alpha session:previous
	is_named omega
	oparchive -o tree session:previous,current
	oparchive --pack=old.pack session:previous
	rm -r oprofile_data prog
	is_named alpha archive:tree session:previous
	is_named omega archive:tree
	opimport old.pack
	is_named alpha
}

@test "one run tells apart the files that take turns at one path" {
	build a alpha
	build b omega
	for replace in 'cat b >prog' 'rm prog; cp b prog' 'cp -p b new; mv new prog' \
		'touch -r prog b; cp -p b prog'; do
		cp a prog
		record sh -c "./prog; sleep 0.5; $replace; ./prog; sleep 0.5"
		split_is alpha 50 omega 50
	done
}

@test "a file that is replaced before the collector sees it gives no names" {
	build prog alpha
	build b omega
	for keep in 1G no; do
		build prog alpha
		record --keep-binaries=$keep sh -c 'kill -STOP $PPID; sleep 0.2; ./prog; cp b prog; kill -CONT $PPID'
		is_unnamed 'before it could be examined'
	done
}

@test "two mount namespaces have two files at one path" {
	need_namespaces
	build prog alpha
	build other omega
	record sh -c './prog; unshare -rm sh -c "mount --bind other prog; exec ./prog"'
	split_is alpha 50 omega 50
}

@test "with no kept copy, a renamed function or patched code gives a warning and no name" {
	build prog alpha
	cp prog original
	record --keep-binaries=no ./prog
	build prog omega
	is_unnamed 'symbols were changed or stripped'
	build prog omega -O0
	is_unnamed 'though its build ID did not'
	mkdir old
	cp original old/prog
	is_named alpha --image-path=old
}

@test "debug information that alone has changed is not used" {
	build prog work -DINNER=alpha
	record -g --keep-binaries=no ./prog
	[[ $(opexport --to=folded) == *'work;alpha'* ]]
	build prog work -DINNER=omega
	run -0 opexport --to=folded
	[[ $output == *'changed after profiling'* && $output != *omega* ]]
	took "$(samples symbol work)" 100
}

@test "a binary may be stripped after the run, if its own debug file is kept" {
	for linker in bfd gold; do
		build prog alpha -fuse-ld=$linker
		record -g --keep-binaries=no ./prog
		objcopy --only-keep-debug prog prog.debug
		objcopy --strip-all --add-gnu-debuglink=prog.debug prog
		is_named alpha
		[[ $(opexport --to=folded) == *'alpha;inner'* ]]
	done
	oparchive --pack=pack
	opimport -d there pack
	build next omega -fuse-ld=gold
	objcopy --only-keep-debug next prog.debug
	is_unnamed 'belongs to another build'
	rm prog prog.debug
	is_named alpha --session-dir=there
}

@test "a stripped binary takes no names from a later debug file with its build ID" {
	build prog alpha
	objcopy --only-keep-debug prog prog.debug
	objcopy --strip-all --add-gnu-debuglink=prog.debug prog
	record ./prog
	is_named alpha
	build next omega
	objcopy --only-keep-debug next prog.debug
	is_unnamed 'belongs to another build'
	objcopy --compress-debug-sections prog.debug
	is_unnamed 'belongs to another build'
	cp next prog.debug
	is_unnamed 'belongs to another build'
	mkdir -p root/usr/lib/debug/.build-id/00
	objcopy --only-keep-debug next "root/usr/lib/debug/.build-id/00/${ID:2}.debug"
	rm prog.debug
	is_unnamed 'belongs to another build' --root=root
}

@test "a debug file that only the build ID leads to must have the symbols that strip left" {
	debug=root/usr/lib/debug/.build-id/00/${ID:2}.debug
	mkdir -p "${debug%/*}"
	build prog alpha
	objcopy --only-keep-debug prog "$debug"
	strip --strip-debug --discard-all prog
	record -g ./prog
	[[ $(opexport --to=folded --root=root) == *'alpha;inner'* ]]
	build next omega -DINNER=other
	objcopy --only-keep-debug next "$debug"
	run -0 opexport --to=folded --root=root
	[[ $output == *'another build'* && $output == *';alpha '* && $output != *'alpha;other'* ]]
}

@test "a damaged kept copy is refused, and a recording, a pack or a merge replaces it" {
	build prog alpha
	cp prog original
	record ./prog
	oparchive --pack=pack
	cp -r oprofile_data sound
	for mend in 'operf ./prog' 'opimport pack' 'opimport sound'; do
		spoil "$(kept_copy)" alpha omega
		is_named alpha
		rm prog
		is_unnamed 'it is damaged'
		cp original prog
		$mend
		cmp original "$(kept_copy)"
		opimport pack
	done
	spoil "$(kept_copy sound)" alpha omega
	opimport sound
	cmp original "$(kept_copy)"
}

@test "a binary whose unwind rules are compressed is kept, and is one build with stacks and without" {
	for kind in zlib zlib-gnu; do
		build prog alpha -gz=$kind -fno-asynchronous-unwind-tables
		run -0 operf -g -d $kind ./prog
		[[ $output != *"no copy"* ]]
		operf --append -d $kind ./prog
		rm prog
		opreport --session-dir=$kind -l >report
		[[ $(grep -c ' alpha$' report) == 1 ]]
		run -1 grep 'changed since\|no symbols' report
	done
}

@test "a large binary is known again by its times, until it is written" {
	head -c 1M /dev/urandom >ballast
	build small alpha
	objcopy --add-section .ballast=ballast small prog
	sleep 0.1
	record ./prog
	[[ -s $XDG_CACHE_HOME/opscope/.identities-1 ]]
	touch -r prog stamp
	spoil prog alpha omega
	touch -r stamp prog
	record ./prog
	is_named omega
	is_named alpha session:previous
	spoil "$(grep -l omega oprofile_data/binaries/$ID-*)" omega delta
	is_named omega
	record ./prog
	rm prog
	is_named omega
}

@test "ranks and merged folders keep two files of one name and build ID apart" {
	mkdir one two three
	build one/prog alpha
	build two/prog omega
	cp one/prog three
	for rank in 0:one 1:two 2:three; do
		OPSCOPE_JOB=job PMI_RANK=${rank%:*} record -d "at-${rank#*:}" "${rank#*:}/prog"
	done
	rm -r one two three
	opimport at-one at-two at-three
	split_is alpha 67 omega 33
	[ "$(opreport --by=image,symbol --format=csv | grep -c ',alpha,')" = 1 ]
}

# forget_digests SESSION_DIR: leaves its images and kept copies as version 1 had them.
forget_digests() {
	local copy
	for copy in "$1"/binaries/*-*; do mv "$copy" "${copy%-*}"; done
	PYTHONPATH=$ROOT/tests/tools python3 -B -c '
import opdb, pathlib, sys
IMAGE, DIGEST = 4, slice(76, 96)
part = pathlib.Path(sys.argv[1])
version, records = opdb.read(part.read_bytes())
for record in records:
    if opdb.type_of(record) == IMAGE:
        record[DIGEST] = bytes(20)
part.write_bytes(opdb.write(version, records))' "$1"/samples/current/*.opdb
}

@test "recordings that have only a build ID keep their own copies, and mix with new ones" {
	for name in alpha omega; do
		build prog $name
		record -d $name ./prog
		forget_digests $name
		oparchive --session-dir=$name --pack=$name.pack
	done
	for suffix in .pack ''; do
		rm -rf oprofile_data
		opimport alpha$suffix
		opimport omega$suffix
		is_named omega
		is_named alpha session:previous
		run -1 opimport --append alpha$suffix
		[[ $output == *'known only by the build ID'* ]]
		is_named omega
	done
	oparchive --pack=again.pack
	opimport -d again again.pack
	is_named omega --session-dir=again
	record -d alpha ./prog
	is_named alpha --session-dir=alpha session:previous
	record -d omega --append ./prog
	[ "$(opreport --session-dir=omega -l | grep -c ' omega$')" = 1 ]
	took "$(samples symbol omega --session-dir=omega)" 200
}

@test "perf.data takes no names from a binary that was built after it" {
	need perf
	build prog alpha
	perf --buildid-dir "$PWD/cache" record -q -N --no-bpf-event -e cpu-clock:u -c 250000 ./prog
	opimport -d before perf.data
	build prog omega
	opimport perf.data
	is_unnamed 'before it could be examined'
	is_named alpha --session-dir=before
}

@test "a pack is refused whichever of its bits is flipped, unless that changes nothing" {
	build prog alpha
	record ./prog
	oparchive --pack=pack prog -x
	opimport -d sound pack
	size=$(stat -c %s pack)
	for at in $(seq 7 $((size / 40)) "$size") $((size - 1)); do
		python3 -c '
import sys
data = bytearray(open("pack", "rb").read())
data[min(int(sys.argv[1]), len(data) - 1)] ^= 1
open("flipped", "wb").write(data)' "$at"
		rm -rf opened
		! opimport -d opened flipped 2>/dev/null || diff -r sound opened
	done
	head -c -2 pack >short
	run -1 opimport -d opened short
}

@test "a brief program without a build ID is known on an overlay, as in a container" {
	mkdir lower layers merged
	echo 'int main(void) { for (volatile long i = 0; i < 1000000; i++); }' |
		gcc -Wl,--build-id=none -x c - -o lower/brief
	overlay='mount -t tmpfs layers layers && mkdir layers/upper layers/work &&
		mount -t overlay -o lowerdir=lower,upperdir=layers/upper,workdir=layers/work merged merged'
	unshare -m sh -c "$overlay" || skip "an overlay cannot be mounted"
	unshare -m sh -c "$overlay && operf --frequency=20000 merged/brief"
	opreport -l | grep -w main
}
