#!/usr/bin/env bats
# Why stacks are cut or code has no names, and whether the remedy fits.
load helpers
load reports

# The numbers of enum db_cut.
DEEP=1 LIMIT=2 NO_RULES=3 GENERATED=4 NO_COPY=6

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# cuts SOURCE DEPTH: a session with 700 whole stacks, and the lines of standard input.
cuts() {
	rm -rf oprofile_data
	session current <<-END
		meta|source|$1
		meta|stack.depth|$2
		event|cpu-clock|1000000|8
		thread|10|10|app|/bin/app
		sample|700|/bin/app=main|/bin/app=work
		$(cat)
	END
}

mixed() {
	cuts perf 4096 <<-END
		sample|150|cut:$NO_RULES|/lib/libgmp.so=mul|/lib/libgmp.so=add
		sample|50|cut:$NO_RULES|/lib/libz.so=deflate|/bin/app=work
		sample|95|cut:$DEEP|/bin/app=descend|/bin/app=work
		sample|5|cut:$NO_COPY|/bin/app=work
	END
}

# notes OPREPORT_ARG...
notes() {
	opreport --format=json "$@" 2>/dev/null | jq -r '.profile.notes[]' | tee /dev/stderr
}

@test "cuts are counted by cause, and by the outermost image that was reached" {
	mixed
	is "$(value 'map("\(.cut) \(."cut-image") \(.samples)") | join(", ")' --by=cut,cut-image)" \
		'none [none] 700, no-rules /lib/libgmp.so 150, too-deep /bin/app 95, no-rules /lib/libz.so 50, no-copy /bin/app 5'
	is "$(opexport --to=folded --where=cut-image=libz.so)" '[cut];deflate;work 50'
	is "$(samples symbol work --where='cut!=none')" 150
	cp -r oprofile_data/samples/{current,previous}
	is "$(value '.[] | select(."cut-image" == "[none]") | .baseline_samples' --by=cut-image \
		'{' session:previous '}' '{' session:current '}')" 700
}

@test "every cause has a name and a remedy of its own, and a later release's is unknown" {
	for cause in {0..12} 200; do echo "sample|1000|cut:$cause|/bin/app=work"; done | cuts perf 64
	is "$(value 'map(.cut) | unique | length' --by=cut)" 14
	is "$(samples cut unknown)" 2000
	is "$(opadvise --format=json | jq '[.findings[] | select(.rule == "cut-stacks").remedy] | unique | length')" 13
}

@test "the largest causes are told, and opadvise says the same" {
	mixed
	notes --total >told
	grep -F '70.0% of the stacks are whole' told
	grep -A 1 -E '^20.0% .*no unwind rules, in libgmp.so \(15.0%\) and libz.so \(5.0%\)\. .*-fasynchronous' told |
		grep -E '^9.5% .*64 KB.*--source=module'
	is "$(grep -c module told)" 1
	run -1 grep -F 0.5% told
	is "$(opadvise --format=json | jq -r '.findings[] | select(.rule == "cut-stacks") | "\(.evidence) \(.remedy)"')" \
		"$(tail -n 2 told)"
}

@test "a remedy fits the source and the depth of the recording" {
	cuts module 4096 <<<"sample|300|cut:$DEEP|/bin/app=work"
	[[ $(notes --total) == *'256 KB'* && $(notes --total) != *--source* ]]
	cuts perf.data 4096 <<<"sample|300|cut:$NO_COPY|/bin/app=work"
	[[ $(notes --total) == *'--call-graph dwarf'* ]]
	cuts perf 8 <<<"sample|300|cut:$LIMIT|/bin/app=work"
	[[ $(notes --total) == *--callgraph=4096* && $(notes --total) != *module* ]]
	cuts perf 4096 <<<"sample|300|cut:$LIMIT|/bin/app=work"
	[[ $(notes --total) == *recursion* && $(notes --total) != *--callgraph* ]]
}

@test "a stack that crosses an absent page says so, and not that the rate is too high" {
	workload hole
	operf -g -e cpu-clock:1000000 ./hole again
	(($(samples cut absent-page) > 200))
	[[ $(notes --total) == *'not in memory, in hole'* && $(notes --total) != *--frequency* ]]
}

@test "so does a fault on the stack's own new page" {
	echo 'void descend(int n) { volatile char room[512]; room[0] = n; if (n) descend(n - 1); }
		int main(void) { descend(80); }' >descend.c
	gcc descend.c -o descend
	operf -g -e page-faults:1 ./descend
	(($(samples cut absent-page) >= 5 && $(samples cut no-copy) == 0))
}

@test "waits whose stacks were too large to copy say so" {
	cuts perf 4096 <<-END
		event|off-cpu|1|72
		sample|10x3000000000|/bin/app=main|/bin/app=fetch
		sample|10x1000000000|cut:$DEEP|/bin/app=copy
	END
	[[ $(notes --waits) == *'25% of the waiting time lacks its outer callers: those stacks are larger than the 16 KB'* ]]
}

@test "a few cuts, or a report without stacks, get no note" {
	cuts perf 4096 <<<"sample|5|cut:$DEEP|/bin/app=work"
	[[ $(notes --total) != *stacks* ]]
	mixed
	[[ $(notes --by=symbol) != *stacks* ]]
}

@test "a flat profile in CPython's loop is told of -g, and one with stacks is not" {
	flat=$'event|cpu-clock|1000000|8\nthread|1|1|python3|/bin/python3\nsample|50|/bin/python3=_PyEval_EvalFrameDefault'
	session flat <<<"$flat"
	[[ $(notes --by=symbol session:flat) == *CPython*'operf -g'* ]]
	is "$(samples cut '[unknown]' session:flat)" 50
	session deep <<<"meta|stack.depth|64"$'\n'"$flat"
	[[ $(notes --by=symbol session:deep) != *CPython* ]]
}

@test "each runtime is told its own missing flags, only where they matter" {
	cuts perf 4096 <<-END
		thread|11|11|ruby|/bin/ruby|runtime|Ruby|runtime.names|--for-names|runtime.stacks|--for-stacks
		sample|100|cut:$GENERATED|anon|/bin/ruby=helper
		thread|12|12|node|/bin/node|runtime|Node|runtime.names|--unneeded
		sample|100|/bin/node=main|/bin/node=parse
		thread|13|13|other|/bin/other
		sample|100|cut:$GENERATED|anon
	END
	notes --total >told
	grep -E '^10% .*no names\. Run Ruby with --for-names\.$' told
	grep -E '^10.0% .*generated code.*Run Ruby with --for-stacks\.$' told
	grep -E '^10% .*no names\. If a JIT' told
	grep -E '^10.0% .*generated code.*Have the runtime' told
	run -1 grep Node told
	[[ $(notes --total --where=process=other) != *Ruby* ]]
}

@test "flags are not advised to a runtime that evidently wrote names" {
	cuts perf 4096 <<-END
		thread|11|11|php|/bin/php|runtime|PHP|runtime.names|--for-names
		sample|100|/bin/php=main|anon
		sample|100|/bin/php=main|[jit]=named
	END
	[[ $(notes --total) == *'PHP was told to write names'* ]]
}

@test "a runtime is known by its file, and its flags are read from its command and environment" {
	workload jit
	# advice NAME VARIABLE=VALUE: the note on the workload, run under that name.
	advice() {
		cp jit "$1"
		operf -e cpu-clock:1000000 env "$2" "./$1" silent load:0:x run:0:100 sleep:0:1000 2>/dev/null
		notes --by=image | grep 'no names'
	}
	[[ $(advice julia A=b) == *'If a JIT'* ]]
	[[ $(advice ruby3.3 NOT_RUBYOPT=--yjit-perf) == *'Run Ruby with --yjit-perf.' ]]
	[[ $(advice ruby3.3 'RUBYOPT=-w --yjit-perf') == *'Ruby was told'* ]]
	[[ $(advice nodejs 'NODE_OPTIONS=--interpreted_frames_native_stack --title=hush') == *'Run Node with --perf-basic-prof.' ]]
	oparchive --arguments=no -o kept
	run -1 grep -r hush kept/var/lib/oprofile/samples
}

@test "Node is told its flags, and not once it has them" {
	need node
	echo 'let x = 1;
		function work() { for (let i = 0; i < 1e6; i++) x = (Math.imul(x, 1103) + i) & 0xffffff; }
		while (process.cpuUsage().user < 500000) work();
		setTimeout(() => {}, 1000);
		require("fs").writeFileSync("pid", String(process.pid));' >busy.js
	operf -e cpu-clock:1000000 node busy.js
	[[ $(notes) == *'Run Node with --perf-basic-prof --interpreted-frames-native-stack.'* ]]
	operf -e cpu-clock:1000000 -g node --interpreted-frames-native-stack busy.js
	[[ $(notes --total) == *'Run Node with --perf-basic-prof.'* ]]
	NODE_OPTIONS=--perf-basic-prof operf -e cpu-clock:1000000 -g node busy.js
	rm "/tmp/perf-$(<pid).map"
	[[ $(notes --total) != *--perf* ]]
	value '.[].symbol' --by=symbol | grep work
}

@test "samples of a recording without stacks count as cut beside those of one with them" {
	session flat <<<$'event|cycles|1\nthread|1|1|app|/bin/app\nsample|60|/bin/app=leaf'
	session deep <<<$'meta|stack.depth|9\nevent|cycles|1\nthread|1|1|app|/bin/app\nsample|40|/bin/app=main|/bin/app=leaf'
	for order in flat,deep deep,flat; do
		is "$(samples cut flat session:$order)" 60
		is "$(opexport --to=folded session:$order | sort | xargs)" '[cut];leaf 60 main;leaf 40'
		opreport --total session:$order 2>&1 | grep '60.0% of the stacks are from a recording without stacks'
	done
	is "$(opexport --to=folded session:flat)" 'leaf 60'
}

@test "the share of lost samples leaves out the pieces of waits" {
	session current <<-EOF
		event|cycles|1
		thread|1|1|app|/bin/app
		sample|25|/bin/app=leaf
		loss|0|75
		event|off-cpu|1|79
		sample|900|/bin/app=leaf
	EOF
	opreport 2>&1 | grep '75.00% of the samples were lost'
}

@test "a frame that no copy reaches is too deep, and the heap has a limit of its own" {
	echo '#include <stdlib.h>
		void *volatile kept;
		void work(void) { for (volatile long n = 0; n < 200000000; n++); kept = malloc(8 << 20); }
		int main(void) { volatile char room[1 << 20]; room[0] = 0; work(); }' >vast.c
	gcc vast.c -o vast
	operf -g -e cpu-clock:1000000 ./vast
	(($(samples cut too-deep) > 10 * $(samples cut absent-page)))
	operf --heap ./vast
	[[ $(notes --total) == *'128 KB'* && $(notes --total) != *--source* ]]
}
