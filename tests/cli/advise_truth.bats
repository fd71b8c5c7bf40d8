#!/usr/bin/env bats
# opadvise says nothing false: of what a function is, of units, and of places.
load helpers
load advice
load operf
load reports

setup_file() {
	g++ -O2 -g "$WORKLOADS/lookalikes.cc" -o "$BATS_FILE_TMPDIR/lookalikes"
}

setup() {
	operf_setup
	cp "$BATS_FILE_TMPDIR/lookalikes" .
}

teardown() { operf_teardown; }

@test "a function is no library routine for the start of its name, also in a static program" {
	record -g ./lookalikes names
	is_silent allocator
	is_silent memory-copies
	g++ -O2 -g -static "$WORKLOADS/lookalikes.cc" -o lookalikes
	record -g ./lookalikes names
	is_silent allocator
	is_silent memory-copies
	record -g ./lookalikes vector
	fires allocator
}

@test "a program's own static free() is not the allocator" {
	cat >own.c <<-'END'
		static __attribute__((noipa)) void free(void) { for (volatile long i = 0; i < 100000000; i++); }
		int main(void) { free(); }
	END
	gcc -O2 -g -fno-builtin own.c -o own
	record -g ./own
	is_silent allocator
}

@test "the place is the user's line, and not a header's" {
	record -g ./lookalikes vector
	[[ $(finding allocator .file) == */lookalikes.cc ]]
	is "$(finding allocator .symbol)" 'grow()'
	opreport --by=own-line --format=json | jq -e '.rows[0]."own-line" | contains("lookalikes.cc:")'
	record ./lookalikes divide
	is "$(finding hot-division .line)" "$(line_of 'the division' lookalikes.cc)"
}

@test "a copy with no known caller has no place" {
	workload faults
	record ./faults memory-copies
	is "$(finding memory-copies '[.rule, .symbol, .file] | join(",")')" memory-copies,,
}

@test "a virtual method is not told to be inline, with stacks or without" {
	record -g ./lookalikes virtual
	is_silent worth-inlining
	record ./lookalikes virtual
	is_silent worth-inlining
}

@test "-O0 is read from the debug information, also when no one function is hot" {
	{
		echo 'unsigned long a, b, turns;'
		for n in {1..50}; do
			echo "void f$n(void) { for (turns = 0; turns < 2000000; turns++) b ^= a += b + 1; }"
		done
		echo "int main(void) { $(printf 'f%d(); ' {1..50}) }"
	} >many.c
	gcc -g many.c -o many
	record ./many
	between "$(finding unoptimised '.percent | floor')" 80 100
	is "$(jq '[.findings[] | select(.flaw | not)] | length' advice.json)" 1
}

@test "page faults and cache misses are not called time" {
	workload faults
	operf -g -e page-faults:1 ./faults page-faults
	run -0 opadvise
	[[ $output == *'Many page faults'*' page-faults'*page_faults* && ${output,,} != *@(much|the)" time"* ]]
	rm -r oprofile_data
	session current <<-END
		event|cache-misses|1000
		thread|1|1|app|/app
		sample|300|/lib/libc.so.6=malloc
		sample|100|/app=work
	END
	run -0 opadvise
	[[ $output == *'At stake: 75.0%, 300000 cache-misses'* && ${output,,} != *@(much|the)" time"* ]]
}

@test "flaws come after the findings, each with its command" {
	need dpkg-query
	workload faults -g0
	record -g --frequency=400 ./faults allocator
	run -0 opadvise
	[[ $output == *'[allocator]'*'Flaws of the profile'*'operf -g --frequency=10000 ./faults allocator'* ]]
	record gzip -9 <"$BIN/opreport" >packed
	[[ $(finding no-debug-info .remedy) == *'sudo apt install gzip-dbgsym'* ]]
}

@test "a command whose words have spaces is not offered without its quotes" {
	record perl -e 'rand for 1..100000'
	[[ $(finding few-samples .remedy) == *' perl ...`'* ]]
}

# remedy_for_few EVENT: for 20 samples of that line of a session.
remedy_for_few() {
	rm -rf oprofile_data
	printf '%s\n' "event|$1" 'thread|1|1|app|/app' 'sample|20|/app=f' | session current
	finding few-samples .remedy
}

@test "to sample more often is advised only with a rate that is higher" {
	[[ $(remedy_for_few 'cpu-clock|1000000|8') == *--frequency=10000* ]]
	[[ $(remedy_for_few 'cpu-clock|4000|12') == *--frequency=10000* ]]
	is "$(remedy_for_few 'cpu-clock|50000|8')" 'Profile a longer run.'
	is "$(remedy_for_few 'cpu-clock|10000|12')" 'Profile a longer run.'
	is "$(remedy_for_few 'cache-misses|20000|4')" 'Profile a longer run.'
	[[ $(remedy_for_few 'cache-misses|20000') == *'-e cache-misses:2000 '* ]]
}

@test "a binary that was not found is not said to lack -g" {
	session current <<<$'event|cpu-clock|1000000|8\nthread|1|1|app|/app\nsample|1000|/app=f'
	[[ $(finding no-debug-info .remedy) == *--image-path* ]]
}
