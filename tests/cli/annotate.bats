#!/usr/bin/env bats
# opannotate and opgprof on a program whose hot line and loops are known.
load helpers
load operf
load reports

setup() {
	operf_setup
	cp "$WORKLOADS"/{loops.c,burn.h} .
	gcc -O2 -g loops.c -o loops
	record -g ./loops
}

teardown() { operf_teardown; }

margin_sum() {
	awk '/^ *[0-9]+ +[0-9.e-]+ :/ { sum += $1 } END { print sum + 0 }'
}

@test "the source's and the instructions' margins add up to the function's samples" {
	own=$(samples symbol nest)
	is "$(opannotate -s -i nest | margin_sum)" "$own"
	is "$(opannotate -a -i nest | margin_sum)" "$own"
	is "$(opannotate -a -s -i nest | margin_sum)" "$own"
	mostly "$(opannotate -s | grep -e 'the hot line' -e 'j < inner' | margin_sum)" "$own" 90
	is "$(opannotate -a | grep -c '<nest>:')" 1
}

@test "a binary that has lines for only some of its code is not said to lack -g" {
	echo 'void spin(void) { for (volatile int i = 0; i < 100000000; i++); }' >plain.c
	echo 'void spin(void); int main(void) { spin(); for (volatile int i = 0; i < 100000000; i++); }' >main.c
	gcc -c plain.c
	gcc -g main.c plain.o -o mixed
	record ./mixed
	run -0 opannotate -s
	[[ $output == *'have no source line'*'A compiler gives no line'* ]]
}

@test "sources that moved are found through --search-dirs, and are otherwise named" {
	mkdir moved && mv loops.c moved
	run opannotate -s -i nest
	[[ $output == *loops.c*--search-dirs* ]]
	opannotate -s -i nest --base-dirs="$PWD" --search-dirs=moved -o listing
	grep -r 'the hot line' listing
}

@test "--flow finds both loops, their samples and their jumps" {
	opannotate -a -s --flow -i nest | tee listing
	is "$(grep -o 'depth [0-9]*: loop' listing | sort | xargs)" 'depth 1: loop depth 2: loop'
	mostly "$(sed -n 's/.*depth 2: loop.*total: *\([0-9]*\).*/\1/p' listing)" "$(samples symbol nest)" 90
	grep -E ':[ |]*/-*> ' listing
	grep -E ':[ |]*\\-+ .*\<jne\>' listing
	is "$(margin_sum <listing)" "$(samples symbol nest)"
}

@test "--pipeline names the dependency that limits the hottest loop" {
	need llvm-mca llvm-mc
	[[ $(uname -m) == x86_64 ]] || skip "the CPU that it names is an x86"
	opannotate -a --pipeline --pipeline-cpu=skylake -i nest | tee listing
	grep 'Hottest loop: nest' listing
	grep 'Block RThroughput' listing
	grep 'Resource pressure per iteration' listing
	grep 'imul.*REGISTER dependency' listing
	opannotate -a --pipeline | grep 'Block RThroughput'
	mkdir bare && ln -s "$(command -v sh)" bare
	run -1 env PATH="$PWD/bare" "$BIN/opannotate" -a --pipeline
	[[ $output == *"Install Debian's package llvm"* ]]
}

# llvm_takes_host_for NAME
llvm_takes_host_for() {
	mkdir -p mock
	cat >mock/llvm-mca <<-END
		#!/bin/sh
		[ "\$1" = --version ] && exec echo '  Host CPU: $1'
		exec $(command -v llvm-mca) "\$@"
	END
	chmod +x mock/llvm-mca
}

@test "--pipeline names the model that it used, and says when that only stands in" {
	need llvm-mca llvm-mc
	[[ $(uname -m) == x86_64 ]] || skip "the CPUs that it names are x86's"
	llvm_takes_host_for '(unknown)'
	PATH=$PWD/mock:$PATH opannotate --pipeline >listing 2>notes
	grep 'model of the CPU haswell' listing
	grep HWPort0 listing
	grep "does not know this machine's CPU.*haswell.*--pipeline-cpu" notes
	llvm_takes_host_for znver2
	PATH=$PWD/mock:$PATH opannotate --pipeline >listing 2>notes
	grep 'model of the CPU znver2' listing
	grep Zn2ALU0 listing
	is "$(grep -c 'stands in' notes)" 0
	run -1 opannotate --pipeline --pipeline-cpu=abacus
	[[ $output == *'does not know the CPU abacus'* && $output != *RThroughput* ]]
}

@test "gprof reads opgprof's file: the function's samples and its caller" {
	opgprof loops
	gprof -b loops gmon.out | tee listing
	about "$(awk '$NF == "nest" { print $3; exit }' listing)" "$(samples symbol nest)" 2
	grep -B 1 '^\[.* nest \[' listing | grep -w main
}

@test "a function's last byte is not charged to the next in gmon.out" {
	[[ $(uname -m) == x86_64 ]] || skip "the code is for x86"
	gcc -nostdlib -static-pie -e first -x assembler - -o odd <<-'END'
		.globl first, second
		.type first, %function; .type second, %function
		first: nop; nop; ret; .size first, 3
		second: nop; nop; ret; .size second, 3
	END
	rm -r oprofile_data
	session current <<<"event|cpu-clock|1000000|8
thread|1|1|odd|$PWD/odd
sample|50|$PWD/odd+$(printf %#x $((0x$(nm odd | awk '$3 == "first" { print $1 }') + 2)))"
	opgprof odd
	is "$(gprof -bp odd gmon.out | awk '$1 == "100.00" { print $NF }')" first
}

@test "a call of a function whose name begins with longjmp does not end its loop" {
	gcc -O1 -g -x c - -o counter <<-'END'
		volatile long count;
		__attribute__((noipa)) void longjmp_count(void) { count++; }
		int main(void) { while (count < 50000000) longjmp_count(); }
	END
	record ./counter
	opannotate --assembly --flow -i main | grep 'loop 1'
}

@test "opgprof does not pass a library's samples off as those of the program that was named" {
	gcc -O2 -shared -fPIC "$WORKLOADS/named.c" -DNAME=work -Dmain=run -o libwork.so
	echo 'int run(void); int main(void) { return run(); }' | gcc -O2 -x c - -x none "$PWD/libwork.so" -o thin
	operf -d thin_data ./thin
	run -1 opgprof --session-dir=thin_data --where=symbol=work ./thin
	[[ $output == *'no samples are in the code of'*'/thin itself'* ]]
	opgprof --session-dir=thin_data ./thin lib-image:./libwork.so
	gprof -bp libwork.so gmon.out | grep -w work
}

@test "after a rebuild opgprof names the copy that gprof needs, and refuses two builds" {
	operf -d twice ./loops
	run -0 opgprof --session-dir=twice
	[[ $output != *'another build'* ]]
	gcc -O0 -g loops.c -o loops
	run -0 opgprof --session-dir=twice
	[[ $output =~ 'is another build; give gprof '([^[:space:]]+) ]]
	gprof -bp "${BASH_REMATCH[1]}" gmon.out | grep -w nest
	operf -d twice --append --duration=0.2 ./loops
	run -1 opgprof --session-dir=twice
	[[ $output == *'several builds'* ]]
}

@test "a hard link to a source in --output-dir is replaced, and the source stays" {
	mkdir -p "out$PWD"
	ln loops.c "out$PWD"
	opannotate --source --include-file=loops.c --output-dir=out
	cmp loops.c "$WORKLOADS/loops.c"
	grep 'Total samples for file' "out$PWD/loops.c"
}

@test "a relative source that is not found is not replaced by its listing" {
	mkdir build
	gcc -O2 -g -ffile-prefix-map="$PWD=." loops.c -o mapped
	operf -d build/oprofile_data --duration=0.2 ./mapped
	cd build
	run -1 opannotate --source --include-file=loops.c --output-dir=..
	[[ $output == *'may be the missing source'* ]]
	cmp ../loops.c "$WORKLOADS/loops.c"
	opannotate --source --include-file=loops.c --output-dir=out
	opannotate --source --include-file=loops.c --output-dir=out
}

@test "a function that begins with inlined code is placed on its own first line" {
	cat >total.cc <<-'END'
		#include <vector>
		__attribute__((noinline)) long total(const std::vector<long> &v) {
			long sum = 0;
			for (long x : v) sum += x * sum + 1;
			return sum;
		}
		int main() { std::vector<long> v(9999, 1); for (int i = 0; i < 20000; i++) v[0] = total(v); return v[0] == 7; }
	END
	for compiler in g++ clang++; do
		$compiler -O2 -g total.cc -o total
		record -g ./total
		opreport -l -g | grep 'total.cc:2 .*total('
		opannotate --source --include-file=total.cc | grep 'noinline.*/\* total(.* total:'
	done
}

@test "one relative path in two units of a binary is noted" {
	for project in one two; do
		mkdir $project
		printf '%s\n' '#include "../burn.h"' "void $project(void) { BURN(100000); }" >$project/util.c
		(cd $project && gcc -O2 -g -ffile-prefix-map="$PWD=." -c util.c)
	done
	gcc one/util.o two/util.o -x c - -o both <<<'void one(void), two(void); int main(void) { one(); two(); }'
	record ./both
	run -0 opannotate --source --search-dirs=one
	[[ $output == *'several units from a source'*util.c* ]]
}

@test "one relative path in two binaries is noted" {
	for project in one two; do
		mkdir $project
		cp "$WORKLOADS"/{named.c,burn.h} $project
		(cd $project && gcc -O2 -g -ffile-prefix-map="$PWD=." -DNAME=$project named.c -o $project)
	done
	operf -d both sh -c 'one/one; two/two'
	run -0 opannotate --session-dir=both --source --search-dirs=one
	[[ $output == *'both have a source'*named.c* ]]
	run -0 opannotate --session-dir=both --source --search-dirs=one lib-image:one
	[[ $output != *'both have a source'* && $output != *'several units'* ]]
}

@test "an --output-dir that is empty or the root writes nothing where a missing source was" {
	rm loops.c
	for dir in '' /; do
		run -1 opannotate --source --include-file=loops.c --output-dir "$dir"
		[[ $output == *--output-dir* && ! -e loops.c ]]
	done
}

@test "objdump's flags may be a word of their own, though opannotate has the same" {
	opannotate -a --objdump-params=--source >joined
	opannotate -a --objdump-params --source | grep -v 'Command line' >apart
	grep -v 'Command line' joined | cmp - apart
}

@test "code that no symbol covers is not said to lack its binary" {
	gcc -O2 -s -fno-asynchronous-unwind-tables loops.c -o nameless
	record ./nameless
	run -0 opannotate -a
	[[ $output == *'have no known function around them, all in '*'/nameless. Install its debug file'* ]]
	[[ $output != *'/nameless. That takes the binary'* ]]
}

@test "a build folder that ends in a slash adds none to paths, and a file that has no samples is noted" {
	gcc -O2 -gdwarf-4 -fdebug-prefix-map="$PWD=$PWD/" loops.c -o loops
	record ./loops
	(($(total --where "file=$PWD/loops.c") > 0))
	run -0 opannotate -s --include-file="$PWD/loops.c"
	[[ $output == *'the hot line'* && $output != *'no source file of'* ]]
	opannotate -s --include-file=other.c 2>&1 | grep 'no source file of the chosen samples'
}
