#!/usr/bin/env bats
# opadvise on code that has been ported, or is to be. tests/unit/port_test.c has the scanner's cases.
load helpers
load operf
load reports

setup() {
	operf_setup
	cp -r "$WORKLOADS/port" src
}

teardown() { operf_teardown; }

on_x86() {
	[[ $(uname -m) == x86_64 ]] || skip "this is not an x86-64 machine"
}

# build ARCH [CC_ARG...]: ./program, from kernels.c unless other arguments are given.
build() {
	ARCH=$1
	TOOLS=${1/ppc64le/powerpc64le}-linux-gnu
	need "$TOOLS-gcc"
	(($# > 1)) || set -- "$1" src/kernels.c
	"$TOOLS-gcc" -O1 -g -pie -fPIE "${@:2}" -o program
}

# place_of TEXT: the file and line that has it.
place_of() {
	(cd src && grep -rnF -m 1 -- "$1" . | cut -d : -f 1,2 | sed 's|.*/||')
}

# frame TEXT: the first instruction of the line that has TEXT, or of what is inlined there.
frame() {
	local address
	address=$("$TOOLS-objdump" -d program | awk -F '[ :]+' '/^ +[0-9a-f]+:/ { print $2 }' |
		"$TOOLS-addr2line" -ais -e program |
		awk -v place="$(place_of "$1")" '/^0x/ { at = $1 } $1 == place && !n++ { print at }')
	echo "$PWD/program+${address:?no code has $1}"
}

# profile [SAMPLES FRAME]...: a session of the program, with a millisecond a sample.
profile() {
	rm -rf oprofile_data
	{
		printf '%s\n' "meta|arch|$ARCH" "event|cpu-clock|1000000|8" "thread|1|1|program|$PWD/program"
		printf 'sample|%s|%s\n' "$@"
	} | session current
}

# found [OPADVISE_ARG...]: a line for each finding about porting. All of the report is in advice.json.
found() {
	opadvise --format=json "$@" | tee advice.json | jq -r '.findings[] | select(.rule | test("port-")) |
		"\(.rule) \(.percent | round) \(.symbol) \(.file | sub(".*/"; "")):\(.line)"'
}

says() {
	jq -r '.findings[] | .evidence, .remedy' advice.json | tee said
	grep -qF -- "$1" said
}

@test "after a port to arm64, the generic branch of x86's code is found, though it is inlined" {
	build aarch64
	profile 400 "$(frame 'total elsewhere')" 300 "$(frame 'both on arm')" 300 "$(frame '/* plain')"
	is "$(found)" "port-generic-path 40 total $(place_of 'total elsewhere')"
	says "\`#if HAS_WIDE\` at $(place_of '#if HAS_WIDE') has special code for x86_64"
	says 'vaddq_f32 for _mm_add_ps'
}

@test "after a port to POWER, findings are in order of time, and small ones are left out" {
	build ppc64le
	profile 20 "$(frame 'total elsewhere')" 300 "$(frame 'both elsewhere')" \
		500 "$(frame 'count elsewhere')" 180 "$(frame '/* plain')"
	is "$(found)" "port-generic-path 50 for_arm $(place_of 'count elsewhere')
port-generic-path 30 for_both $(place_of 'both elsewhere')"
	is "$(found --threshold=1 | wc -l)" 3
}

@test "a function that only the generic branch calls is found, with stacks and without" {
	build aarch64
	profile 1000 "$(frame '/* slowly')"
	is "$(found)" "port-generic-path 100 slowly $(place_of '/* slowly')"
	says 'special code for ppc64le'
	local call
	call=$(frame 'the call')
	echo 'int again(void) { return slowly(bytes); }' >>src/kernels.c
	is "$(found 2>/dev/null)" ''
	profile 1000 "$PWD/program+$(printf %#x $((${call#*+} + 4)))|$(frame '/* slowly')"
	is "$(found 2>/dev/null)" "port-generic-path 100 chooser $(place_of 'the call')"
}

@test "a generic function is found by its twin in the next file, until this CPU has one too" {
	echo 'int plain_sse2(const char *items) { return 1; }' >src/kernels_sse2.c
	build aarch64
	profile 1000 "$(frame '/* plain')"
	is "$(found)" "port-generic-path 100 plain $(place_of '/* plain')"
	says 'plain_sse2() at kernels_sse2.c:1 is a version for x86_64'
	echo 'int plain_neon(const char *items) { return 1; }' >src/kernels_neon.c
	is "$(found)" ''
}

@test "--port-to ranks what has no branch for the target, from each architecture" {
	build x86_64
	profile 200 "$(frame 'total on x86')" 700 "$(frame 'both on x86')" 100 "$(frame '/* plain')"
	is "$(found --port-to=arm64 | cut -d ' ' -f 1-3)" 'port-conditional 20 total'
	says 'would take the generic branch'
	is "$(found --port-to=ppc64le | cut -d ' ' -f 2,3 | xargs)" '70 for_both 20 total'
	says 'vec_add for _mm_add_epi8'
	run -0 opadvise --port-to=x86_64
	[[ $output == *'Nothing was found'*'already of x86_64'* ]]
	build aarch64
	profile 600 "$(frame 'count on arm')" 400 "$(frame 'both on arm')"
	is "$(found --port-to=x86_64)" "port-conditional 60 for_arm $(place_of 'count on arm')"
}

# profile_of EVENT: as that line of a session describes it, with all samples in x86's code.
profile_of() {
	printf '%s\n' "meta|arch|$ARCH" "event|$1" "thread|1|1|program|$PWD/program" \
		"sample|300|$(frame 'total on x86')" | session current
}

@test "--port-to names the event that ranks, if that is not time" {
	build x86_64
	profile_of 'cache-misses|1000'
	opadvise --port-to=arm64 | grep -F 'At stake: 100.0%, 300000 cache-misses'
}

@test "--port-to does not rank code by the bytes that it allocates" {
	build x86_64
	profile_of 'heap-allocated|1000|128'
	is "$(found --port-to=arm64 2>notes)" ''
	grep 'ranks nothing' notes
}

@test "in a real profile, time in the compiler's intrinsics goes to the user's line" {
	on_x86
	build x86_64
	record -g ./program
	found --port-to=arm64 | tee listed
	grep -q '^port-conditional [0-9]* total kernels.h:' listed
	run -1 grep intrin.h listed
	found | grep '^port-generic-path [0-9]* for_arm kernels.c:'
}

@test "intrinsics behind a macro, inline assembly and an assembly file are ranked, and do fail to build" {
	need aarch64-linux-gnu-gcc
	cat >src/bound.c <<-'END'
		#include <xmmintrin.h>
		#define TWICE(v) _mm_add_ps(v, v)
		void twice(__m128 *v)
		{
			*v = TWICE(*v); /* macro */
		}
		int main(void)
		{
			__asm__ volatile("rdtsc" ::: "eax", "edx"); /* clock */
		}
	END
	printf '%s\n' '.globl copy' '.type copy, @function' 'copy: movq %rdi, %rax' ret '.size copy, . - copy' \
		'.section .note.GNU-stack' >src/copy.S
	build x86_64 src/bound.c src/copy.S
	profile 200 "$(frame '/* macro')" 300 "$(frame '/* clock')" 500 "$(frame 'copy:')"
	is "$(found --port-to=arm64)" 'port-assembly 50 copy copy.S:3
port-inline-asm 30 main bound.c:9
port-intrinsics 20 twice bound.c:5'
	is "$(jq '[.findings[].evidence | select(test("would fail to build"))] | length' advice.json)" 3
	run -1 aarch64-linux-gnu-gcc -c src/bound.c
	run -1 aarch64-linux-gnu-gcc -c src/copy.S
	# Without lines, a label in the tree still tells where the time goes.
	strip -g program
	found --port-to=arm64 --search-dirs=src | grep -x 'port-assembly 50 copy copy.S:3'
	echo 'copy: ret' >src/copy_arm64.S
	is "$(found --port-to=arm64 --search-dirs=src | grep -c port-assembly)" 0
}

@test "--search-dirs finds sources that moved, and lists cold code after the hot" {
	build x86_64
	profile 1000 "$(frame 'both on x86')"
	echo 'int end(char c) { return c == -1; }' >src/cold.c
	is "$(found --port-to=ppc64le | cut -d ' ' -f 1,2)" 'port-conditional 100'
	mv src moved
	run -0 opadvise --port-to=ppc64le
	[[ $output == *'100% of the time'*kernels.c*--search-dirs* ]]
	is "$(found --port-to=ppc64le --search-dirs=moved --base-dirs="$PWD/src" | cut -d ' ' -f 1-3 | xargs)" \
		'port-conditional 100 for_both port-conditional 0 null port-char 0 null'
}

@test "with no profile a tree is scanned, whatever else it holds and however its files were saved" {
	on_x86
	mkdir oprofile_data
	run -0 --separate-stderr opadvise --port-to=arm64 --search-dirs=src
	[[ $output == *"Where:    $PWD/src/$(place_of '#if HAS_WIDE')"* && $output != *'At stake'* ]]
	local clean=$output
	sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' src/*
	ln -s . src/loop
	ln -s self.c src/self.c
	ln -s kernels.h src/alias.h
	mkfifo src/pipe.c
	cp /bin/true src/binary.c
	truncate -s 1G src/huge.c
	echo '#include "again.h"' >src/again.h
	opadvise --port-to=arm64 --search-dirs=src,src/loop >listed 2>notes
	is "$(<listed)" "$clean"
	grep 'binary.c was not scanned' notes
	grep 'huge.c was not scanned' notes
}

@test "names and directives stay text" {
	mkdir oprofile_data odd
	printf '#if defined __aarch64__ && \033\nint f() { }\n#endif\nlong double x;\n' >odd/$'\e[2J\xff.c'
	opadvise --port-to=x86_64 --search-dirs=odd >listed
	grep -F '\x1b[2J\xff.c:4' listed
	run -1 grep $'\e' listed
	found --port-to=x86_64 --search-dirs=odd | grep -F 'port-long-double 0 null \x1b[2J\xff.c:4'
}

@test "mistakes are named" {
	mkdir oprofile_data
	run -1 opadvise --port-to=vax
	[[ $output == *'x86_64, arm64 or ppc64le'*vax* ]]
	run -1 opadvise --port-to=arm64 --search-dirs=absent
	[[ $output == *'cannot search absent'* ]]
	run -1 opadvise --port-to=arm64
	[[ $output == *--search-dirs* ]]
	run -1 opadvise --port-to=arm64 --search-dirs=src session:absent
	[[ $output == *absent* ]]
}

@test "time in Fortran is said not to be checked" {
	on_x86
	need gfortran
	cat >sum.f90 <<-END
		program total
		  real(8), volatile :: x = 1
		  do i = 1, 100000000
		    x = x * 0.5 + 1
		  end do
		end program
	END
	gfortran -O1 -g sum.f90 -o sum
	record ./sum
	opadvise --port-to=arm64 2>notes
	between "$(grep -oP '\d+(?=% of the time .* not checked, such as .*sum.f90.*Fortran)' notes)" 80 100
}

@test "each equivalent that is an intrinsic is in its compiler's headers" {
	need aarch64-linux-gnu-gcc powerpc64le-linux-gnu-gcc x86_64-linux-gnu-gcc
	local cc
	for cc in aarch64 powerpc64le x86_64; do
		cat "$("$cc-linux-gnu-gcc" -print-file-name=include)"/*.h
	done | grep -oE '\b(v[a-z0-9]+_|_mm_|__crc32)\w+' | sort -u >known
	sed -n '/equivalents\[\]/,/^};/p' "$ROOT/libpp/advice/port/idioms.c" |
		grep -oE '\b(v[a-z0-9]+_|_mm_|__crc32)\w+' | sort -u >named
	[[ -s named ]]
	# The rows of AVX's names that have no form of 128 bits.
	is "$(comm -13 known named | grep -v 'si256$')" ''
}

@test "the manual has every rule about porting" {
	local rule
	for rule in $(opadvise --list-rules | grep -o '^port-[a-z-]*'); do
		grep -F "\`$rule\`" "$ROOT/docs/porting.md"
	done
	[[ $rule ]]
}

@test "a program may have a name like the loader's or the C library's" {
	build aarch64
	local place name
	place=$(frame 'total elsewhere')
	for name in ld-score libc-client.so libpthreadpool.so; do
		cp program $name
		profile 400 "${place/\/program+//$name+}"
		is "$(found)" "port-generic-path 100 total $(place_of 'total elsewhere')"
	done
}

@test "an archive's copy of a searched source does not repeat its findings" {
	build x86_64
	profile 400 "$(frame '_mm_add_ps')"
	oparchive --sources -o kept
	found --port-to=arm64 -d src >expected
	is "$(found --port-to=arm64 -d src archive:kept)" "$(<expected)"
	is "$(jq -r '.findings[] | select(.rule | test("port-")).file' advice.json | grep -c /kept/)" 0
}
