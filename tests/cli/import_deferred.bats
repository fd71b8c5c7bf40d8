#!/usr/bin/env bats
# Imports whose user call chains come after their samples, and what an import says of skid.
load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# share PATTERN: the share of the weight, in thousandths, of the stacks that match.
share() {
	opexport --to=folded | awk -v pattern="$1" '{ all += $NF } $0 ~ pattern { some += $NF }
		END { printf "%d\n", 1000 * some / all }'
}

made_up() {
	workload three -no-pie
	"$ROOT/tests/tools/deferred_recording.py" "$PWD/three" "$1" | opimport --trust-binaries -
}

@test "a chain reaches its samples across rings and rounds, and a missing one leaves them cut" {
	made_up x86_64
	opexport --to=folded
	[[ $(share 'main;hot_first') == 272 && $(share 'main;hot_second') == 181 ]]
	[[ $(share 'main;hot_third') == 181 && $(share '^.cut.;.unknown. ') == 363 ]]
	[[ $(samples event cycles) == 11 ]]
}

@test "a precise event has skid on Arm, and none on x86" {
	for arch in x86_64:false aarch64:true ppc64le:true; do
		made_up "${arch%:*}"
		[[ $(opreport --format=json | jq '.profile.events[0].skid') == "${arch#*:}" ]]
	done
}

@test "the kernel's own deferred chains are kept" {
	need perf
	gcc -O2 -D_GNU_SOURCE -shared -fPIC "$ROOT/tests/tools/defer_chains.c" -o defer.so
	gcc -O0 -fno-omit-frame-pointer -o calls -x c - <<-'END'
		#include <stdlib.h>
		#include <sys/mman.h>
		void leaf(char *page) { *page = 1; }
		void descend(char *page, int depth) { depth ? descend(page, depth - 1) : leaf(page); }
		int main(int argc, char **argv)
		{
			for (int i = 0; i < 1000; i++)
				descend(mmap(0, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), atoi(argv[1]));
		}
	END
	for depth in 2 600; do
		LD_PRELOAD=$PWD/defer.so perf record -q --no-bpf-event --buildid-mmap -g -m 8M -e page-faults:u -c 1 \
			-o - ./calls $depth >recording || skip "this kernel cannot defer call chains"
		python3 -c 'import sys; assert (2**64 - 640).to_bytes(8, "little") in sys.stdin.buffer.read()' <recording ||
			skip "this kernel did not defer the call chains"
		opimport - <recording
		((depth == 600)) || (($(share 'main;descend;descend;descend;leaf') > 900))
		((depth == 2)) || (($(share '\\[cut\\];descend.*;leaf') > 900))
	done
}
