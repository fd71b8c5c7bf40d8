#!/usr/bin/env bats
# Names for code that is not simply mapped from a whole, ordinary ELF file.
load helpers
load operf

setup() { operf_setup; }
teardown() { operf_teardown; }

# attach_to COMMAND...: a short profile of the workload "moved", once it has moved its code.
attach_to() {
	rm -f moved.ready
	start "$@"
	local pid=$!
	await test -e moved.ready
	start_operf --pid=$pid -g
	await has_samples 200
	stop_operf
	kill $pid
}

@test "code that was moved before attaching keeps its names and callers" {
	workload moved -D_GNU_SOURCE
	gcc -O2 -D_GNU_SOURCE -Wl,-z,noseparate-code -no-pie "$WORKLOADS/moved.c" -o first-segment
	gcc -O2 -D_GNU_SOURCE -shared -fPIC "$WORKLOADS/moved.c" -o libmoved.so
	gcc -L. -lmoved -Wl,-rpath,"$PWD" -o with-library
	for command in './moved anon' 'ALL=1 ./moved memfd' 'ALL=1 ./first-segment anon' \
		'ALL=1 ./with-library anon'; do
		# shellcheck disable=SC2086 # several words
		attach_to env $command
		mostly "$(stacks '^_start;.*;main;hot$')" "$(total)" 80
		program=${command% *}
		mostly "$(samples application "$PWD/${program#*./}")" "$(total)" 99
	done
}

@test "other code in the place of a binary's does not get its names" {
	workload moved -D_GNU_SOURCE
	attach_to ./moved foreign
	[ "$(samples symbol hot)" = 0 ]
}

# offset_of LIBRARY FUNCTION
offset_of() {
	objdump -dF "$1" | sed -n "s/.*<$2> (File Offset: \(0x[0-9a-f]*\)):/\1/p"
}

@test "libraries that are mapped from inside an archive, or from the end of a program" {
	workload unpacked
	for name in alpha omega; do
		gcc -O2 -g -shared -fPIC -DNAME=$name "$WORKLOADS/named.c" -o $name.so
	done
	echo 'not an ELF file' >archive
	cp unpacked launcher
	for outer in archive launcher; do
		dd if=alpha.so of=$outer bs=64K seek=2 conv=notrunc status=none
		dd if=omega.so of=$outer bs=64K seek=4 conv=notrunc status=none
		for keep in 1G no; do
			rm -rf oprofile_data
			record -g --keep-binaries=$keep ./unpacked $outer 0x20000 \
				"$(offset_of alpha.so alpha)" 0x40000 "$(offset_of omega.so omega)"
			split_is alpha 50 omega 50
			mostly "$(stacks ';main;omega;inner$')" "$(samples image "$PWD/$outer!0x40000")" 95
		done
		oparchive -o tree
		rm $outer
		took "$(samples symbol alpha archive:tree)" 100
	done
}

# drop_section_headers FILE: of 64 bits.
drop_section_headers() {
	dd if=/dev/zero of="$1" bs=1 seek=40 count=8 conv=notrunc status=none
	dd if=/dev/zero of="$1" bs=1 seek=60 count=4 conv=notrunc status=none
}

@test "with no section headers, names come from the dynamic symbols and the unwind table" {
	for style in gnu sysv; do
		workload named -DNAME=alpha -rdynamic -s -Wl,--hash-style=$style
		drop_section_headers named
		record -g ./named
		took "$(stacks '^_start;.*;main;alpha$')" 100
	done
	[[ $(opannotate -a -i alpha) == *ret* ]]
	workload named -DNAME=alpha
	address=$(nm named | sed -n 's/^0*\(.*\) T alpha$/\1/p')
	drop_section_headers named
	record ./named
	took "$(samples symbol "0x$address@named")" 100
}

@test "a .dwp package is found beside the binary and goes into archives" {
	need llvm-dwp
	gcc -O2 -g -gsplit-dwarf -DNAME=alpha -c "$WORKLOADS/named.c"
	gcc named.o -o named
	llvm-dwp -e named -o named.dwp
	rm named.dwo
	record -g ./named
	took "$(stacks ';main;alpha;inner$')" 100
	oparchive -o tree
	oparchive --pack=pack
	rm -r named named.dwp oprofile_data
	[[ $(opexport --to=folded archive:tree) == *';alpha;inner '* ]]
	opimport pack
	took "$(stacks ';main;alpha;inner$')" 100
}

@test "sources are found after -ffile-prefix-map in an out-of-tree build" {
	mkdir -p top/src top/build
	cp "$WORKLOADS"/{named.c,burn.h} top/src
	for flags in "-ffile-prefix-map=$PWD/top=." "-gdwarf-4 -fdebug-prefix-map=$PWD/top/="; do
		# shellcheck disable=SC2086 # several words
		env -C top/build gcc -O2 -g $flags -DNAME=alpha "$PWD/top/src/named.c" -o named
		record top/build/named
		[[ $(opannotate --source --search-dirs=top) == *'volatile long i'* ]]
		[[ $(cd top && opannotate --source --session-dir=../oprofile_data) == *'volatile long i'* ]]
	done
	oparchive --pack=pack --sources --search-dirs=top
	rm -r top
	opimport pack
	[[ $(opannotate --source) == *'volatile long i'* ]]
}

@test "reports and archives of more images than may be open" {
	workload libraries
	echo 'static void fn(void) { for (volatile long i = 0; i < 3000000; i++); }
		void run(void) { fn(); }' | gcc -g -shared -fPIC -xc - -o library.so
	record ./libraries library.so 60
	ulimit -n 32
	[ "$(opreport --by=image,symbol,line --format=csv | grep ',fn,.*<stdin>' | cut -d , -f 1 | sort -u | wc -l)" = 60 ]
	oparchive --pack=pack
	[ "$(tar tf pack | grep -c '^binaries/[0-9a-f]')" = "$(find oprofile_data/binaries -type f ! -name ".*" | wc -l)" ]
}

@test "inlined lambdas and methods of internal linkage are told apart by their scopes" {
	cat >scopes.cc <<-'EOF'
		#define INLINE __attribute__((always_inline))
		#define SPIN for (long i = 0; i < 50000000; i++) sink += i
		volatile long sink;
		namespace {
		struct Parser { INLINE void run() { SPIN; } };
		struct Writer { void run(); };
		inline INLINE void Writer::run() { SPIN; }
		}
		struct App { void go(); };
		__attribute__((noinline)) void App::go() {
			{ auto first = []() INLINE { SPIN; }; first(); }
			auto second = []() INLINE { []() INLINE { SPIN; }(); };
			second();
		}
		int main() { Parser().run(); Writer().run(); App().go(); }
	EOF
	g++ -O2 -g scopes.cc -o scopes
	operf -g ./scopes
	opreport --total --format=json |
		jq -r '.rows[] | select(.inlined and (.image | endswith("scopes"))) | .symbol' | sort >rows
	sort <<-'EOF' | diff - rows
		(anonymous namespace)::Parser::run
		(anonymous namespace)::Writer::run
		App::go::{lambda#1}::operator()
		App::go::{lambda#2}::operator()
		App::go::{lambda#2}::operator()::{lambda#1}::operator()
	EOF
	[ "$(opreport --total --focus=run | grep -c '::run$')" = 2 ]
}

# is_one_row TEXT VIEW: of the last two recordings' comparison, with samples on both sides.
is_one_row() {
	opreport "$2" --format=json '{' session:previous '}' '{' session:current '}' | tee out |
		jq -e --arg text "$1" '[.rows[] | select(.symbol | contains($text))] |
			length == 1 and .[0].samples > 0 and .[0].baseline_samples > 0'
}

@test "a static function is one row of a comparison, whether g++ has inlined it or not" {
	cat >both.cc <<-'EOF'
		volatile long sink;
		namespace app { static inline __attribute__((HOW)) void work(long n) { while (n--) sink += n; } }
		int main(int argc, char **) { app::work(argc * 100000000L); }
	EOF
	for how in always_inline noinline; do
		g++ -O2 -g -DHOW=$how both.cc -o both
		operf -g --save=$how ./both
	done
	for filter in --threshold=0 '--focus=app::work(long)' --include-symbols=app::work; do
		opreport --total --format=json "$filter" '{' session:always_inline '}' '{' session:noinline '}' >out
		jq -e '[.rows[] | select(.symbol | startswith("app::work"))] |
			length == 1 and .[0].samples > 0 and .[0].baseline_samples > 0' out
	done
}

@test "static inline functions on the same line of two files stay apart" {
	for file in one two; do
		cat >$file.c <<-EOF
			extern volatile long sink;
			static inline __attribute__((always_inline)) void step(void) { for (long i = 0; i < 50000000; i++) sink += i + '${file:0:1}'; }
			void $file(void) { step(); }
		EOF
	done
	echo 'volatile long sink; void one(void), two(void); int main(void) { one(); two(); }' >main.c
	need clang
	for build in gcc 'gcc -flto' 'gcc -gsplit-dwarf' clang 'clang -gsplit-dwarf' 'clang -gdwarf-4 -gsplit-dwarf'; do
		echo "built by $build"
		$build -O2 -g main.c one.c two.c -o twins
		operf -g ./twins
		opreport --total >out
		grep -F 'step (one.c)' out
		grep -F 'step (two.c)' out
	done
}

@test "inlined functions of one name in one file go by their lines, and still match after those move" {
	cat >nested.c <<-'EOF'
		volatile long sink;
		void one(void) { inline __attribute__((always_inline)) void help(void) { for (long i = 0; i < 50000000; i++) sink += i; } help(); }
		void two(void) { inline __attribute__((always_inline)) void help(void) { for (long i = 0; i < 50000000; i++) sink -= i; } help(); }
		int main(void) { one(); two(); }
	EOF
	gcc -O1 -g nested.c -o nested
	operf -g ./nested
	opreport --total >out
	grep -F 'help (nested.c:2)' out
	grep -F 'help (nested.c:3)' out
	sed -i '1s/$/\n\n/' nested.c
	gcc -O1 -g nested.c -o nested
	operf -g ./nested
	is_one_row help --total
}

@test "a template is one row of a comparison once it is inlined, and so is a function once it has clones" {
	cat >both.cc <<-'EOF'
		volatile long sink;
		template <class T> static inline __attribute__((HOW)) void work(T n) { while (n--) sink += n; }
		int main(int argc, char **) { work(argc * 100000000); }
	EOF
	for how in always_inline noinline; do
		g++ -O2 -g -DHOW=$how both.cc -o both
		operf -g ./both
	done
	is_one_row 'work<int>' --total
	[[ $(uname -m) == x86_64 ]] || skip "its clones are x86-64's"
	echo 'volatile long sink; __attribute__((HOW)) void work(long n) { while (n--) sink += n; }
		int main(int argc, char **argv) { work(argc * 100000000L); }' >clones.c
	for how in noipa 'target_clones("avx2","default")'; do
		gcc -O1 -g -DHOW="$how" clones.c -o clones
		operf ./clones
	done
	is_one_row work --by=symbol
	opgprof ./clones 2>&1 | grep 'gprof may charge'
	objcopy --redefine-sym=work.avx2=work.lto_priv.0 --redefine-sym=work.default=work.lto_priv.1 \
		--strip-symbol=clones.c clones private
	operf ./private
	opgprof ./private 2>&1 | grep 'gprof may charge'
}

@test "a header is one file by any path to it, and two headers of one name are two" {
	local part
	mkdir inc one two
	echo 'static void shared(void) { for (long i = 0; i < 50000000; i++) sink += i; }' >inc/shared.h
	for part in one two; do
		echo "static inline void own(void) { for (long i = 0; i < 50000000; i++) sink += '${part:0:1}'; }" >$part/own.h
		printf '%s\n' 'extern volatile long sink;' '#include "shared.h"' '#include "own.h"' \
			"void $part(void) { shared(); own(); }" >$part/$part.c
		(cd $part && gcc -O2 -g -I../inc -c $part.c)
	done
	echo 'volatile long sink; void one(void), two(void); int main(void) { one(); two(); }' >main.c
	gcc -g main.c one/one.o two/two.o -o parts
	operf -g ./parts
	opreport --total | tee out
	[ "$(grep -c ' shared' out)" = 1 ]
	grep -F 'own (one/own.h)' out
	grep -F 'own (two/own.h)' out
	[ "$(opreport --by=file | grep -c shared.h)" = 1 ]
}

@test "g++'s split units are read beside their units of types" {
	echo 'struct Box { long n; }; volatile long sink;
		static inline void fill(Box box) { while (box.n--) sink += box.n; }
		int main(int argc, char **) { fill(Box{ argc * 50000000L }); }' >typed.cc
	g++ -O2 -g -gsplit-dwarf -fdebug-types-section typed.cc -o typed
	operf -g ./typed
	opreport --total | grep fill
}
