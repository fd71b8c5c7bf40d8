#!/usr/bin/env bats
# Repeated runs: recording them, comparing their means, and the table for a pull request.
# shellcheck disable=SC2030,SC2031,SC2154 # each test has its own $output; run sets $stderr
load helpers
load operf
load reports

BOTH=('{' session:before '}' '{' session:after '}')

setup() { operf_setup; }
teardown() { operf_teardown; }

# part SESSION START BIG SMALL [LINE...]: a second, in which big() and small() get those samples.
part() {
	printf '%s\n' "meta|time.start|$((1900000000 + $2))000000000" 'meta|time.duration|1000000000' \
		'meta|stack.depth|64' 'event|cpu-clock|1000000|8' 'thread|1|1|app|/app' \
		"sample|$3|/app=main|/app=big" "sample|$4|/app=main|/app=small" "${@:5}" | session "$1"
}

# series SESSION START STEP BIG:SMALL...: its runs begin STEP seconds apart.
series() {
	local name=$1 start=$2 step=$3 counts
	for counts in "${@:4}"; do
		part "$name" "$start" "${counts%:*}" "${counts#*:}" "meta|run|$name$start"
		start=$((start + step))
	done
}

# Their spread is far beyond that of sampling.
noisy() { series before 0 "$1" 80000:20000 84000:20400 76000:19600 82000:20200 78000:19800; }

row() {
	value ".[] | select(.symbol == \"$1\") | $2" "${@:3}"
}

gate() {
	opreport --fail-on-regression=5 "$@" "${BOTH[@]}"
}

runs_of() {
	opreport --format=json "$@" | jq .profile.runs
}

@test "a difference within the spread between runs passes, though one pair of those runs fails" {
	noisy 2
	series after 1 2 88000:20000 84000:20400 80000:19600 92000:20200 86000:19800
	for view in --by=symbol -l --total; do gate $view; done
	run -2 gate --by=symbol --where run=1
	[[ $output == *'big grew by 8.00%'*'--repeat'* ]]
}

@test "a function that grows by a tenth of the total fails every table, which shows means" {
	noisy 1
	series after 100 1 80000:30000 84000:30400 76000:29600
	for view in --by=symbol -l --total '-c --format=csv' '--metrics=m={cpu-clock}' --balance=thread; do
		# shellcheck disable=SC2086 # it may be two words
		run -2 gate $view
		[[ $output == *'small grew by 10.00%'* ]]
	done
	for view in --by=symbol --total --tree=top-down --tree=bottom-up; do
		is "$(row small '[.baseline_samples, .samples, .change, .significant] | join(" ")' \
			$view "${BOTH[@]}")" '20000 30000 50 true'
		is "$(row big '[.impact, .significant] | join(" ")' $view "${BOTH[@]}" | uniq)" '0 false'
	done
	is "$(row small '"\(.baseline_max) \(.max)"' --balance=thread "${BOTH[@]}")" '20 30'
	opreport -l "${BOTH[@]}" | grep -E '^30000 +27.2727 .* small$'
}

@test "the bar is Student's, for an odd and an even number of degrees of freedom" {
	# The one row gets odds of 1 in 150. For those, t is 3.635 with 8 degrees and 3.806 with 7.
	local case growth marked fifth n
	for case in 3650:true:100000 3620:false:100000 4330:true: 4300:false:; do
		IFS=: read -r growth marked fifth <<<"$case"
		rm -rf oprofile_data
		series before 0 2 98000:0 99000:0 100000:0 101000:0 102000:0
		# shellcheck disable=SC2046 # each run is a word
		series after 1 2 $(for n in 98000 99000 101000 102000 $fifth; do echo $((n + growth)):0; done)
		is "$(row big .significant --by=symbol "${BOTH[@]}")" "$marked"
	done
}

@test "what drift could explain is marked only if the two sides took turns" {
	series before 0 2 100000:0 101000:0 99000:0 100500:0 99500:0
	series after 1 2 102500:0 103500:0 101500:0 103000:0 102000:0
	series later 100 2 102500:0 103500:0 101500:0 103000:0 102000:0
	is "$(row big .significant --by=symbol "${BOTH[@]}")" true
	is "$(row big .significant --by=symbol '{' session:before '}' '{' session:later '}')" false
}

@test "runs that agree by luck are still held to sampling noise" {
	series before 0 2 100:1 100:1 100:1
	series after 1 2 100:2 100:2 100:2
	is "$(row small .significant --by=symbol "${BOTH[@]}")" false
}

@test "the report says how small a change it could have seen, and a change of that size is seen" {
	noisy 2
	series after 1 2 80000:20000 84000:20400 76000:19600 82000:20200 78000:19800
	run -0 --separate-stderr gate --by=symbol
	[[ $output == *'5, against 5 of the baseline, taken in turn'*'smallest change'* ]]
	[[ $stderr == *'could go unseen; record more runs' ]]
	local seen added
	seen=$(row big .detectable --by=symbol "${BOTH[@]}")
	about "$seen" 12 10
	added=$(jq -n "$seen * 1000 | round")
	series grown 1 2 $((80000 + added)):20000 $((84000 + added)):20400 $((76000 + added)):19600 \
		$((82000 + added)):20200 $((78000 + added)):19800
	is "$(row big .significant --by=symbol '{' session:before '}' '{' session:grown '}')" true
}

@test "the sessions of a glob are summed, with a warning, and with --runs are measurements" {
	local n globs=('{' 'session:a*' '}' '{' 'session:b*' '}')
	for n in 1 2; do part a$n $n $((800 + n)) 200; done
	for n in 1 2 3; do part b$n 1$n $((800 + n)) 200; done
	run -2 opreport --by=symbol --fail-on-regression=5 "${globs[@]}"
	[[ $output == *'summed, 2 against 3'*'--runs'* ]]
	opreport --runs --by=symbol --fail-on-regression=5 "${globs[@]}"
	is "$(row small '"\(.baseline_samples) \(.samples)"' --runs --by=symbol "${globs[@]}")" '200 200'
	is "$(row small .impact --runs --by=symbol '{' session:a1 '}' '{' 'session:b*' '}')" 0
	part b4 14 8 2 'meta|command.status|1'
	run -0 opreport --runs --by=symbol "${globs[@]}"
	[[ $output == *'run 4 of '*' ended with status 1'* ]]
}

@test "a run that a filter leaves empty counts, and one that --where run names does not" {
	series before 0 2 800:300 800:300 800:0
	series after 1 2 800:300 800:300 800:300
	is "$(row small .baseline_samples --by=symbol --where symbol=small "${BOTH[@]}")" 200
	is "$(row small .baseline_samples --by=symbol --focus=small "${BOTH[@]}")" 200
	is "$(row small .baseline_samples --by=symbol --where 'run!=3' "${BOTH[@]}")" 300
	is "$(value 'map("\(.run):\(.samples)") | join(" ")' --by=run session:before)" '1:1100 2:1100 3:800'
	oparchive -o some --where 'run!=1' session:before
	is "$(runs_of archive:some session:before)" 2
	run -1 opreport --by=run "${BOTH[@]}"
	run -1 opreport --openmp=regions "${BOTH[@]}"
	[[ $output == *'--where run=1'* ]]
}

@test "the parts of one run are one measurement, and rates take each run's own length" {
	series before 0 2 800:200 800:200
	series after 10 2 800:200 800:200
	part after 11 800 200 'meta|run|after10'
	is "$(runs_of session:after)" 2
	is "$(row big .samples --by=symbol "${BOTH[@]}")" 1200
	is "$(row big .impact --by=symbol --compare=rate "${BOTH[@]}")" 0
}

@test "with one run a side, a single wait that grows fails the gate, and its jitter does not" {
	local waits=('event|off-cpu|1|72' 'wait|3|pipe')
	part before 0 800 200 "${waits[@]}" 'sample|1x300000000|/app=f'
	part after 1 800 200 "${waits[@]}" 'sample|1x600000000|/app=f'
	run -2 gate --waits
	part same 2 800 200 "${waits[@]}" 'sample|1x310000000|/app=f'
	opreport --fail-on-regression=0.1 --waits '{' session:before '}' '{' session:same '}'
}

@test "waits are compared by their means" {
	local n waits=('event|off-cpu|1|72' 'wait|3|pipe')
	for n in 0 2 4; do
		part before $n 800 200 "meta|run|$n" "${waits[@]}" "sample|1x50${n}000000|/app=f"
	done
	for n in 1 3 5 7; do
		part after $n 800 200 "meta|run|$n" "${waits[@]}" "sample|1x90${n}000000|/app=f"
	done
	is "$(value '.[0] | [.object, .baseline_seconds, .seconds, .significant] | join(" ")' \
		--waits "${BOTH[@]}")" 'pipe 0.502 0.904 true'
	run -2 gate --waits
}

@test "growth that is spread over threads or CPUs fails OProfile's layout too" {
	local run side work
	for run in 1 2 3 4 5; do
		for side in before:1000 after:2000; do
			work=$((${side#*:} + run))
			printf '%s\n' "meta|run|$side$run" "meta|time.duration|${work}000000" 'event|cpu-clock|1000000|8' "cpu|$run" \
				"thread|$work|$work|app|/app" "sample|$work|/app=big" | session "${side%:*}"
		done
	done
	for apart in thread cpu; do
		run -2 gate -l --separate=$apart
		[[ $output == *'big grew by 99.70%'* ]]
	done
	run -0 opreport -l --separate=thread "${BOTH[@]}"
	[[ $output == *'averaged over the runs that lack that thread'* ]]
}

@test "a run whose operf was killed can be found, and does not pass for a faster one" {
	workload three
	record --save=before ./three 50 0 0
	start_operf --save=after ./three 100000 0 0
	has_begun() { (($(total 'session:run-*' 2>/dev/null || echo 0) > 10)); }
	await has_begun
	kill -KILL "$OPERF" "$(pgrep -P "$OPERF" three)"
	wait "$OPERF" || true
	mv oprofile_data/samples/run-* oprofile_data/samples/after
	run -1 gate --by=symbol
	[[ $output == *'was killed or still runs'* ]]
	run -1 gate --by=symbol --since=+0.001s
	run -0 opreport --by=symbol --compare=share "${BOTH[@]}"
	[[ $output != *'was killed'* ]]
	opreport session:after 2>&1 | grep 'was killed or still runs'
}

@test "a gate whose names choose no function cannot compare" {
	part before 0 1000 1000
	part after 10 2000 1000
	for view in -l --by=symbol --total; do
		run -1 gate $view -i renamed
		[[ $output == *'no row of either profile to test'* ]]
	done
	gate --by=symbol -i small
}

@test "with one run a side, a gate says if sampling noise could hide what it should catch" {
	part before 0 100 50
	part after 10 130 50
	run -0 gate --by=symbol
	[[ $output =~ 'growth of less than '[56][0-9]\.[0-9]+%.*'could go unseen' ]]
	part before 1 100000 50000
	part after 11 100000 50000
	run -0 gate --by=symbol
	[[ $output != *'could go unseen'* ]]
}

@test "a large block that grows by a tenth fails, and as many bytes of small ones are noise" {
	local mb=$((1 << 20)) interval=$((512 << 10))
	heap() { printf '%s\n' "event|heap-allocated|$interval|128" 'thread|1|1|app|/app' "${@:2}" | session "$1"; }
	heap before "sample|1x$((100 * mb))|/app=table" "sample|200x$((100 * mb))|/app=nodes"
	heap after "sample|1x$((112 * mb))|/app=table" "sample|224x$((112 * mb))|/app=nodes"
	is "$(value 'map(select(.significant).symbol) | join(" ")' --by=symbol "${BOTH[@]}")" table
	run -2 gate --by=symbol
	[[ $output == *'table grew by 6.00%'* ]]
}

@test "a side of more than 100 runs is refused" {
	part before 0 8 2
	for n in {1..101}; do cp -r oprofile_data/samples/{before,"many$n"}; done
	run -1 opreport --runs --by=symbol '{' session:before '}' '{' 'session:many*' '}'
	[[ $output == *'101 runs'*'at most 100'* ]]
}

@test "Markdown has the verdict and a table, in which names stay text" {
	# shellcheck disable=SC2016 # the backticks are meant
	local odd='*a* <b> `c` [d](e) #1' line
	series before 0 2 800:200 800:200
	for n in 1 3; do part after $n 800 200 "meta|run|$n" "sample|500|/app=$odd"; done
	run -2 --separate-stderr gate --by=symbol --format=markdown
	[[ ${lines[0]} == *"\`\` $odd \`\` grew most: by 50.00% of the baseline's total." ]]
	is "${lines[3]}" '| symbol | samples | percent | baseline_samples | change | impact | significant | detectable |'
	[[ ${lines[5]} == "| \`\` $odd \`\` | 500 | 33.33 | 0 |  | 50.000 | **yes** | "* ]]

	echo 'int a_(void) __asm__("\"operator|\""); int a_(void) { for (volatile long i = 0; i < 5e7; i++); return 0; }
		int main(void) { return a_(); }' | gcc -x c - -o $'new\nline'
	record $'./new\nline'
	line=$(opreport -l --format=markdown | grep operator)
	# shellcheck disable=SC2016 # likewise
	[[ $line == '| `new\x0aline` | `operator\|` | '* ]]
}

@test "--repeat records runs, --append adds to them, and the current session stays" {
	workload three
	record ./three 5 0 0
	record -g --repeat=2 --save=before ./three 5 5 0
	record -g --repeat=1 --append --save=before ./three 5 5 0
	record -g --repeat=3 --save=after ./three 5 20 0
	is "$(runs_of session:before) $(runs_of session:after) $(runs_of)" '3 3 1'
	is "$(ls -A oprofile_data/samples)" $'after\nbefore\ncurrent'
	run -2 gate --by=symbol
	[[ $output == *'hot_second grew'* ]]

	local wanted
	wanted=$(row hot_second . --by=symbol "${BOTH[@]}")
	oparchive -o old session:before
	oparchive --pack=new.pack session:after
	opimport -d new new.pack
	is "$(row hot_second . --by=symbol '{' archive:old session:before '}' \
		'{' "session:$PWD/new/samples/current" '}')" "$wanted"
}

@test "the heap is compared by its means" {
	echo '#include <stdlib.h>
		void *volatile kept; int main(int c, char **v) { kept = malloc(atol(v[1]) << 20); }' |
		gcc -x c - -o app
	record --heap --repeat=2 --save=before ./app 64
	record --heap --repeat=3 --save=after ./app 128
	is "$(row main '[.baseline_bytes / 1048576, .bytes / 1048576, .blocks, .significant] | join(" ")' \
		--by=symbol event:heap-peak "${BOTH[@]}")" '64 128 1 true'
}

@test "a run that fails or is interrupted ends the series, and is not kept" {
	local work='head -c 9000000 /dev/zero | sha256sum'
	run -7 record --repeat=5 --save=a sh -c "$work; echo >>count; test \$(wc -l <count) != 3 || exit 7"
	[[ $output == *'run 3 of 5 is not saved: the command ended with status 7'* ]]
	is "$(wc -l <count) $(runs_of session:a)" '3 2'

	start operf --repeat=5 --save=b sh -c 'trap "exit 0" TERM; echo >>begun; while :; do sleep 0.05; done'
	await test -s begun
	kill $!
	local status=0
	wait $! || status=$?
	is "$status $(wc -l <begun) $(ls -A oprofile_data/samples)" '1 1 a'
}

@test "each run reads the same input, and has the signals that operf was given" {
	seq 1000 >input
	is "$(record --repeat=3 --save=a wc -l <input)" $'1000\n1000\n1000'
	is "$(record --repeat=2 --save=b grep -E '^Sig(Blk|Ign)' /proc/self/status | sort -u)" \
		"$(grep -E '^Sig(Blk|Ign)' /proc/self/status)"
}

@test "an ordinary user records and compares runs" {
	need_paranoia 2
	workload three
	as_user operf --repeat=4 --save=before ./three 2 0 0
	as_user operf --repeat=4 --save=after ./three 2 10 0
	run -2 as_user opreport --by=symbol --fail-on-regression=5 "${BOTH[@]}"
	[[ $output == *'hot_second grew'* ]]
}

@test "the ranks of a job are one run" {
	workload three
	local job rank
	for job in one two; do
		for rank in 0 1; do
			OPSCOPE_JOB=$job PMI_RANK=$rank PMI_SIZE=2 record --append --save=a ./three 2 0 0
		done
	done
	is "$(runs_of session:a)" 2
	OPSCOPE_JOB=three PMI_RANK=0 PMI_SIZE=2 run -1 operf --repeat=2 --save=b true
	[[ $output == *--repeat*'--append --save'* ]]
	OPSCOPE_JOB=four PMI_RANK=0 PMI_SIZE=2 run -1 operf --save=b true
	[[ $output == *'--save needs --append'*'--append --save=b'* && $output != *'each run'* ]]
}

@test "the manual's recipe fails a slower build, and leaves its comment" {
	mkdir old new
	workload three
	printf '#!/bin/sh\nexec ./three 2 %d 0\n' 2 >old/program
	printf '#!/bin/sh\nexec ./three 2 %d 0\n' 10 >new/program
	chmod +x {old,new}/program
	# shellcheck disable=SC2016 # the backticks are Markdown's
	run -2 bash -e <(sed -n '/^```sh$/,/^```$/p' "$ROOT/docs/ci.md" | grep -v '^```')
	grep 'taken in turn' comment.md
	grep -E '^\| .hot_second. .*yes' comment.md
}

@test "what --repeat and --save cannot do is refused before the command runs" {
	part taken 0 8 2
	local case
	for case in '--repeat=2:--save' '--repeat=0 --save=a:100' '--repeat=101 --save=a:100' \
		'--save=../a:plain name' '--save=previous:another name' '--save=auto-1:daemon' \
		'--repeat=2 --save=taken:--append'; do
		# shellcheck disable=SC2086 # it may be two words
		run -1 operf ${case%:*} touch ran
		[[ $output == *"${case#*:}"* && ! -e ran ]]
	done
	run -1 operf --repeat=2 --save=a --pid=$$
	[[ $output == *'needs a command'* ]]
}

# build_and_save SESSION COMPILER_AND_FLAGS...
build_and_save() {
	"${@:2}" -O2 "$WORKLOADS/three.c" -o three
	record --save="$1" ./three 20 0 0
}

@test "two stripped builds say that their functions cannot be matched" {
	build_and_save before gcc -s
	record --save=same ./three 20 0 0
	build_and_save after gcc -s -falign-functions=512
	opreport --by=symbol "${BOTH[@]}" 2>&1 | grep 'three is stripped'
	run -0 opreport --by=image "${BOTH[@]}"
	[[ $output != *'is stripped'* ]]
	run -0 opreport --by=symbol '{' session:before '}' '{' session:same '}'
	[[ $output != *'is stripped'* ]]
}

@test "a static C function is the same with a unique linkage name" {
	need clang
	echo 'static __attribute__((noinline)) void spin(long n) { for (volatile long i = 0; i < n; i++); }
		int main(int argc, char **argv) { spin(argc * 100000000L); }' >spin.c
	clang -O2 spin.c -o spin
	record --save=before ./spin
	clang -O2 -g -fdebug-info-for-profiling -funique-internal-linkage-names spin.c -o spin
	record --save=after ./spin
	is "$(value 'map(select(.symbol | startswith("spin"))) | length' --by=symbol "${BOTH[@]}")" 1
	opreport -l -i spin session:after | grep 'spin.*__uniq'
}

@test "pauses are left out of a rate" {
	part before 0 1000 1000
	part after 10 500 500 'meta|time.pause|0 200000000' 'meta|time.pause|600000000 900000000'
	is "$(row big '.impact | round' --by=symbol --compare=rate "${BOTH[@]}")" 0
}

@test "so are those that the program asks for" {
	cat >pausing.c <<-'EOF'
		#include <opscope.h>
		#include <stdlib.h>
		#include <time.h>
		#include <unistd.h>
		int main(int argc, char **argv) {
			usleep(atoi(argv[1]));
			opscope_resume();
			while (clock() < CLOCKS_PER_SEC / 2) for (volatile int i = 0; i < 100000; i++);
			opscope_pause();
			usleep(atoi(argv[1]));
		}
	EOF
	gcc -I "$ROOT/include" pausing.c "$ROOT/build/lib/libopscope.a" -o pausing
	operf --start-paused --save=before ./pausing 3000000
	operf --start-paused --save=after ./pausing 0
	is "$(value '.[0].impact | fabs < 200' --by=process --compare=rate "${BOTH[@]}")" true
}

@test "a run keeps its number in a time range, and a range that cuts some runs is noted" {
	for side in before:0 after:10; do
		for run in 1 2 3; do
			part "${side%:*}" $((${side#*:} + 2 * run)) "${run}00" 0 "meta|run|$side$run" \
				'meta|time.slice-ms|100' 'slice|5' 'sample|7|/app=main'
		done
	done
	is "$(value 'map(.run) | sort | join(",")' --by=run --since=+1.5s session:before)" 2,3
	is "$(value '.[0].samples' --by=event --since=+1.5s --where run=2 session:before)" 207
	run -0 opreport --by=process --since=+0.25s "${BOTH[@]}"
	[[ $output == *'cuts only some of the runs'* && $output == *'whole slices of 100 ms'* ]]
	run -0 opreport --by=process --since=+1.5s "${BOTH[@]}"
	[[ $output != *'cuts only'* && $output != *'whole slices'* ]]
}

@test "a rate is of the whole slices that a time range takes" {
	local side slice lines
	for side in before:10 after:100; do
		lines=()
		for ((slice = 0; slice * ${side#*:} < 600; slice++)); do
			lines+=("slice|$slice" "sample|$((100 * ${side#*:}))|/app=main")
		done
		printf '%s\n' 'meta|time.start|1900000000000000000' 'meta|time.duration|600000000' \
			"meta|time.slice-ms|${side#*:}" 'event|cpu-clock|10000|8' 'thread|1|1|app|/app' \
			"${lines[@]}" | session "${side%:*}"
	done
	for range in 0.1:0.21 0.01:0.2 0.35:9; do
		is "$(value '.[0].change | fabs | round' --by=symbol --compare=rate \
			--since="+${range%:*}s" --until="+${range#*:}s" "${BOTH[@]}")" 0
	done
}

# refuses REASON: unless it is told to salvage.
refuses() {
	run -1 gate --by=symbol --format=markdown
	[[ $output == *"$1"*'cannot trust'* && $output != *'Nothing grew'* ]]
	run gate --by=symbol --salvage
	((status != 1))
}

@test "an empty or a doubled file does not let a regression through" {
	noisy 2
	series after 1 2 160000:20000 164000:20400 156000:19600
	run -2 gate --by=symbol
	: >oprofile_data/samples/after/empty.opdb
	refuses 'is damaged'
	run -2 gate --by=symbol --salvage
	rm oprofile_data/samples/after/empty.opdb
	files=(oprofile_data/samples/before/*.opdb)
	cp "${files[0]}" oprofile_data/samples/before/copy.opdb
	refuses 'is a copy'
}

@test "a run at another rate is no measurement of nothing" {
	noisy 2
	series after 1 2 160000:20000 164000:20400 156000:19600
	for side in before after; do
		printf '%s\n' "meta|run|other$side" 'meta|time.start|1900000100000000000' \
			'event|cpu-clock|250000|8' 'thread|1|1|app|/app' 'sample|9|/app=big' | session $side
	done
	refuses 'not every run'
	run -2 gate --by=symbol count:1000000
	is "$(row big .baseline_samples --by=symbol count:1000000 "${BOTH[@]}")" 80000
}

@test "the kernel's samples of one side alone are no growth" {
	need_root
	for side in before:0 after:1; do
		operf --save="${side%:*}" -e "cpu-clock:1000000:0:${side#*:}:1" \
			dd if=/dev/zero of=/dev/null bs=64k count=50000
	done
	refuses 'was sampled in the kernel'
	run opreport --by=symbol --where 'image!=vmlinux' "${BOTH[@]}"
	[[ $output != *'was sampled in the kernel'* ]]
}

@test "a comment says when functions could not be compared" {
	workload three
	for side in before after; do record --save=$side ./three 5 0 0; done
	run -0 opreport --by=symbol --format=markdown "${BOTH[@]}"
	[[ $output != *'were not found'* ]]
	rm -r three oprofile_data/binaries
	opreport --by=symbol --format=markdown "${BOTH[@]}" | grep "% of the baseline's samples are in binaries that were not found"
}

@test "a missing rank does not let a regression through" {
	for rank in 0 1; do part before 0 8000 2000 'meta|job|a' "meta|rank|$rank" 'meta|rank.count|2'; done
	part after 9 15000 2000 'meta|job|b' 'meta|rank|0' 'meta|rank.count|2'
	refuses 'are missing'
	run -2 gate --by=symbol rank:0
}

@test "a job that was recorded after a delay is not the same job" {
	workload three
	record --save=before --delay=0.4 ./three 60 0 0
	record --save=after ./three 60 0 0
	opreport --by=symbol "${BOTH[@]}" 2>&1 | grep 'unless both runs did the same work'
}

@test "command lines that do not pair are noted" {
	workload three
	record --save=before ./three 20 0 0
	record --save=after ./three 21 0 0
	run -0 opreport --by=command "${BOTH[@]}"
	[[ $output == *'rows whose command the other lacks'* ]]
	run -0 opreport --by=command '{' session:after '}' '{' session:after '}'
	[[ $output != *'the other lacks'* ]]
}
