#!/usr/bin/env bats
# The exports for compilers and linkers, each given to the program that it is for.
# shellcheck disable=SC2154 # run sets $stderr
load helpers
load operf
load reports

GUIDED=$WORKLOADS/guided
FOR_PROFILE=(-O2 -g -fdebug-info-for-profiling -ffunction-sections)
BOLT=llvm-bolt-19

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export XDG_CACHE_HOME=$BATS_FILE_TMPDIR/cache
}

# at BINARY FUNCTION [N]: mksession's frame for the start of the Nth function of that name.
at() {
	local address
	address=$(nm -n "$1" | awk -v name="$2" -v n="${3:-1}" '$3 == name && !--n { print $1 }')
	readelf -lW "$1" | awk '$1 == "LOAD" && / E / { print $2, $3 }' | {
		read -r offset start
		printf '%s+0x%x\n' "$PWD/$1" $((0x$address - start + offset))
	}
}

# known NAME LINE...: a session of ./guided at 1 kHz, with these lines for mksession.
known() {
	printf '%s\n' 'meta|stack.depth|64' 'event|cpu-clock|1000000|8' \
		"thread|10|10|guided|$PWD/guided" "${@:2}" | session "$1"
}

# guided COMPILER FLAG...: builds ./guided, and gives it a session.
guided() {
	"$1" "${@:2}" "$GUIDED/guided.c" -o guided
	rm -rf oprofile_data
	known current "sample|30|$(at guided heavy)" "sample|10|$(at guided usual)"
}

# applied SOURCE TEXT: the largest count that clang's ./remarks give to the line that has TEXT.
applied() {
	awk -F : -v line="$(line_of "$2" "guided/$1")" '$2 == line && sub(/.* Applied /, "") {
		most = $1 + 0 > most ? $1 + 0 : most } END { print most + 0 }' remarks
}

# use_profile SOURCE FLAG...: compiles with ./profile, into ./remarks and ./out.ll.
use_profile() {
	clang "${FOR_PROFILE[@]}" "${@:2}" -fprofile-sample-use=profile -Rpass=. \
		-Rpass-analysis=sample-profile -S -emit-llvm "$GUIDED/$1" -o out.ll 2>remarks
}

# layout BINARY NAME...: those functions, by address.
layout() {
	nm -n "$1" | awk '{ print $3 }' | grep -Fx -f <(printf '%s\n' "${@:2}") | xargs
}

@test "clang finds inlined calls, the branches of one line and a pointer's target in autofdo" {
	need clang llvm-profdata
	clang "${FOR_PROFILE[@]}" "$GUIDED/guided.c" -o guided
	record -g ./guided 400
	run -0 --separate-stderr opexport --to=autofdo -o profile
	[[ $stderr != *-fdebug* ]]
	cat profile
	llvm-profdata show --sample --function=heavy profile | grep -E '^ +3\.1: inlined callee: inner'
	use_profile guided.c
	(($(applied guided.c "inner's work") > 0))
	line=$(line_of 'the branch' guided/guided.c)
	grep -E ":$line:"'.*Applied [1-9][0-9]* samples .*offset: 3\.1\)' remarks
	grep -E ":$line:"'.*Applied 0 samples .*offset: 3\.2\)' remarks
	(($(applied guided.c 'the pointer') > 0))
	grep -E 'icmp eq .*@usual' out.ll
}

@test "what a pointer's target jumps to is a target in autofdo only if it also runs far more often" {
	need clang
	cat >jumps.c <<-'END'
		volatile long sum;
		__attribute__((noinline)) void work(int n) { sum += n; }
		__attribute__((noinline)) void handler(int n) { sum -= n; work(n); }
		void (*volatile pointer)(int) = handler;
		int main(void) { pointer(8); return sum; }
	END
	clang "${FOR_PROFILE[@]}" jumps.c -o guided
	local after site
	after=$(objdump -d --disassemble=main guided | awk 'found { print $1; exit } /call +\*|blr/ { found = 1 }')
	site=$(at guided main)
	site=${site%+*}+$(printf 0x%x $((${site##*+} + 0x${after%:} - 0x$(nm guided | awk '$3 == "main" { print $1 }'))))
	known only "sample|100|$site|$(at guided handler)" "sample|100|$site|$(at guided work)"
	opexport --to=autofdo session:only | tee profile
	grep ' handler:[0-9]*$' profile
	run ! grep ' work:' profile
	known both "sample|100|$site|$(at guided handler)" "sample|1600|$site|$(at guided work)"
	opexport --to=autofdo session:both | grep ' work:[0-9]* handler:[0-9]*$'
}

@test "autofdo has a C++ library's mangled names, from its debug file" {
	need clang llvm-profdata
	clang "${FOR_PROFILE[@]}" -fPIC -shared "$GUIDED/shapes.cc" -o libshapes.so
	clang -O2 -fno-pie -no-pie "$GUIDED/drawer.c" "$PWD/libshapes.so" -o drawer
	objcopy --only-keep-debug libshapes.so libshapes.debug
	objcopy --strip-all --add-gnu-debuglink=libshapes.debug libshapes.so
	record ./drawer 150
	run -1 opexport --to=autofdo
	[[ $output == *"has several: "*"$PWD/drawer ("* && $output == *"$PWD/libshapes.so ("*image:* ]]
	opexport --to=autofdo lib-image:libshapes.so -o profile
	cat profile
	opexport --to=autofdo ./libshapes.so | cmp - profile
	llvm-profdata show --sample --function=_ZN6shapes4RingC2El profile |
		grep 'inlined callee: _ZN6shapes6squareImEET_S1_'
	use_profile shapes.cc -fPIC
	(($(applied shapes.cc 'x * x') > 0))
	opexport --to=symbol-order lib-image:libshapes.so | grep -x _ZN6shapes4RingC2El
	is "$(opexport --to=symbol-order image:drawer | head -1)" main
}

@test "an instruction of an unrolled loop counts for each of its turns" {
	need clang
	local line counts=()
	for line in 'unroll(disable)' 'unroll_count(4)'; do
		cat >loop.c <<-END
			void spin(volatile int *x) {
			#pragma clang loop $line
				for (int i = 0; i < 4000; i++)
					*x = 1;
			}
			int main(void) { return 0; }
		END
		clang "${FOR_PROFILE[@]}" loop.c -o guided
		rm -rf oprofile_data
		objdump -d --disassemble=spin guided | awk -v file="$PWD/guided" \
			'/\tmovl|\tstr\t|\tstw / { print "sample|60|" file "+0x" substr($1, 1, length($1) - 1) }' >stores
		known current "$(head -1 stores)"
		counts+=("$(opexport --to=autofdo | tee /dev/stderr | awk '$1 == "3:" { print $2 }')")
	done
	# The same time is spent on twice the instructions, which make four times the turns.
	((counts[1] > counts[0]))
}

@test "static namesakes are told apart for clang by the flag that a note names" {
	need clang
	clang "${FOR_PROFILE[@]}" "$WORKLOADS"/namesakes/*.c -o guided
	known current "sample|10|$(at guided work 1)" "sample|90|$(at guided work 2)"
	run -0 --separate-stderr opexport --to=autofdo
	is "$(grep -c '^work:' <<<"$output")" 1
	[[ $stderr == *'work (render.c) to every function of that name'*-funique-internal-linkage-names* ]]

	clang "${FOR_PROFILE[@]}" -funique-internal-linkage-names "$WORKLOADS"/namesakes/*.c -o guided
	local names
	mapfile -t names < <(nm -n guided | grep -o '_ZL4work.*')
	known unique "sample|10|$(at guided "${names[0]}")" "sample|90|$(at guided "${names[1]}")"
	run -0 --separate-stderr opexport --to=autofdo session:unique
	is "$(grep '^[^ ]' <<<"$output" | cut -d : -f 1 | xargs)" "${names[1]} ${names[0]}"
	[[ $stderr != *-funique* ]]
}

@test "a function's copies and pieces have its own name for clang, and theirs for a linker" {
	need clang ld.gold
	clang "${FOR_PROFILE[@]}" "$GUIDED/guided.c" -o guided
	objcopy --redefine-sym usual=usual.llvm.123 --redefine-sym heavy=heavy.part.0 \
		--redefine-sym light=light.cold guided
	known current "sample|30|$(at guided heavy.part.0)" "sample|20|$(at guided usual.llvm.123)" \
		"sample|10|$(at guided light.cold)"
	opexport --to=autofdo | tee profile
	is "$(grep '^[^ ]' profile | cut -d : -f 1 | sort | xargs)" 'heavy light usual'
	grep -E '^light:[1-9][0-9]*:0$' profile
	is "$(opexport --to=symbol-order | xargs)" 'heavy.part.0 usual.llvm.123 light.cold'
	opexport --to=symbol-order --linker=gold | grep -Fx .text.unlikely.light
}

@test "BOLT finds each function, static namesakes too, and its output runs" {
	need $BOLT
	local flags
	for flags in -pie -no-pie; do
		gcc -O2 "$flags" -Wl,--emit-relocs "$WORKLOADS"/namesakes/*.c -o guided
		known "s$flags" "sample|7|$(at guided work 1)" "sample|900|$(at guided work 2)" \
			"sample|50|$(at guided parse)"
		opexport --to=bolt "session:s$flags" -o fdata
		$BOLT guided -o bolted -data=fdata -print-cfg -print-only='work/.*,parse' >log
		awk '/^Binary Function/ { name = $3 } /^  Exec Count +:/ && name { print name, $NF; name = "" }' log | tee counts
		grep -F '3 out of' log
		is "$(grep work counts | sort -k 2n | grep -o 'work/[12]' | xargs)" 'work/1 work/2'
		grep -B 12 -E '^  Address +: 0x'"$(nm -n guided | awk '$3 == "work" { a = $1 } END { sub(/^0+/, "", a); print a }')" log |
			grep -F 'Binary Function "work/2'
	done
	gcc -O2 -Wl,--emit-relocs "$GUIDED/guided.c" -o guided
	record ./guided 200
	run -0 --separate-stderr opexport --to=bolt -o fdata
	[[ $stderr != *emit-relocs* ]]
	$BOLT guided -o bolted -data=fdata -reorder-blocks=ext-tsp -reorder-functions=cdsort | tee log
	grep -F 'normalizing samples by instruction count' log
	objdump -t bolted | grep -E '\.text\s.* heavy$'
	objdump -t bolted | grep -E '\.bolt\.org\.text\s.* never$'
	record ./bolted 50
	run -1 opexport --to=bolt
	[[ $output == *"is BOLT's own output"* ]]
}

@test "lld and gold lay functions out in the exported order" {
	need ld.lld ld.gold
	local linker option
	for linker in lld gold; do
		gcc -O2 -g -ffunction-sections -c "$GUIDED/guided.c"
		gcc -fuse-ld=$linker guided.o -o guided
		known $linker "sample|10|$(at guided usual)" "sample|30|$(at guided heavy)" \
			"sample|20|$(at guided main)"
		run -0 --separate-stderr opexport --to=symbol-order session:$linker -o order
		[[ $stderr != *-ffunction-sections* ]]
		option=--symbol-ordering-file
		[[ $linker == lld ]] || option=--section-ordering-file
		gcc -fuse-ld=$linker guided.o -Wl,--fatal-warnings,$option=order -o ordered
		[[ $(layout guided heavy main usual) != 'heavy main usual' ]]
		[[ $(layout ordered heavy main usual light never) == *'heavy main usual'* ]]
	done
	is "$(opexport --to=symbol-order --linker=lld session:gold | xargs)" 'heavy main usual'
	run -1 opexport --to=symbol-order --linker=bfd
	run -1 opexport --to=bolt --linker=gold
}

@test "gold moves a function that was declared cold, but not the cold piece of another" {
	need ld.gold
	cat >cold.c <<-'END'
		#include <stdlib.h>
		__attribute__((cold, noinline)) int unused(int n) { return n * 7; }
		__attribute__((cold, noinline)) int rare(int n) { return n * 3; }
		__attribute__((noinline)) int split(int n) { if (n > 9) abort(); return n * 5; }
		int main(int argc, char **argv) { return split(argc) + rare(argc) + unused(argc); }
	END
	gcc -O2 -g -ffunction-sections -c cold.c
	gcc -fuse-ld=gold cold.o -o guided
	known current "sample|30|$(at guided split)" "sample|20|$(at guided rare)" "sample|10|$(at guided main)"
	opexport --to=symbol-order -o order
	gcc -fuse-ld=gold cold.o -Wl,--section-ordering-file=order -o ordered
	[[ $(layout ordered split split.cold rare unused main) == *'split rare main'* ]]
}

@test "sessions at two rates add up by time, callers come last, and filters apply" {
	gcc -O2 -g -ffunction-sections "$GUIDED/guided.c" -o guided
	local main
	main=$(at guided main)
	main=${main%+*}+$(printf '%#x' $((${main#*+} + 4)))
	known slow "sample|10|$main|$(at guided heavy)"
	known fast 'event|cpu-clock|250000|8' "sample|30|$(at guided usual)" "sample|2|$(at guided heavy)"
	is "$(opexport --to=bolt session:slow,fast | xargs)" 'no_lbr cycles: 1 heavy 0 42 1 usual/1 0 30'
	is "$(opexport --to=symbol-order session:slow,fast | xargs)" 'heavy usual main'
	is "$(opexport --to=symbol-order session:slow,fast -e heavy | xargs)" usual
	is "$(opexport --to=symbol-order session:slow,fast --focus=main | xargs)" 'heavy main'
}

@test "two builds of one path are not mixed" {
	workload three
	record ./three 4 2 1
	workload three -O1
	record ./three 4 2 1
	run -1 opexport --to=symbol-order session:previous,current
	[[ $output == *"build "*" of $PWD/three ("*"build "*" of $PWD/three ("*session:NAME* ]]
	opexport --to=symbol-order session:previous | grep -x hot_first
}

@test "waits and the heap are not taken for CPU time" {
	gcc -O2 -g "$GUIDED/guided.c" -o guided
	known current "sample|5|$(at guided heavy)" 'event|heap-live|4096|384' \
		"sample|9x900000000|$(at guided usual)" 'event|off-cpu|1|72' 'wait|4' \
		"sample|2x2000000000|$(at guided light)"
	run -0 --separate-stderr opexport --to=symbol-order
	is "$output" heavy
	[[ $stderr == *'only cpu-clock is exported'* ]]
	for event in off-cpu heap-live; do
		run -1 opexport --to=bolt --event=$event
		[[ $output == *"$event does not tell which code runs"* ]]
	done
}

@test "the system's binaries and bystanders are no rivals, and a refusal keeps the old file" {
	guided gcc -O2 -g
	cp guided shell
	known mixed "sample|500|$(at guided heavy)" "sample|1|$(at shell main)" 'sample|900|vmlinux=fault' \
		'sample|900|/usr/lib/libm.so.6=pow'
	is "$(opexport --to=symbol-order session:mixed)" heavy
	is "$(opexport --to=symbol-order session:mixed lib-image:shell)" main
	known system 'sample|900|vmlinux=fault'
	echo old >order
	run -1 opexport --to=symbol-order session:system -o order
	[[ $output == *"no samples in a program's own machine code"* ]]
	is "$(<order)" old
	run -1 opexport --to=autofdo --session-dir="$ROOT/tests/formats/1" lib-image:app
	[[ $output == *'cannot find the build of '*--image-path* ]]
	run -1 opexport --to=bolt -o /dev/full
}

# says STATUS FORMAT PATTERN
says() {
	run "-$1" --separate-stderr opexport --to="$2"
	echo "$stderr"
	# shellcheck disable=SC2053 # it is a pattern
	[[ $stderr == *$3* ]]
}

@test "the flag that a build lacks is named" {
	need clang
	guided clang -O2
	says 1 autofdo 'Build it with -g -fdebug-info-for-profiling'
	says 0 bolt 'link it with -Wl,--emit-relocs'
	says 0 symbol-order '-ffunction-sections; without -g'
	strip guided
	says 1 bolt 'no symbols*without -s'
	says 1 symbol-order 'no symbols*without -s'
	guided clang -O2 -gline-tables-only
	says 1 autofdo 'Build it with -g -fdebug-info-for-profiling'
	guided clang -O2 -g
	says 0 autofdo 'no discriminators*-fdebug-info-for-profiling'
	says 0 symbol-order 'cannot move heavy*-ffunction-sections'
	guided clang -O2 -g -fpseudo-probe-for-profiling
	says 1 autofdo 'without -fpseudo-probe-for-profiling'
	guided clang -O2 -g -fdebug-info-for-profiling -mllvm -enable-fs-discriminator
	says 1 autofdo 'without -enable-fs-discriminator'
	if [[ $(uname -m) == x86_64 ]]; then
		guided clang -O2 -g -fdebug-info-for-profiling -fbasic-block-sections=all
		says 1 autofdo 'without -fbasic-block-sections'
	fi
	guided gcc -O2 -g
	says 0 autofdo 'GCC built*clang -g -fdebug-info-for-profiling'
	says 0 symbol-order 'cannot move heavy*-ffunction-sections'
}

@test "pprof has the line on which each function begins, inlined ones too" {
	need go
	gcc -O2 -g "$GUIDED/guided.c" -o guided
	record ./guided 100
	opexport --to=pprof -o out.pb.gz
	HOME=$PWD go tool pprof -symbolize=none -raw out.pb.gz | tee raw
	for name in heavy inner; do
		grep -E " $name .*guided.c:[0-9:]+ s=$(line_of "long $name(" guided/guided.c)\b" raw
	done
}

@test "go build -pgo inlines the hot call of a stripped program" {
	runtime go
	go_setup
	export PATH=$RUNTIME/bin:$PATH GOROOT=$RUNTIME/go GO111MODULE=on
	go -C "$WORKLOADS/go/guided" build -ldflags='-s -w' -o "$PWD/guided"
	record -g ./guided
	opexport --to=pprof -o cpu.pprof
	go -C "$WORKLOADS/go/guided" build -gcflags=-m ./hot 2>plain
	go -C "$WORKLOADS/go/guided" build -gcflags=-m -pgo="$PWD/cpu.pprof" ./hot 2>with_profile
	run ! grep 'inlining call to mix' plain
	grep 'inlining call to mix' with_profile
	says 1 bolt 'is Go*--to=pprof'
}
