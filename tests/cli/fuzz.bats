#!/usr/bin/env bats
# Our readers, built with ASan and UBSan, on damaged input; and every view under the same.
load helpers
load operf

setup() {
	operf_setup
	SANITIZED=$ROOT/build/asan/bin
	[[ -x $SANITIZED/opreport ]] || skip "run make sanitized"
	workload three
}

teardown() { operf_teardown; }

fuzz() {
	"$ROOT/tests/tools/fuzz.py" "$1" "$2" "$SANITIZED/$3" "${@:4}"
}

@test "sample files, plain and sealed" {
	for count in 20 2000; do
		rm -rf oprofile_data
		{
			printf '%s\n' 'meta|stack.depth|8' 'event|cycles|10' 'thread|1|1|t|/a'
			for n in $(seq $count); do echo "sample|$n|/a=main|vmlinux=f$n"; done
		} | "$ROOT/build/tests/mksession" oprofile_data/samples/current
		fuzz 60 oprofile_data/samples/current/*.opdb opreport --salvage --total
	done
}

@test "sample files with altered fields and sound checksums, under each kind of report" {
	workload waits
	OPSCOPE_JOB=one PMI_RANK=0 operf --off-cpu --data-address -e cpu-clock,page-faults:1 \
		--time-slices=100 ./waits ping 100
	for command in 'opreport -l' 'opreport -c' 'opreport -X' 'opreport --tree=bottom-up' \
		'opreport --waits' 'opreport --wakers' 'opreport --balance=rank' 'opreport --cache-lines' \
		'opreport --by=time,tid,cpu,data,wait' 'opexport --to=pprof -o out' opadvise \
		'oparchive --pack=pack event:cpu-clock'; do
		echo "$command"
		# shellcheck disable=SC2086 # several words
		FUZZ_SEED=${FUZZ_SEED:-${#command}} "$ROOT/tests/tools/fuzz.py" --fields 12 \
			oprofile_data/samples/current/*.opdb "$SANITIZED"/$command
	done
}

@test "OProfile's sample files" {
	operf -e cpu-clock:250000:0:0:1 ./three 3 2 1
	opexport --to=oprofile -o old
	fuzz 80 "$(find old -type f -path '*three*three*' | head -n 1)" opreport --session-dir=old -l
}

@test "perf.data, as a file and as a pipe" {
	need perf
	perf --buildid-dir "$PWD/cache" record -q -N --no-bpf-event -e cpu-clock:u -g ./three 2 0 0
	fuzz 80 perf.data opimport --force --keep-binaries=0 perf.data
	perf record -q --no-bpf-event -e cpu-clock:u -z -d -o - ./three 2 0 0 >piped
	fuzz 60 piped opimport --force --keep-binaries=0 piped
}

@test "packs" {
	operf -e cpu-clock:250000:0:0:1 ./three 3 0 0
	oparchive --pack=pack three -x
	fuzz 30 pack opimport -d opened pack
}

@test "the collector and each view are clean under the sanitizers" {
	workload waits
	workload openmp -fopenmp
	# operf leaves its options to the end of the process.
	ASAN_OPTIONS=detect_leaks=0 OPSCOPE_JOB=one PMI_RANK=0 "$SANITIZED/operf" --off-cpu --data-address \
		-e cpu-clock,page-faults:1 --time-slices=100 sh -c './waits ping 300; ./openmp'
	for view in -l -c -X --total --tree=bottom-up --waits --wakers --cache-lines --balance=rank \
		--openmp=regions --openmp=threads --by=time,line,data,activity; do
		"$SANITIZED/opreport" $view >/dev/null
	done
	for format in folded pprof speedscope callgrind; do "$SANITIZED/opexport" --to=$format -o out; done
	"$SANITIZED/opannotate" -a -s --flow >/dev/null
	"$SANITIZED/opadvise" >/dev/null
	[[ ! -x $SANITIZED/opview ]] || "$SANITIZED/opview" -o out
}
