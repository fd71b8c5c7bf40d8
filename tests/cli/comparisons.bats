#!/usr/bin/env bats
# Comparing two runs: which functions are the same, and every table against a baseline.
# shellcheck disable=SC2030,SC2031 # each test has its own $output
load helpers
load reports

BOTH=('{' session:before '}' '{' session:after '}')

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# pair FIRST SECOND: 3,000 and 500 samples before, and the reverse after.
pair() {
	local counts=(3000 500) name
	for name in before after; do
		session $name <<-END
			event|cpu-clock|1000000|8
			thread|1|1|app|/app
			sample|${counts[0]}|/app=$1
			sample|${counts[1]}|/app=$2
		END
		counts=(500 3000)
	done
}

changes() {
	value 'map("\(.symbol) \(.baseline_samples) \(.samples)") | sort[]' --by=symbol "${BOTH[@]}"
}

@test "names that only look like a compiler's copies stay apart, and the gate sees the slowdown" {
	pair main.coldStart main.coldLoad
	is "$(changes)" $'main.coldLoad 500 3000\nmain.coldStart 3000 500'
	run ! opreport --by=symbol --fail-on-regression=10 "${BOTH[@]}"
	[[ $output == *main.coldLoad* ]]
}

@test "a compiler's copies are one function" {
	pair step step.part.0.cold
	is "$(changes)" 'step 3500 3500'
	opreport --by=symbol --fail-on-regression=10 "${BOTH[@]}"
}

# namesakes FIRST_FILE SECOND_FILE [CC_FLAG...]: each has a static step(). The second's gets slower.
namesakes() {
	local name file
	for name in first second; do
		file=$1
		shift
		mkdir -p "$(dirname "$file")"
		cat >"$file" <<-END
			#include "$WORKLOADS/burn.h"
			static KEEP void step(long ms) { BURN(1000 * ms); }
			void $name(long ms) { step(ms); NO_TAIL_CALL(); }
		END
		files+=("$file")
	done
	cat >main.c <<-END
		#include <stdlib.h>
		void first(long), second(long);
		int main(int argc, char **argv) { first(atol(argv[1])); second(atol(argv[2])); }
	END
	gcc -O2 "$@" main.c "${files[@]}" -o app
	operf -e cpu-clock:250000:0:0:1 ./app 300 50
	operf -e cpu-clock:250000:0:0:1 ./app 50 300
	run ! opreport --by=symbol --fail-on-regression=50 '{' session:previous '}' '{' '}'
	echo "$output"
}

@test "static functions of one name stay apart" {
	namesakes a.c b.c -g
	[[ $output == *'step (b.c)'* ]]
}

@test "static functions of one name stay apart with no debug information" {
	namesakes a.c b.c
	[[ $output == *'step (b.c)'* ]]
}

@test "static functions of one name stay apart in files of one name" {
	namesakes one/util.c two/util.c -g
	[[ $output == *'step (two/util.c)'* ]]
}

# runs SCALE...: the sessions before and after, in which some things grow by their SCALE.
runs() {
	local name
	for name in before after; do
		session $name <<-END
			meta|stack.depth|64
			thread|1|1|app|/app
			event|cpu-clock|1000000|8
			sample|$((100 * $1))|/app=f
			thread|1|2|app|/app
			sample|100|/app=f
			event|cycles|1000
			sample|$((1000 * $1))|/app=f
			event|instructions|1000
			sample|2000|/app=f
			event|mem-loads|1
			data|/app=table|$((100 * $1))|0
			sample|50|/app=f
			event|off-cpu|1|72
			data|/app=big_lock|0|0
			wait|1
			sample|$((5 * $1))x$((500000000 * $1))|/app=f
			waits|$((5 * $1))x100000000|/app=f
		END
		shift
	done
}

@test "a renamed program is one image, and a swapped library is two" {
	run_of() {
		printf '%s\n' 'event|cpu-clock|1000000|8' "thread|1|1|$2|/$2" "sample|800|/$2=main" \
			"sample|$4|/$3=dgemm" | session "$1"
	}
	run_of before old libblas.so.3 100
	run_of after new libmkl.so 30
	is "$(value 'map("\(.image) \(.baseline_samples) \(.samples)") | sort | join(", ")' --by=image \
		"${BOTH[@]}")" '/libblas.so.3 100 0, /libmkl.so 0 30, /new 800 800'
	is "$(value '.[] | select(.symbol == "dgemm") | "\(.baseline_samples) \(.samples)"' \
		--by=image,symbol "${BOTH[@]}")" '100 30'
}

@test "waits compare" {
	runs 1 4
	is "$(value '.[] | select(.object == "big_lock") | "\(.baseline_seconds) \(.seconds) \(.baseline_waits) \(.waits)"' \
		--waits "${BOTH[@]}")" '0.5 2 5 20'
}

@test "waits compare where the clock took no sample" {
	for name in before after; do
		session $name <<-END
			thread|1|1|app|/app
			event|cpu-clock|1000000|8
			event|off-cpu|1|72
			wait|4
			sample|1x${#name}000000000|/app=f
		END
	done
	is "$(value '.[] | "\(.wait) \(.baseline_seconds) \(.seconds)"' --waits "${BOTH[@]}")" 'sleep 6 5'
}

@test "balance compares" {
	runs 1 4
	is "$(value '.[] | select(.symbol == "f") | "\(.baseline_max) \(.max) \(.baseline_saving) \(.saving)"' \
		--balance=thread event:cpu-clock "${BOTH[@]}")" '0.1 0.4 0 0.15'
}

@test "latencies compare" {
	runs 1 4
	is "$(value 'map("\(.baseline_samples) \(.samples)") | sort[]' --latency event:mem-loads "${BOTH[@]}")" \
		$'0 50\n50 0'
}

@test "metrics compare" {
	runs 1 4
	is "$(value '.[] | select(.symbol == "f") | "\(.baseline_ipc) \(.ipc) \(.ipc_change)"' \
		--metrics=ipc "${BOTH[@]}")" '2 0.5 -75'
}

@test "a threshold keeps in the summary a function whose cost grew though its share did not" {
	session before <<<$'event|cycles|1\nthread|1|1|app|/bin/app\nsample|1000|/bin/app=one\nsample|1000|/bin/app=two'
	session after <<<$'event|cycles|1\nthread|1|1|app|/bin/app\nsample|2000|/bin/app=one\nsample|2000|/bin/app=two'
	opreport -l -t 5 '{' session:before '}' '{' session:after '}' | tee shown
	grep -E 'up +by +50.00% +one$' shown
}

@test "the two clocks are compared by their time" {
	session before <<<$'event|cpu-clock|1000000|8\nthread|1|1|app|/bin/app\nsample|1000|/bin/app=one'
	session after <<<$'event|task-clock|1000000|8\nthread|1|1|app|/bin/app\nsample|2000|/bin/app=one'
	run -2 opreport --by=symbol --fail-on-regression=5 '{' session:before '}' '{' session:after '}'
}

@test "a lock at another address in each run is no regression" {
	for run in before:1000 after:2000; do
		session "${run%:*}" <<-EOF
			meta|stack.depth|64
			event|off-cpu|1|75
			thread|1|1|app|/bin/app
			data|anon+0x${run#*:}|0|0
			wait|1
			sample|500x500000000|/bin/app=take
		EOF
	done
	run -0 opreport --waits --fail-on-regression=5 '{' session:before '}' '{' session:after '}'
	[[ $output == *' anon (any address) '* ]]
}

# touches SESSION TID PLACE...: a thread that has 500 faults at each.
touches() {
	{
		printf '%s\n' 'event|page-faults|1' "thread|$2|$2|app|/bin/app"
		printf 'data|%s|0|0\nsample|500|/bin/app=touch\n' "${@:3}"
	} | session "$1"
}

@test "equal runs pass by their data and by their variables' cache lines, in any thread" {
	touches before 1 /bin/app=table anon+0x1000
	touches after 2 /bin/app=table anon+0x2000
	run -0 opreport --by=data --fail-on-regression=5 "${BOTH[@]}"
	[[ $output == *' anon (any address)'* ]]
	opreport --cache-lines --where data=table --fail-on-regression=5 "${BOTH[@]}"
	run -0 opreport --cache-lines "${BOTH[@]}"
	[[ $output == *'rows whose cache-line the other lacks'* ]]
}

# waits_on SESSION OBJECT=MS...: a session in which take() waits that long for each.
waits_on() {
	local wait
	{
		printf '%s\n' 'meta|stack.depth|64' 'event|off-cpu|1|75' 'thread|1|1|app|/bin/app'
		for wait in "${@:2}"; do
			printf '%s\n' "wait|3|${wait%=*}" "sample|1x${wait#*=}000000|/bin/app=take"
		done
	} | session "$1"
}

@test "pipes and sockets go by their numbers only if the baseline has those" {
	waits_on before 'pipe:[1]=500' 'socket:[2]=300'
	waits_on after 'pipe:[3]=500' 'socket:[2]=300'
	waits_on later 'pipe:[1]=500' 'socket:[2]=900'
	for view in --waits --by=object; do
		run -0 opreport $view --fail-on-regression=5 "${BOTH[@]}"
		[[ $output == *' pipe (any number)'* ]]
		run -2 opreport $view --fail-on-regression=5 '{' session:before '}' '{' session:later '}'
		[[ $output == *' socket:[2]'* ]]
	done
	is "$(value 'map(.baseline_seconds) | tojson' --waits --where 'object=pipe (any*' "${BOTH[@]}")" '[0.5]'
}

@test "the gate names a row by all its keys" {
	waits_on before /data/log=500 /data/index=500
	waits_on after /data/log=900 /data/index=400
	run -2 opreport --waits --fail-on-regression=5 "${BOTH[@]}"
	[[ $output == *'regression: network-or-pipe / /data/log grew by 40.00%'* ]]
	run -2 opreport --by=rank --fail-on-regression=5 "${BOTH[@]}"
	[[ $output == *'the row with no rank grew'* ]]
}

@test "the gate tests the total of the waits, though no row grew by much" {
	waits_on before /data/{1..9}=1000
	waits_on after /data/{1..9}=1300
	run -2 opreport --waits --fail-on-regression=5 "${BOTH[@]}"
	[[ $output == *'the total grew by 30.00%'* ]]
	opreport --waits --fail-on-regression=5 '{' session:after '}' '{' session:before '}'
}

@test "a name that is only part of a function's is noted, whichever option has it" {
	session current <<-EOF
		meta|stack.depth|64
		event|cycles|1
		thread|1|1|app|/bin/app
		sample|10|/bin/app=main|/bin/app=pkg.Main.run(int)
		sample|10|/bin/app=main|/bin/app=rerun
		sample|10|/bin/app=main|/bin/app=std::vector<walk>::at(int)
	EOF
	for option in --include-symbols --exclude-symbols --focus --ignore; do
		run -0 opreport --by=symbol "$option=rerun,run"
		[[ $output == *"$option=run chooses no function"*"'pkg.Main.run(int)'"* ]]
		run -0 opreport --by=symbol "$option=rerun,absent,walk,pkg.Main.run(int)"
		[[ $output != *'chooses no function'* ]]
	done
}

@test "in a comparison a function's name chooses its clones too, on both sides" {
	for side in before:work.constprop.0 after:work; do
		session "${side%:*}" <<-EOF
			meta|stack.depth|64
			event|cycles|1
			thread|1|1|app|/bin/app
			sample|2000|/bin/app=main|/bin/app=${side#*:}
			sample|1000|/bin/app=main|/bin/app=other
		EOF
	done
	for filter in --include-symbols=work --include-symbols=work.constprop.0 --focus=work --where=symbol=work; do
		run -0 opreport --by=symbol --fail-on-regression=5 "$filter" '{' session:before '}' '{' session:after '}'
		grep -E '2000 +[0-9.]+ +2000 .*work' <<<"$output"
	done
	for filter in --exclude-symbols=work --ignore=work --where='symbol!=work'; do
		run -0 opreport --by=symbol "$filter" '{' session:before '}' '{' session:after '}'
		[[ $output != *work* ]]
	done
}

@test "names as reports show them choose just those functions, with their pieces" {
	session current <<-EOF
		meta|stack.depth|64
		event|cycles|1
		thread|1|1|app|/bin/app
		sample|1|/bin/app=split
		sample|2|/bin/app=split.cold|/bin/app=leaf
		sample|4|/bin/app=put(char*)
		sample|8|/bin/app=put(char*, int*)
		sample|16|/bin/app=main.P[int,string].Do
		sample|32|/bin/app=Map<I,F>::fold
		sample|64|/bin/app=operator<(A)
		sample|128|/bin/app=operator>(A)
		sample|256|/bin/app=get(int, int)
	EOF
	chosen() { opreport --by=event --format=csv "$1" | tail -n 1 | cut -d, -f2; }
	is "$(chosen --focus=split)" 3
	is "$(chosen --focus=split.cold)" 2
	is "$(chosen '--focus=put(char*)')" 4
	is "$(chosen '--where=symbol=put(char*)')" 4
	is "$(chosen '--focus=put(*)')" 12
	is "$(chosen '--focus=put(ch*, in*)')" 8
	is "$(chosen '--focus=main.P[int,string].Do,Map<I,F>::fold')" 48
	is "$(chosen '--focus=operator<(A),operator>(A)')" 192
	is "$(chosen '--focus=Map<*,put(*')" 44
	is "$(chosen '--focus=get(int*)')" 256
	is "$(chosen '--focus=get(*,*>::fold')" 288
	is "$(chosen '--focus=Map<*,*>(A)')" 160
}

@test "threads are matched by name, unless the runs are of one process" {
	for side in before:10 after:20 later:20; do
		pid=${side#*:}
		session "${side%:*}" <<-EOF
			event|cycles|1
			thread|$pid|${pid}1|worker|/bin/app
			sample|2000|/bin/app=work
			thread|$pid|${pid}2|worker|/bin/app
			sample|1000|/bin/app=work
		EOF
	done
	opreport --by=thread --fail-on-regression=5 --format=json '{' session:before '}' '{' session:after '}' >out
	is "$(jq -c '[.rows[] | [.thread, .tid, .samples, .baseline_samples]]' out)" '[["worker",null,3000,3000]]'
	opreport --by=thread --format=json '{' session:after '}' '{' session:later '}' >out
	is "$(jq -c '[.rows[] | [.tid, .baseline_samples]] | sort' out)" '[[201,2000],[202,1000]]'
	opreport --by=pid '{' session:before '}' '{' session:after '}' 2>&1 | grep 'no pid in common'
}

@test "Go's two spellings of a name match, and so do anonymous scripts in two folders" {
	session before <<-EOF
		event|cycles|1
		thread|1|1|app|/bin/app
		sample|1000|/bin/app=main.sum[go.shape.int_0]
		sample|1000|/bin/app=main.sum[go.shape.int64_0]
		sample|3000|/bin/app=runtime.memhash.abi0
		sample|4000|[jit]=JS:* /old/b.js:2:9
		sample|5000|[jit]=JS:* /old/b.js:3:9
	EOF
	session after <<-EOF
		event|cycles|1
		thread|1|1|app|/bin/app
		sample|2000|/bin/app=main.sum[...]
		sample|3000|/bin/app=runtime.memhash
		sample|4000|[jit]=JS:* /new/b.js:2:9
		sample|5000|[jit]=JS:* /new/b.js:3:9
	EOF
	is "$(value 'map([.samples, .baseline_samples]) | sort | tojson' --by=symbol '{' session:before '}' '{' session:after '}')" \
		'[[2000,2000],[3000,3000],[4000,4000],[5000,5000]]'
}

@test "a name that no function has is noted" {
	session current <<<$'event|cycles|1\nthread|1|1|app|/bin/app\nsample|10|/bin/app=one'
	opreport -l -i absent 2>&1 | grep 'no sampled function has a name'
	run -0 opreport -l -i one
	[[ $output != *'no sampled function'* ]]
}
