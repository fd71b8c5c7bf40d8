# operf --heap: known programs give their known answers.
load helpers
load operf

MB=$((1 << 20))
INTERVAL=$((512 << 10))

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	workload heap
	g++ -O2 -g "$WORKLOADS/heap_new.cc" -o heap_new
}

setup() {
	operf_setup
	cp "$BATS_FILE_TMPDIR"/heap{,_new} .
}

teardown() {
	operf_teardown
}

# value FIELD EVENT SYMBOL [OPREPORT_ARG...]: the sum of FIELD over the rows of SYMBOL.
value() {
	opreport --format=json --by=symbol "event:heap-$2" "${@:4}" |
		jq --arg field "$1" --arg symbol "$3" \
			'[.rows[] | select(.symbol == $symbol) | .[$field]] | add // 0'
}

# total EVENT [OPREPORT_ARG...]
total() {
	opreport --format=json "${@:2}" |
		jq --arg name "heap-$1" '.profile.events[] | select(.name == $name) | .weight'
}

# near NUMBER EXPECTED SLACK
near() {
	echo "$1, expected $2 +/- $3"
	(($1 >= $2 - $3 && $1 <= $2 + $3))
}

# exactly EVENT SYMBOL MEGABYTES [OPREPORT_ARG...]
exactly() {
	near "$(value bytes "$1" "$2" "${@:4}")" $(($3 * MB)) 0
}

has_live() {
	exactly live "$@" >/dev/null 2>&1
}

# A stretch of small blocks is wrong by less than an interval at each end.
check_known() {
	exactly allocated leak_large 40
	exactly live leak_large 40
	exactly peak leak_large 40
	[[ $(value blocks live leak_large) == 10 ]]
	exactly allocated spike 100
	exactly live spike 0
	exactly peak spike 100
	exactly live leak_after_peak 2
	exactly peak leak_after_peak 0
	near "$(value bytes live leak_small)" 20000000 $((2 * INTERVAL))
	near "$(value blocks live leak_small)" 200000 $((2 * INTERVAL / 100 + 50))
	near "$(value bytes allocated churn)" 256000000 $((2 * INTERVAL))
	near "$(value blocks allocated churn)" 1000000 $((2 * INTERVAL / 256))
	exactly live churn 0
	near "$(total live)" $((42 * MB + 20000000)) $((3 * INTERVAL))
}

check_new() {
	exactly allocated by_new 6
	exactly live by_new 6
	exactly allocated by_delete 5
	exactly live by_delete 0
	near "$(value bytes live by_small_new)" 40000000 $((2 * INTERVAL))
}

# allocator NAME: checks malloc and new over the library NAME.
allocator() {
	local library
	library=$(gcc -print-file-name="$1")
	[[ -f $library ]] || skip "$1 is not installed"
	LD_PRELOAD=$library operf --heap ./heap known
	check_known
	g++ -O2 -g "$WORKLOADS/heap_new.cc" -o linked "$library"
	[[ $(operf --heap ./linked) == bad_alloc ]]
	check_new
}

# Runs `heap serve $1` under operf, whose number is $OPERF, until descriptor 5 is closed.
serve() {
	mkfifo input
	start sh -c 'exec "$@" <input >served 2>messages' sh operf --heap ./heap serve "$1"
	OPERF=$!
	exec 5>input
	await has_live steady 8
}

@test "bytes and blocks are known as allocated, live and at the peak, with whole stacks" {
	operf --heap ./heap known
	check_known
	opreport --format=json | jq -e '.profile.events | map([.name, .unit, .losses]) ==
		(["heap-allocated", "heap-live", "heap-peak"] | map([., "bytes", {}]))'
	opexport --to=folded event:heap-live | grep -x "_start;.*;main;known;leak_large $((40 * MB))"
	line=$(grep -n 'malloc(4 \* MB)' "$WORKLOADS/heap.c" | cut -d: -f1)
	opreport --by=line event:heap-live | grep -E "^ *$((40 * MB)) +10 .* heap.c:$line$"
}

@test "sizes that repeat with the interval get their true shares" {
	operf --heap ./heap periodic
	# Five sigma of 3,906 draws at one in four.
	near "$(value bytes allocated narrow)" 512000000 $((135 * INTERVAL))
	near "$(total allocated)" 2048000000 $((2 * INTERVAL))
}

@test "an interval of one byte makes every block exact" {
	operf --heap --heap-interval=1 ./heap loop 20480
	[[ $(value bytes allocated loop) == $((20480 * 268)) && $(value blocks allocated loop) == 20480 ]]
	[[ $(value bytes live loop) == $((1024 * 268)) && $(value blocks live loop) == 1024 ]]
}

@test "malloc's family and anonymous mappings are each counted once" {
	operf --heap ./heap family
	exactly live by_calloc 1
	exactly allocated by_realloc 3
	exactly live by_realloc 2
	exactly live by_aligned 4
	exactly allocated by_mmap 8
	exactly live by_mmap 5
	exactly allocated by_mremap 7
	exactly live by_mremap 6
	exactly allocated by_dontunmap 8
	exactly live by_dontunmap 7
	exactly live by_reallocarray 3
}

@test "thousands of mappings are cut up in any order" {
	operf --heap ./heap mappings
	exactly allocated many_mappings 128
	exactly live many_mappings 36
}

@test "C++'s new is counted at its caller, and still throws" {
	[[ $(operf --heap ./heap_new) == bad_alloc ]]
	check_new
}

@test "over jemalloc" {
	allocator libjemalloc.so.2
}

@test "over tcmalloc" {
	allocator libtcmalloc_minimal.so.4
}

@test "over mimalloc, which has its own reallocarray" {
	library=$(gcc -print-file-name=libmimalloc.so)
	[[ -f $library ]] || skip "mimalloc is not installed"
	LD_PRELOAD=$library operf --heap ./heap known
	check_known
	LD_PRELOAD=$library operf --heap ./heap family
	exactly live by_reallocarray 3
}

@test "an operator new that calls the allocator by another name is counted" {
	[[ -f /usr/include/mimalloc-new-delete.h ]] || skip "mimalloc is not installed"
	echo '#include <mimalloc-new-delete.h>' | g++ -O2 -shared -fPIC -x c++ - -o libforward.so -lmimalloc
	echo 'char *volatile kept; int main() { kept = new char[9 << 20]; delete[] kept; kept = new char[5 << 20]; }' >user.cc
	g++ -O2 user.cc -Wl,--no-as-needed "$PWD/libforward.so" -lmimalloc -o user
	operf --heap ./user
	exactly allocated main 14
	exactly live main 5
}

@test "a library's pooling operator new counts as the blocks that it takes" {
	cat >pool.cc <<-'END'
		#include <cstdlib>
		static char *next, *end;
		void *operator new(size_t size) {
			if (next == end) end = (next = (char *)malloc(1 << 20)) + (1 << 20);
			return (next += size) - size;
		}
		void operator delete(void *, size_t) noexcept {}
	END
	cat >user.cc <<-'END'
		struct Item { char bytes[1024]; } *volatile item;
		int main() { for (int i = 0; i < 20 << 10; i++) { item = new Item; delete item; } }
	END
	g++ -O2 -shared -fPIC pool.cc -o libpool.so
	g++ -O2 user.cc "$PWD/libpool.so" -o user
	for allocator in '' "$(gcc -print-file-name=libjemalloc.so.2)"; do
		[[ ! $allocator || -f $allocator ]] || skip "jemalloc is not installed"
		LD_PRELOAD="$PWD/libpool.so $allocator" operf --heap ./user
		exactly allocated main 20
		exactly live main 20
	done
}

@test "new is counted at its caller with a static libstdc++ too" {
	g++ -O2 -static-libstdc++ "$WORKLOADS/heap_new.cc" -o linked
	operf --heap ./linked
	check_new
}

@test "forked children draw their samples apart" {
	operf --heap ./heap prefork
	# Five sigma of 500 draws at one in five.
	near "$(value bytes live in_request)" 50000000 $((44 * INTERVAL))
}

@test "over TBB's proxy, whose mappings come from a second library" {
	allocator libtbbmalloc_proxy.so.2
}

@test "an aligned new that TBB's proxy leaves to libstdc++ does not hide the others" {
	local proxy
	proxy=$(gcc -print-file-name=libtbbmalloc_proxy.so.2)
	[[ -e $proxy ]] || skip "TBB's proxy is not installed"
	cat >aligned.cc <<-'END'
		#include <new>
		void *volatile kept;
		extern "C" __attribute__((noinline)) void leak() { for (int i = 0; i < 100000; i++) kept = new char[1000]; }
		int main() { kept = operator new(4, std::align_val_t(64)); leak(); }
	END
	g++ -O2 -g aligned.cc -o aligned
	LD_PRELOAD=$proxy operf --heap ./aligned
	near "$(value bytes live leak)" 100000000 $((2 * INTERVAL))
}

@test "a destructor that ends in munmap() frees its mapping" {
	cat >destructor.c <<-'END'
		#include <pthread.h>
		#include <sys/mman.h>
		static pthread_key_t key;
		static void drop(void *mapping) { munmap(mapping, 16 << 20); }
		static void *work(void *unused) {
			pthread_setspecific(key, mmap(0, 16 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
			return unused;
		}
		int main(void) {
			pthread_t thread;
			pthread_key_create(&key, drop);
			pthread_create(&thread, 0, work, 0);
			return pthread_join(thread, 0);
		}
	END
	gcc -O2 -g destructor.c -o destructor
	operf --heap ./destructor
	exactly allocated work 16
	(($(total live) < 2 * INTERVAL))
}

@test "Rust's default allocator" {
	need rustc
	cat >keep.rs <<-'END'
		#[inline(never)]
		#[no_mangle]
		fn keep() { std::hint::black_box(Vec::<u8>::with_capacity(7 << 20).leak()); }
		fn main() { keep(); drop(std::hint::black_box(vec![1u8; 9 << 20])); }
	END
	rustc -g keep.rs || skip "rustc is older than 1.66, or has no toolchain"
	operf --heap ./keep
	near "$(total live --focus=keep)" $((7 * MB)) 0
	near "$(total peak)" $((16 * MB)) $((2 * INTERVAL))
}

@test "Rust's HashMap is not the program's own code" {
	need rustc
	echo 'fn main() { let mut h = std::collections::HashMap::new();
		for i in 0..1000000u64 { h.insert(i, i); } }' >table.rs
	rustc -O -g table.rs || skip "rustc has no toolchain"
	operf --heap ./table
	[[ $(opreport --by=own-line --format=csv event:heap-peak | sed -n 2p) == *table.rs* ]]
}

@test "threads, fork and exec lose nothing, and count nothing twice" {
	operf --heap ./heap tasks
	exactly allocated in_thread $((4 * 2003))
	exactly live in_thread 4
	exactly live in_parent 3
	exactly live in_child 5
	exactly live leak_large 40
	# The child's 5 MB went at its exec, before the 40 came.
	exactly peak in_child 0
	exactly peak leak_large 40
	opreport --format=json --by=tid --focus=in_thread event:heap-live |
		jq -e --argjson mb "$MB" '[.rows[].bytes] == [$mb, $mb, $mb, $mb]'
	opreport --format=json --by=cut | jq -e 'all(.rows[]; .cut == "none")'
}

@test "a fiber's stack is copied up to its end and no further" {
	operf --heap ./heap fiber
	exactly live leak_large 40
}

@test "the Python line behind a numpy array" {
	/usr/bin/python3 -c 'import numpy' || skip "numpy is not installed"
	cat >arrays.py <<-'END'
		import numpy
		def small():
		    return numpy.empty(1 << 20)
		def large():
		    return numpy.zeros(3 << 20)
		def both():
		    small()
		    large()
		for _ in range(20):
		    both()
	END
	operf --heap /usr/bin/python3 arrays.py
	near "$(total allocated --focus=both)" $((640 * MB)) $((3 * MB))
	opreport --format=json --by=own-line event:heap-allocated | jq -e --argjson mb "$MB" '
		[.rows[:2][] | [(.["own-line"] | sub(".*/"; "")), (.bytes / $mb / 8 | floor)]] ==
			[["arrays.py:5", 60], ["arrays.py:3", 20]]'
}

@test "the live size is known over time" {
	operf --heap ./heap stairs
	opreport --format=json --by=time event:heap-live |
		jq -e --argjson mb "$MB" '[.rows[].bytes / $mb | floor] as $sizes |
			($sizes | max) == 103 and ($sizes | length) >= 12 and $sizes[-1] == 2 and
			($sizes | index(3)) < ($sizes | index(103))'
}

@test "a process that calls exec has one level in a tick" {
	operf --heap ./heap relay 8
	exactly allocated relay 400
	opreport --format=json --by=time event:heap-live |
		jq -e --argjson mb "$MB" '[.rows[].bytes / $mb | floor] | max == 50'
	run -0 opreport --by=time,pid event:heap-live
	[[ $output != *'first thread'* ]]
	opreport --by=time,thread event:heap-live 2>&1 | grep "under each one's first thread"
}

@test "merged recordings that ran side by side say that their peaks are summed" {
	operf -d outer --heap sh -c 'env -u LD_PRELOAD operf -d inner --heap ./heap known; ./heap known'
	run -0 opreport --session-dir=outer event:heap-peak
	[[ $output != *'own peak'* ]]
	opimport {outer,inner}/samples/current
	opreport event:heap-peak 2>&1 | grep "each recording's own peak"
}

@test "two dumps of a running program show what grows" {
	serve 0
	echo >&5
	await has_live grow 16
	oparchive -o first
	printf '\n\n' >&5
	await has_live grow 48
	oparchive -o second
	exec 5>&-
	wait "$OPERF"
	opreport --format=json --by=symbol event:heap-live '{' archive:first '}' '{' archive:second '}' |
		jq -e --argjson mb "$MB" '(.rows[0] | [.symbol, .baseline_bytes / $mb, .bytes / $mb,
			.blocks, .significant]) == ["grow", 16, 48, 3, true] and
			(.rows[] | select(.symbol == "steady") | .significant | not)'
	run -2 opreport -l --fail-on-regression=5 event:heap-live '{' archive:first '}' '{' archive:second '}'
	[[ $output == *"regression: grow"* ]]
}

@test "the program goes on after the recording has ended" {
	mkfifo input
	start sh -c 'exec "$@" <input >served 2>messages' sh \
		operf --heap --duration=0.1 ./heap serve 5000
	exec 5>input
	await grep -q 'Profiling done' messages
	echo >&5
	exec 5>&-
	wait $!
	grep served served
	run ! grep -w grow <(opreport -l)
}

@test "the program goes on if the collector is killed" {
	serve 5000
	kill -KILL "$OPERF"
	wait "$OPERF" || true
	echo >&5
	exec 5>&-
	await grep -q served served
	exactly live steady 8
}

@test "the program goes on if the collector is stopped, and the loss is told" {
	serve 5000
	kill -STOP "$OPERF"
	echo >&5
	exec 5>&-
	await grep -q served served
	kill -CONT "$OPERF"
	wait "$OPERF"
	grep 'missed allocations or frees' messages
	opreport --format=json | jq -e '.profile.events[0].losses.backlog > 4000'
}

@test "errno, descriptors, failures and lookups are as without it" {
	./heap manners >alone
	operf --heap ./heap manners >profiled
	cmp alone profiled
	run -7 operf --heap bash -c 'exit 7'
}

@test "a plug-in keeps its own operator new" {
	g++ -O2 -shared -fPIC -DPLUGIN "$WORKLOADS/heap_new.cc" -o plugin.so
	cat >host.c <<-'END'
		#include <dlfcn.h>
		int main(void) { ((void (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "by_new"))(); }
	END
	gcc host.c -o host -ldl
	./host >alone
	grep "own new" alone
	operf --heap ./host >profiled
	cmp alone profiled
	exactly live by_new 6
}

@test "programs with AddressSanitizer or musl still run" {
	need musl-gcc
	echo '#include <stdlib.h>
		int main(void) { void *volatile block = malloc(3 << 20); free(block); return 5; }' >small.c
	gcc -fsanitize=address small.c -o sanitized
	musl-gcc small.c -o with_musl
	run -5 operf --heap ./sanitized
	run -5 operf --heap ./with_musl
	exactly allocated main 3
}

@test "a program that scribbles on the shared memory does not bring operf down" {
	mkfifo input
	start sh -c 'exec "$@" <input' sh operf --heap sh -c './heap once; read -r _; ./heap scribble'
	exec 5>input
	await has_live leak_large 40
	exec 5>&-
	wait $!
	exactly live leak_large 40
}

@test "where it cannot work it says why" {
	run -1 operf --heap --pid $$
	[[ $output == *"--heap cannot go with --pid"*"preloaded"* ]]
	run -1 operf --heap --cpu-list=0 ./heap once
	[[ $output == *"freed on any CPU"* ]]
	run -1 operf --heap-interval=4K ./heap once
	[[ $output == *"needs --heap"* ]]
	run -1 operf --heap --heap-interval=2G ./heap once
	[[ $output == *"from 1 to"* ]]
	echo 'int main(void) { return 0; }' | gcc -static -xc - -o fixed
	run -1 operf --heap ./fixed
	[[ $output == *"statically linked"* ]]
	mkdir -p earlier/fixed
	PATH=$PWD/earlier:$PWD:$PATH run -1 operf --heap fixed
	[[ $output == *"statically linked"* ]]
	operf --heap sh -c './fixed; ./heap once'
	run -0 opreport
	[[ $output == *"allocations of fixed are missing"* && $output != *"of heap are missing"* ]]
	echo 'char pool[1 << 16], *at = pool; void free(void *block) {} int main(void) { return 0; }
		void *malloc(unsigned long size) { return (at += size + 15 & -16) - (size + 15 & -16); }' |
		gcc -xc - -o own
	run -0 operf --heap ./own
	[[ $output == *"own has its own malloc()"* ]]
	run -1 opreport
	[[ $output == *"could not follow it"* ]]
}

@test "an allocator that is linked in under its own names is noted, and its mappings are no leak" {
	cat >second.c <<-'END'
		#include <sys/mman.h>
		void *je_pages_map(long size) { return mmap(0, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
		void *je_malloc(long size) { return je_pages_map(64 << 20); }
		int main(void) { return !je_malloc(8); }
	END
	gcc -g -rdynamic second.c -o second
	operf --heap ./second 2>&1 | grep 'second has its own malloc()'
	exactly live je_pages_map 64
	opadvise 2>&1 | grep 'no leak can be seen'
	opadvise --format=json | jq -e 'all(.findings[]; .rule != "leak")'
}

@test "a process in another PID namespace is counted as lost, and not as its namesake" {
	unshare --pid --fork true || skip "PID namespaces are not allowed"
	operf --heap --off-cpu sh -c 'unshare --pid --fork ./heap once; ./heap tasks' 2>messages
	grep 'another PID namespace' messages
	exactly live leak_large 40
	opreport --format=json --by=pid event:heap-live | jq -e 'all(.rows[]; .pid != 1)'
	opreport --format=json event:heap-allocated | jq -e '.profile.events[0].losses.backlog >= 10'
}

@test "an ordinary user gets the same answers, and is told of a set-user-ID program" {
	install -D -t libexec/opscope "$BIN/../libexec/opscope/libopscope-heap.so"
	as_user operf --heap ./heap known
	check_known
	need_root
	install -m 711 heap secret
	run -0 as_user operf --heap ./secret known
	[[ $output == *'allocations of secret are missing or unnamed'* && $output != *'did not load'* ]]
	chmod u+s heap
	run -1 as_user operf --heap ./heap once
	[[ $output == *"set-user-ID"* ]]
}

@test "the time that recording takes is not the program's" {
	cat >churn.py <<-'END'
		def churn():
		    for _ in range(1500):
		        bytes(1 << 20)
		churn()
	END
	record --heap --off-cpu /usr/bin/python3 churn.py
	opexport --to=folded event:cpu-clock >stacks
	opexport --to=folded event:off-cpu >>stacks
	grep -q '^opscope_heap_send' stacks
	run ! grep -e ';opscope_heap_send' -e 'opscope_heap_send;.*syscall' stacks
	opadvise --format=json | jq -e '.findings | any(.rule == "heap-overhead") and
		all(.rule != "contended-lock" and .symbol != "opscope_heap_send")'
}

@test "C's blocks stand under the goroutine that called it" {
	need go
	go_setup
	cat >main.go <<-'END'
		package main
		// #include <stdlib.h>
		// void *volatile kept;
		// void keep(void) { kept = malloc(1 << 20); }
		import "C"
		//go:noinline
		func most() { for i := 0; i < 3; i++ { C.keep() } }
		//go:noinline
		func rest() { C.keep() }
		func main() { for i := 0; i < 10; i++ { most(); rest() } }
	END
	CC=gcc CGO_ENABLED=1 go build -o keeper main.go
	operf --heap ./keeper
	near "$(total live --focus=main.most)" $((30 * MB)) 0
	near "$(total live --focus=main.rest)" $((10 * MB)) 0
}

@test "it goes with CPU time, waits, slices and regions" {
	cat >marked.c <<-'END'
		#include <opscope.h>
		#include <stdlib.h>
		void *volatile kept;
		int main(void)
		{
			kept = malloc(1 << 20);
			opscope_resume();
			opscope_region_begin("load");
			kept = malloc(2 << 20);
			opscope_region_end();
			kept = malloc(4 << 20);
		}
	END
	gcc -g -I"$ROOT/include" marked.c "$ROOT/libopscope/opscope.c" -D_GNU_SOURCE -o marked
	operf --heap --start-paused --time-slices=10 ./marked
	exactly live main 6
	exactly live main 2 --where region=load
	opreport --by=symbol event:heap-peak --until=+9s 2>&1 | grep 'peak and at the end of the whole recording'
	record --heap --off-cpu sh -c './heap known; ./heap loop 5000000; sleep 0.1'
	exactly live leak_large 40
	opreport --format=json --by=event | jq -e '(.rows | map({(.event): .bytes}) | add) as $bytes |
		($bytes | keys) == ["cpu-clock", "heap-allocated", "heap-live", "heap-peak", "off-cpu"] and
		$bytes["cpu-clock"] == null and $bytes["heap-live"] > 0'
}

@test "reports, archives and exports give bytes" {
	operf --heap ./heap known
	opreport -l event:heap-live | grep -A1 '^bytes ' | grep -E "^$((40 * MB)) .*leak_large"
	opreport --total event:heap-peak | grep -E "^ *$((100 * MB)) +1 .* spike"
	opreport --tree=bottom-up event:heap-peak | grep -E "^ *$((100 * MB)) +1 .* spike"
	opreport event:heap-live | grep -E "^Event heap-live: .* = $(total live) bytes in [0-9]+ blocks"
	opannotate --source event:heap-live | grep -E "^ *$((40 * MB)) .*malloc\(4 \* MB\)"
	exactly allocated leak_large 0 --where lifetime=short
	exactly allocated leak_large 40 --where lifetime=long
	opreport --xml event:heap-live | grep -x -m1 "$(total live)</count>\|.*>$(total live)</count>"
	exactly live leak_large 0 --ignore=leak_large
	oparchive -o narrow --where symbol=leak_large
	[[ $(value blocks live leak_large archive:narrow) == 10 ]]
	near "$(total allocated archive:narrow)" $((40 * MB)) 0
	opexport --to=speedscope event:heap-live | jq -e '.profiles[0].unit == "bytes"'
	need go
	go_setup
	opexport --to=pprof -o heap.pb.gz
	go tool pprof -top -sample_index=heap-live heap.pb.gz | grep -E '^ *40MB .* leak_large'
	go tool pprof -top -nodefraction=0 -sample_index=heap-live_blocks heap.pb.gz |
		grep -E '^ *10 .* leak_large'
}

@test "opadvise points out leaks and churn, and nothing else" {
	operf --heap ./heap known
	opadvise --format=json --threshold=5 | jq -e --argjson mb "$MB" '
		[.findings[] | [.rule, .symbol]] ==
			[["heap-churn", "churn"], ["leak", "leak_large"], ["leak", "leak_small"]] and
		.findings[1].bytes == 40 * $mb'
	opadvise | grep "At stake: .*%, $((40 * MB)) bytes"
	operf --heap ./heap periodic
	opadvise --format=json | jq -e 'all(.findings[]; .rule != "leak")'
	run -1 opreport event:heap-live
	[[ $output == *"may have been freed"* ]]
}

@test "a heap without leaks is a side of a comparison, and of the gate" {
	local gate=(opreport --by=symbol event:heap-live --fail-on-regression=5)
	operf --heap --save=clean ./heap periodic
	operf --heap --save=leaky ./heap known
	run -2 "${gate[@]}" '{' session:clean '}' '{' session:leaky '}'
	[[ $output == *"$((40 * MB))"*leak_large* && $output == *'in percent of the new total'* ]]
	"${gate[@]}" --format=json '{' session:leaky '}' '{' session:clean '}' |
		jq -e '.rows[0] | .symbol == "leak_large" and .change == -100'
	"${gate[@]}" '{' session:clean '}' '{' session:clean '}'
	opreport --balance=rank event:heap-live '{' session:clean '}' '{' session:clean '}'
	# A mistyped name is no proof that nothing leaks.
	run -1 "${gate[@]}" '{' session:leaky '}' '{' session:clean image:haep '}'
	run -1 "${gate[@]}" --compare=share '{' session:leaky '}' '{' session:clean '}'
}

@test "levels that are summed over runs say so" {
	operf --heap --repeat=2 --save=twice ./heap known
	run -0 opreport --by=symbol event:heap-peak session:twice
	[[ $output == *'sums over 2 runs'* ]]
	run -0 opreport --by=symbol event:heap-peak session:twice --where run=1
	[[ $output != *'sums over'* ]]
	run -0 opreport --by=run event:heap-peak session:twice
	[[ $output != *'sums over'* ]]
	operf --save=time ./heap known
	operf --heap ./heap known
	run -0 opreport --by=symbol session:current,time
	[[ $output != *'sums over'* ]]
	operf --heap --append ./heap known
	run -0 opreport --by=symbol event:heap-peak
	[[ $output == *'sums over 2 recordings'* ]]
}

@test "a line that the compiler has copied is one leak" {
	operf --heap ./heap unrolled
	[[ $(opreport --format=json --by=address event:heap-live --focus=leak_unrolled | jq '.rows | length') == 4 ]]
	opadvise --format=json | jq -e --argjson mb "$MB" '[.findings[].bytes] == [16 * $mb]'
}

# heaptrack counts no mappings, and jq makes none.
@test "the totals of jq agree with heaptrack's" {
	need heaptrack heaptrack_print
	program=(jq -n '[range(40000) | {key: "k\(.)", value: [range(. % 20)]}] | tojson | fromjson | length')
	heaptrack -o peer "${program[@]}"
	heaptrack_print -f peer.* -H sizes -p0 -a0 -T0 >summary
	bytes=$(awk '{ sum += $1 * $2 } END { printf "%.0f", sum }' sizes)
	blocks=$(awk '{ sum += $2 } END { printf "%.0f", sum }' sizes)
	peak=$(sed -n 's/^peak heap memory consumption: //p' summary | numfmt --from=si)
	((bytes > 50 * MB))
	operf --heap --heap-interval=4K "${program[@]}"
	near "$(total allocated)" "$bytes" $((bytes / 200))
	near "$(opreport --format=json --by=event event:heap-allocated | jq '.rows[0].blocks')" \
		"$blocks" $((blocks / 12))
	near "$(total peak)" "$peak" $((peak / 25))
}
