#!/usr/bin/env bats
# --trace: exact ranges, the longest regions and waits, the export and the page.
load helpers
load operf
load reports

WITH_MARKERS=(-I "$ROOT/include" "$ROOT/build/lib/libopscope.a")

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export XDG_CACHE_HOME=$PWD/cache
	workload server "${WITH_MARKERS[@]}"
	workload spans "${WITH_MARKERS[@]}"
	workload three
	record --trace --off-cpu ./server 1000 >truth
}

setup() {
	operf_setup
	cp -r "$BATS_FILE_TMPDIR"/{server,spans,three,truth,oprofile_data} .
}

teardown() {
	[[ ! -d daemon ]] || opctl --session-dir="$PWD/daemon" --shutdown
	operf_teardown
}

# measured REQUEST: its ms, by the server's own clock.
measured() {
	awk -v request="$1" '$1 == request { print $2 / 1000 }' truth
}

regions() {
	value "map(select(.region == \"$1\"))[0].count" --longest=regions "${@:2}"
}

@test "the longest regions are those that the program measured, with what they mostly did" {
	slept='map(select(.region == "request" and (.mostly | test("sleep wait in ask_database"))))[0]'
	about "$(value "$slept.ms" --longest=regions)" "$(measured 333)" 10
	about "$(value 'map(select(.region == "query"))[0].ms' --longest=regions)" "$(measured 333)" 20
	is "$(regions request)" 1000
	between "$(value 'map(select(.mostly | test("in rare"))) | length' --longest=regions)" 2 5
	about "$(value "$slept.median_ms" --longest=regions)" "$(sort -nk2 truth | awk 'NR == 500 { print $2 / 1000 }')" 25
	is "$(value 'map(.region) | unique | join(",")' --longest=regions --where=region=query)" query
}

@test "a region's times choose just its samples" {
	read -r since until < <(value 'map(select(.mostly | test("in rare")))[0] | "\(.since) \(.until)"' --longest=regions)
	took "$(samples symbol rare event:cpu-clock --since="$since" --until="$until")" 20
	between "$(samples symbol usual event:cpu-clock --since="$since" --until="$until")" 0 4
}

@test "ranges add up to the whole, for samples, for waits and in the exports" {
	for cut in +0.100001s +0.25s; do
		is $(($(total event:cpu-clock --until=$cut) + $(total event:cpu-clock --since=$cut))) "$(total event:cpu-clock)"
	done
	is "$(opexport --to=folded event:cpu-clock --since=+0.000001s)" "$(opexport --to=folded event:cpu-clock)"
	read -r since until < <(value 'map(select(.wait == "sleep"))[0] | "\(.since) \(.until)"' --longest=waits)
	middle=$(jq -n "${since//[+s]/} + 0.05" | xargs printf '+%.6fs')
	slept() { value "map(select(.wait == \"sleep\"))[0].$1" --waits "${@:2}"; }
	about "$(slept seconds --since="$since" --until="$middle")" 0.05 1
	about "$(slept longest_ms --since="$since" --until="$middle")" 50 1
	is "$(slept waits --since="$middle" --until="$until")" 1
	about "$(opexport --to=trace --since="$since" --until="$middle" |
		jq '[.traceEvents[] | select(.name == "[wait: sleep]").ts] | max - min')" 50000 1
}

@test "rows of time come from the trace, with any key and in an exact range" {
	local range=(--since=+0.111s --until=+0.189s) rows='map([.time, .samples]) | sort'
	sum() { value "map(.$1) | add" "${@:2}"; }
	is "$(sum samples --by=time event:cpu-clock "${range[@]}")" "$(total event:cpu-clock "${range[@]}")"
	is "$(value "group_by(.time) | map({time: .[0].time, samples: map(.samples) | add}) | $rows" \
		--by=time,symbol event:cpu-clock)" "$(value "$rows" --by=time event:cpu-clock)"
	is "$(sum samples --by=time --focus=rare event:cpu-clock)" "$(total --focus=rare event:cpu-clock)"
	is "$(sum waits --waits --by=time,wait)" "$(sum waits --waits --by=wait)"
	about "$(sum seconds --waits --by=time,wait)" "$(sum seconds --waits --by=wait)" 1
	# The server has one thread, and a tick has 0.1 s.
	between "$(value 'map(.seconds) | max * 1000 | round' --waits --by=time event:off-cpu)" 50 100
}

@test "without a trace, rows of time say that a range takes whole ticks" {
	record ./server 1000 >truth
	opreport --by=time --since=+0.15s 2>&1 | grep 'whole ticks'
	run -0 opreport --by=time --since=+0.1s
	[[ $output != *'whole ticks'* ]]
}

@test "the longest waits have their waiters, and one that lasts seconds is one wait" {
	is "$(value 'map(select(.wait == "sleep"))[0].waiter' --longest=waits)" ask_database
	operf --trace --off-cpu sleep 2.5
	about "$(value 'map(select(.wait == "sleep") | .ms) | add' --longest=waits)" 2500 10
}

@test "the slowest regions are compared with the rest, by function and by wait" {
	extra() { value "map(select(.region == \"request\" and .function == \"$1\" and .wait == \"$2\"))[0].extra" --slowest=1; }
	# Of the slowest ten, five call rare() and one sleeps. A busy machine may put others among them.
	about "$(extra ask_database sleep)" 15 15
	about "$(extra rare running)" 10 65
	run -1 opreport --slowest=100
	[[ $output == *'between 0 and 100'* ]]
	run -1 opreport --slowest=1 '{' session:current '}' '{' session:current '}'
}

@test "filters on stacks, functions, waits and events narrow what is shown within regions" {
	extra() { value "map(select(.region == \"request\" and $1).extra) | add // 0" --slowest=1 "${@:2}"; }
	slept='.wait == "sleep"'
	ran='.wait == "running" and .function == "rare"'
	whole=$(extra '.wait == "all"')
	for filter in --focus=ask_database -iask_database -erare --where=wait=sleep event:off-cpu \
		--where=event=off-cpu; do
		is "$(extra "$slept" $filter)" "$(extra "$slept")"
		is "$(extra "$ran" $filter)" 0
		is "$(extra '.wait == "all"' $filter)" "$whole"
		is "$(regions request $filter)" 1000
	done
	for filter in --ignore=ask_database -eask_database --focus=rare --where=wait=running -x 'lib-image:*server'; do
		is "$(extra "$slept" "$filter")" 0
		is "$(extra "$ran" "$filter")" "$(extra "$ran")"
		is "$(extra '.wait == "not sampled"' "$filter")" 0
		is "$(value 'map(select(.mostly | test("sleep wait"))) | length' --longest=regions "$filter")" 0
		is "$(regions query "$filter")" 1
	done
	is "$(value 'map(select(.region == "query"))[0].mostly' --longest=regions --focus=rare)" 'not chosen'
	is "$(extra "$slept" --where=region=request)" "$(extra "$slept")"
	run -0 opreport --slowest=1 event:cpu-clock
	[[ $output != *'record with --off-cpu'* ]]
	for filter in --focus=rare --event=off-cpu; do
		opexport --to=trace $filter -o trace.json
		is "$(jq '[.traceEvents[] | select(.ph == "b" and .name == "request")] | length' trace.json)" 1000
		is "$(jq -r '.traceEvents[] | select(.name == "process_name").args.name' trace.json)" './server 1000'
	done
}

@test "a program's name chooses its regions" {
	cp server other
	record --trace sh -c './server 200; ./other 400' >/dev/null
	is "$(regions request ./server)" 200
	is "$(regions request image:other)" 400
}

@test "the lists of a trace follow -t and -r, and refuse a key that regions lack" {
	for list in --longest=regions --longest=waits; do
		half=$(value '.[0].ms / 2' $list)
		is "$(value 'map(.ms) | tojson' $list -t 50)" "$(value "map(.ms | select(. >= $half)) | tojson" $list)"
		is "$(value 'tojson' $list -r)" "$(value 'reverse | tojson' $list)"
	done
	is "$(value 'map(.function) | join(",")' --slowest=1 -t 100)" '[the region]'
	is "$(value '.[1:] | tojson' --slowest=1 -r)" "$(value '.[1:] | reverse | tojson' --slowest=1)"
	run -1 opreport --longest=regions --by=wait
	[[ $output == *'cannot show wait'*'--where wait='* ]]
}

@test "the longest waits are chosen by their waiter" {
	is "$(value 'map(.waiter) | unique | join(",")' --longest=waits -i ask_database)" ask_database
	is "$(value 'map(select(.waiter == "ask_database")) | length' --longest=waits -e ask_database)" 0
}

@test "a region that the end of the recording cuts off is marked, and no other" {
	unfinished() { value 'map(select(.mostly | endswith("(unfinished)")).region) | join(",")' --longest=regions "$@"; }
	is "$(unfinished)" ''
	workload stuck "${WITH_MARKERS[@]}"
	record --trace --off-cpu --duration=1 ./stuck
	is "$(regions finished)" 2
	is "$(unfinished)" outer,inner
	is "$(unfinished "tid:$(value '.[0].tid' --longest=regions)" event:off-cpu)" outer,inner
	opreport --slowest=50 2>&1 | grep '2 of 4 regions were unfinished'
}

@test "what a profile lacks is named, with the flag for it" {
	record --trace ./three 5 0 0
	run -1 opreport --longest=regions
	[[ $output == *opscope_region_begin* ]]
	run -1 opreport --longest=waits
	[[ $output == *--off-cpu* ]]
	record ./three 5 0 0
	for command in 'opreport --longest=regions' 'opreport --slowest=1' 'opexport --to=trace'; do
		# shellcheck disable=SC2086 # several words
		run -1 $command
		[[ $output == *'has no trace'*--trace* ]]
	done
	run ! operf --trace --heap touch ran
	[ ! -e ran ]
}

@test "no marker is lost in a hurry, in threads or after a fork, and few go through the kernel" {
	record --trace ./server -50000
	is "$(regions hasty)" 150000
	need strace
	record --trace strace -f -c -e trace=memfd_create -o calls ./server -20000
	is "$(regions hasty)" 60000
	between "$(awk '/memfd_create/ { print $4 }' calls)" 100 40000
}

@test "a program linked with the first release's library has its regions" {
	gcc -O2 -D_GNU_SOURCE -pthread -I "$ROOT/include" "$WORKLOADS"/{server,first_markers}.c -o old
	record --trace ./old 300 >/dev/null
	is "$(regions request)" 300
}

@test "an ordinary user has a trace, and so has a process in its own namespace" {
	rm -r oprofile_data
	# It runs for about 3 ms in user code, and a report needs one sample.
	as_user operf --trace --frequency=10000 ./server -3000
	is "$(regions hasty)" 9000
	need_namespaces
	record -d other --trace unshare -Urpf ./server -3000
	is "$(regions hasty --session-dir=other)" 9000
}

@test "a trace outlasts kill -9, and damage costs only its own block" {
	start ./three 100000 0 0
	start_operf --trace --pid=$!
	has_traced() { (($(total --since=+0.000001s 2>/dev/null || echo 0) >= $1)); }
	await has_traced 8000
	kill -KILL "$OPERF"
	traced=$(total --since=+0.000001s)
	mostly "$traced" "$(total)" 50
	printf damage | dd of="$(echo oprofile_data/samples/current/*.optrace)" bs=1 seek=60 conv=notrunc
	between "$(total --since=+0.000001s)" 1 $((traced - 1))
	opreport --since=+0.000001s 2>&1 >/dev/null | grep 'the trace of .* is damaged'
}

@test "damage to a block's size or times is reported" {
	local whole field
	cp -r oprofile_data/ copy
	whole=$(echo oprofile_data/samples/current/*.optrace)
	# The third byte of the size, the last of the earliest time, and all of the latest.
	for field in '10 \1' '31 \1' '32 \0\0\0\0\0\0\0\0'; do
		cp "$whole" copy/samples/current
		printf %b "${field#* }" | dd of="copy/samples/current/${whole##*/}" bs=1 seek="${field% *}" conv=notrunc
		opreport --session-dir=copy --since=+0.001s --until=+100s 2>&1 >/dev/null | grep 'the trace of .* is damaged'
	done
}

@test "the daemon's trace keeps its newest part within the limit, and --save takes it" {
	export HOME=$PWD
	unset SUDO_UID PKEXEC_UID
	ctl() { opctl --session-dir="$PWD/daemon" "$@"; }
	OPSCOPE_MARKERS=1 start ./server -100000000
	ctl --start --trace --trace-size=512K --pid=$!
	has_dropped() { ls daemon/samples/current/*.optrace && ! ls daemon/samples/current/*.00000000.optrace; }
	await has_dropped
	ctl --save=incident
	between "$(cat daemon/samples/incident/*.optrace | wc -c)" 100000 $((512 << 10))
	between "$(regions hasty --session-dir=daemon session:incident)" 10000 10000000
	opreport --session-dir=daemon session:incident --until=+0.1s 2>&1 | grep 'the trace keeps only what came after'
}

@test "a region that began before a trimmed trace says so, in reports and on the page" {
	need opview node chromium
	record --trace ./three 30 0 0
	record --append --trace --trace-size=64K ./spans flood
	run -1 opreport --by=time,symbol
	[[ $output =~ after\ (\+[0-9.]+s) ]]
	local since=${BASH_REMATCH[1]}
	opreport --by=time,symbol --since="$since"
	run -0 opreport --longest=regions --where region=all --since="$since"
	[[ $output == *'% trimmed)'* && $output == *'before the oldest samples'* ]]
	opview -o flood.html
	node "$ROOT/tests/page/trace.mjs" trimmed
}

@test "a page that holds only the start of a trace has its open regions' whole lengths" {
	need opview node chromium
	record --trace ./spans flood
	opview -o flood.html
	node "$ROOT/tests/page/trace.mjs" cut
}

@test "--image with a library says that its programs' regions are left out" {
	local libc
	libc=$(ldd server | awk '/libc\.so/ { print $3 }')
	record -d library --trace --image="$libc,vmlinux" ./server 300
	opreport --session-dir=library 2>&1 | grep 'only for the programs that it names'
	record -d program --trace --image="$libc,$PWD/server" ./server 300
	run -0 opreport --session-dir=program --longest=regions
	[[ $output != *'only for the programs'* ]]
}

@test "a pack has the trace, unless it is narrowed" {
	oparchive --pack=whole
	opimport -d opened whole
	is "$(regions request --session-dir=opened)" 1000
	oparchive --pack=part --where=symbol=rare
	opimport -d narrowed part
	run -1 opreport --session-dir=narrowed --longest=regions
}

@test "in a range, a long wait has as many samples as its time slices give the page" {
	record --trace --off-cpu --time-slices=50 sleep 1
	range=(event:off-cpu --where=wait=sleep --since=+0.1s)
	sliced=$(value 'map(.samples) | add' --by=time "${range[@]}")
	((sliced >= 18))
	is "$(value '.[0].samples' --by=event "${range[@]}")" "$sliced"
}

@test "an imported perf.data can be traced" {
	need perf
	OPSCOPE_MARKERS=1 perf --buildid-dir "$PWD/cache" record -q -N --no-bpf-event -e cpu-clock:u ./server 400 >/dev/null
	opimport -d imported --trace perf.data
	is "$(regions request --session-dir=imported)" 400
	is "$(value 'map(select(.mostly | test("in rare"))) | length' --session-dir=imported --longest=regions)" 2
}

@test "speedscope's importer of Trace Event JSON finds the time of a wait" {
	need node chromium
	opexport --to=trace -o trace.json
	is "$(jq '[.traceEvents[] | select(.ph == "b" and .name == "request")] | length' trace.json)" 1000
	is "$(jq -r '.traceEvents[] | select(.name == "process_name").args.name' trace.json)" './server 1000'
	node "$ROOT/tests/page/speedscope.mjs" sandwich "$PWD/trace.json" | tee table
	about "$(awk '/wait: sleep/ { print $1 + 0 }' table)" "$(measured 333)" 20
}

@test "the page zooms from a build's processes down to one region's samples" {
	need opview node chromium make
	opview -o server.html
	printf 'all: a b\na:\n\t./three 5 0 0\nb:\n\t./three 30 0 0; true\n' >Makefile
	MAKEFLAGS='' record -d build --trace make -j2
	opview --session-dir=build -o build.html
	node "$ROOT/tests/page/trace.mjs" zoom,build,filter
}

@test "damaged traces are read cleanly under the sanitizers" {
	[[ -x $ROOT/build/asan/bin/opreport ]] || skip "run make sanitized"
	"$ROOT/tests/tools/fuzz.py" 20 oprofile_data/samples/current/*.optrace "$ROOT/build/asan/bin/opreport" --slowest=1
	"$ROOT/build/asan/bin/opexport" --to=trace -o out
}

@test "a long wait has the row of time in which it began" {
	value 'map(select(.wait == "sleep"))[0] | (.since | .[1:-1] | tonumber) - .time | . >= 0 and . < 0.1' \
		--longest=waits --by=time,wait | grep true
}

@test "chosen symbols narrow the longest waits and the export" {
	run -1 opreport --longest=waits -i absent
	[[ $output == *'the chosen functions leave no samples'* ]]
	(($(opexport --to=trace -i "$(value '.[0].symbol' --by=symbol event:off-cpu)" | wc -c) < $(opexport --to=trace | wc -c)))
}

@test "the export says when it leaves out an event's samples" {
	record --trace --off-cpu ./three 5 0 0
	run -0 opexport --to=trace -o trace.json
	[[ $output != *'only the samples'* ]]
	operf --trace -e page-faults:1,cpu-clock:1000000 ./three 5 0 0
	run -0 opexport --to=trace -o trace.json
	[[ $output == *'only the samples of cpu-clock are exported'* ]]
}

@test "an archive that leaves the trace out says so, and so does a report beside an untraced recording" {
	oparchive --arguments=no --pack=pack 2>&1 | grep 'the trace is left out'
	record --append --off-cpu ./three 1 0 0
	opreport --longest=waits 2>&1 | grep 'some of the recordings have no trace'
}

@test "a region that is open at exec() ends there" {
	cat >replaced.c <<-'EOF'
		#include <opscope.h>
		#include <unistd.h>
		int main(void) { opscope_region_begin("before"); usleep(50000); execlp("true", "true", NULL); }
	EOF
	gcc replaced.c "${WITH_MARKERS[@]}" -o replaced
	record --trace ./replaced
	is "$(regions before)" 1
}

@test "so does one of a thread that is not the leader" {
	record --trace ./spans exec
	is "$(regions caller)" 1
	is "$(regions leader)" 1
	opreport --longest=regions 2>&1 | grep '2 of 2 regions were unfinished'
}

@test "a region is kept whole if any of it was recorded" {
	record --trace --start-paused ./spans paused-regions
	is "$(value 'map(.region) | sort | join(",")' --longest=regions)" ends-paused,open,starts-paused
	value 'all(.ms >= 100)' --longest=regions | grep true
	opreport --longest=regions | grep 'open .*(unfinished)'
}

@test "a wait counts for its time outside pauses" {
	record --trace --off-cpu --start-paused ./spans paused-waits >truth
	for range in '' --since=+0.000001s; do
		about "$(value 'map(select(.object == "held_lock"))[0].seconds' --waits ${range:+"$range"})" \
			"$(<truth)" 5
	done
	value 'map(select(.object == "held_lock")) | length == 2 and all(.ms < 450)' --longest=waits | grep true
}

@test "a region that hangs shows while it lasts, and after kill -9" {
	start_operf --trace ./spans hang
	has_lasted() { value 'any(.region == "hung" and .ms > 1500)' --longest=regions 2>/dev/null | grep -q true; }
	await has_lasted
	pid=$(pgrep -P "$OPERF" spans)
	kill -KILL "$OPERF" "$pid"
	is "$(value 'map(select(.mostly | test("unfinished")).region) | sort | join(",")' --longest=regions)" hung,hung-later
	is "$(regions hung) $(regions brief)" '1 1'
	run -0 opreport --longest=regions
	[[ $output != *'partly in a pause'* ]]
}

@test "a trace that was cut short is noted, and does not stand in for the sums" {
	truncate -s -10 oprofile_data/samples/current/*.optrace
	opreport --longest=regions 2>&1 | grep 'the end of the trace of .* is missing'
	is "$(total event:cpu-clock --since=+0.000001s)" "$(total event:cpu-clock)"
}

@test "a region's time in a pause is noted" {
	run -0 opreport --longest=regions
	[[ $output != *'partly in a pause'* ]]
	record --trace --start-paused ./spans paused-regions
	opreport --longest=regions 2>&1 | grep 'partly in a pause'
}

@test "thousands of pauses leave a wait its length, and do not make thousands of it" {
	record --off-cpu --start-paused ./spans many-pauses >truth
	about "$(value 'map(select(.object == "held_lock"))[0].seconds' --waits)" "$(<truth)" 10
	between "$(value 'map(select(.object == "held_lock"))[0].waits' --waits)" 1 200
}

@test "with several collectors, a region and a process are there once" {
	record --trace --collectors=2 --start-paused ./spans paused-regions
	is "$(regions ends-paused)" 1
	is "$(opexport --to=trace | grep -c '"process_name"')" 1
}

@test "a region that was mostly not sampled says that first" {
	cat >dozy.c <<-EOF
		#include <unistd.h>
		#include "burn.h"
		#include "opscope.h"
		int main(void) { opscope_region_begin("dozy"); BURN(20000); usleep(300000); opscope_region_end(); }
	EOF
	gcc -O1 -I "$WORKLOADS" dozy.c "${WITH_MARKERS[@]}" -o dozy
	record --trace ./dozy
	opreport --longest=regions | grep -E '9[0-9]% not sampled, [0-9]% running in main'
}

@test "a refused export leaves the file that it would have replaced" {
	record ./three 10 0 0
	echo earlier >kept.json
	run -1 opexport --to=trace -o kept.json
	is "$(<kept.json)" earlier
}

# one_region NAME WORK [FIRST]: a program whose only region runs the C statement WORK.
one_region() {
	gcc -O2 -g -I"$WORKLOADS" -x c - -x none -o "$1" "${WITH_MARKERS[@]}" <<-END
		#include <opscope.h>
		#include <sys/wait.h>
		#include <unistd.h>
		#include "burn.h"
		int main(void) { ${3-}; opscope_region_begin("$1"); $2; opscope_region_end(); }
	END
}

@test "ranks with the same tid keep their regions' samples apart" {
	need_root
	local to_100='while (getpid() < 100) if (fork()) return wait(NULL) < 0'
	one_region compute 'BURN(900000)' "$to_100"
	one_region fetch 'usleep(100000)' "$to_100; usleep(500000)"
	rank() { PMI_RANK=$1 PMI_SIZE=2 PMI_JOBID=1 unshare -pf --mount-proc operf -d job --trace "./$2"; }
	mostly() { value '.[] | select(.region == "compute") | .mostly' --session-dir=job --longest=regions "$@"; }
	start rank 0 compute
	rank 1 fetch
	wait $!
	is "$(value 'map(.tid) | "\(length) \(unique | length)"' --session-dir=job --longest=regions)" '2 1'
	[[ $(mostly) == *'running in main' ]]
	is "$(mostly)" "$(mostly rank:0)"
}

@test "regions of recordings at two rates all have their samples" {
	one_region compute 'BURN(100000)'
	operf --trace ./compute
	operf --trace --append --frequency=4000 ./compute
	is "$(value 'map(select(.mostly | test("^[0-9]+% running"))) | length' --longest=regions)" 2
}
