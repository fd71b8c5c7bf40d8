#!/usr/bin/env bats
# Reports of the heap on a session of known counts.
load helpers
load reports

# Ten samples, two of them cut. Six are live, and eight were at the peak.
setup() {
	local stack='/app=main|job.py=work@job.py:3|/lib/libvm.so=grow'
	cd "$BATS_TEST_TMPDIR" || return
	session current <<-END
		meta|stack.depth|64
		thread|1|1|app|/app
		region|load
		event|heap-allocated|1024|128
		sample|8|$stack
		sample|2|cut|/lib/libvm.so=grow
		event|heap-live|1024|384
		sample|4|$stack
		sample|2|cut|/lib/libvm.so=grow
		event|heap-peak|1024|384
		sample|6|$stack
		sample|2|cut|/lib/libvm.so=grow
	END
}

@test "a sample counts once among the whole stacks, for all of the heap's events" {
	run -0 opreport --total
	[[ $output == *'Whole stacks: 80.00% (2 of 10 are cut)'* ]]
	[[ $output == *'20.0% of the stacks are cut'* ]]
	opreport --total event:heap-live | grep -F '(2 of 6 are cut)'
}

@test "the remedy for a level over time says what time slices do to it" {
	run -1 opreport --by=time event:heap-live --where=region=load
	[[ $output == *--time-slices*'not levels'*'time of its allocation'* ]]
	run -1 opreport --by=time event:heap-allocated --where=region=load
	[[ $output == *--time-slices* && $output != *level* ]]
}

@test "opannotate names the library that has no lines, and leads to its callers' lines" {
	gcc -shared -o libvm.so -x c - <<<'void grow(void) {}'
	session library <<-END
		meta|stack.depth|64
		thread|1|1|app|/app
		event|heap-live|1024|384
		sample|4|job.py=work@job.py:3|$PWD/libvm.so+0x1000
	END
	run -1 opannotate --source session:library
	[[ $output == *'most is in '*libvm.so*--by=own-line* ]]
	opreport --by=own-line session:library | grep job.py:3
}

@test "a peak that is summed over ranks says so" {
	for rank in 0 1; do
		printf '%s\n' "meta|rank|$rank" 'thread|1|1|app|/app' 'event|heap-peak|1024|384' \
			'sample|6|/app=main' | session job
	done
	opreport --by=symbol session:job 2>&1 | grep "each rank's own peak"
	for chosen in --by=rank rank:0; do
		run -0 opreport "$chosen" session:job
		[[ $output != *"own peak"* ]]
	done
}

@test "a leak is found among recordings of different intervals" {
	for part in 1024:small:2 2048:large:198; do
		IFS=: read -r interval function megabytes <<<"$part"
		printf '%s\n' 'meta|stack.depth|64' 'thread|1|1|app|/app' "event|heap-live|$interval|384" \
			"sample|100x$((megabytes << 20))|/app=$function" | session appended
	done
	is "$(opadvise --format=json session:appended | jq -r '.findings[] | select(.rule == "leak") | "\(.symbol) \(.percent)"')" 'large 99'
}

@test "a leak's share says when it is not of the peak" {
	session peaked <<-END
		meta|stack.depth|64
		thread|1|1|app|/app
		event|heap-live|1024|384
		sample|100x$((2 << 20))|/app=small
		event|heap-peak|1024|384
		sample|100x$((200 << 20))|/app=large
	END
	opadvise --format=json session:peaked | jq -e 'all(.findings[]; .rule != "leak")'
	opadvise --format=json session:peaked event:heap-live |
		jq -e '.findings[] | select(.rule == "leak") | .evidence | contains("Without heap-peak")'
}

@test "a finding in a wrapper of malloc() names its heaviest caller" {
	session wrapped <<-END
		meta|stack.depth|64
		thread|1|1|app|/app
		event|heap-live|1024|384
		sample|100x$((30 << 20))|/app=main|/app=parse|/app=xmalloc
		sample|100x$((10 << 20))|/app=main|/app=print|/app=xmalloc
	END
	opadvise session:wrapped | grep 'heaviest caller is parse, with 75%'
}
