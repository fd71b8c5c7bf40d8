#!/usr/bin/env bats
# Each export is read by the program that it is for.
load helpers
load reports

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	session current <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|10|10|app|/bin/app
		sample|400|/bin/app=main|/bin/app=walk|/bin/app=leaf
		sample|100|/bin/app=main|/bin/app=walk
		sample|250|/bin/app=main|vmlinux=fault
	END
}

@test "folded stacks" {
	is "$(opexport --to=folded | sort)" $'main;fault_[k] 250\nmain;walk 100\nmain;walk;leaf 400'
}

@test "pprof reads each function's own and total time" {
	need go
	opexport --to=pprof -o out.pb.gz
	HOME=$PWD go tool pprof -symbolize=none -top -unit=ms out.pb.gz | tee top
	is "$(awk '$NF == "walk" { print $1, $4 }' top)" '100ms 500ms'
	is "$(awk '$NF == "main" { print $1, $4 }' top)" '0 750ms'
}

@test "pprof has no mapping of a program that a filter leaves out" {
	need go
	session current <<<$'event|cpu-clock|1000000|8\nthread|11|11|other|/bin/other\nsample|5|/bin/other=main'
	mappings() {
		opexport --to=pprof -o out.pb.gz "$@"
		HOME=$PWD go tool pprof -symbolize=none -raw out.pb.gz | awk '/^[0-9]+: 0x/ { print $3 }' | sort | xargs
	}
	is "$(mappings)" '/bin/app /bin/other vmlinux'
	is "$(mappings --where=process=app)" '/bin/app vmlinux'
}

@test "pprof's time is that of the chosen range" {
	need go
	session sliced <<-END
		meta|time.start|1900000000000000000
		meta|time.duration|9000000000
		meta|time.slice-ms|1000
		thread|10|10|app|/bin/app
		event|cpu-clock|1000000|8
		slice|7
		sample|400|/bin/app=main
	END
	opexport --to=pprof -o out.pb.gz --since=+5s session:sliced
	TZ=UTC HOME=$PWD go tool pprof -symbolize=none -raw out.pb.gz | tee raw
	grep "^Time: $(date -u -d @1900000005 '+%F %T')" raw
	grep -x 'Duration: 4s' raw
}

@test "pprof reads a profile in which only waits have cut stacks" {
	need go
	session waiting <<-END
		meta|stack.depth|64
		thread|10|10|app|/bin/app
		event|cpu-clock|1000000|8
		sample|400|/bin/app=main|/bin/app=leaf
		event|off-cpu|1|72
		wait|4
		sample|2x2000000000|cut|/bin/app=nap
	END
	opexport --to=pprof -o out.pb.gz session:waiting
	HOME=$PWD go tool pprof -symbolize=none -top -unit=ms out.pb.gz | tee top
	is "$(awk '$NF == "leaf" { print $1 }' top)" 400ms
	opexport --to=pprof --event=off-cpu -o out.pb.gz session:waiting
	HOME=$PWD go tool pprof -symbolize=none -top -unit=ms out.pb.gz | tee top
	is "$(awk '$NF == "nap" { print $1 }' top)" 2000ms
}

@test "speedscope reads each function's total and own time" {
	need node chromium
	opexport --to=speedscope -o out.json
	node "$ROOT/tests/page/speedscope.mjs" sandwich "$PWD/out.json" | tee table
	grep -E '^500\.00ms \(67%\) 100\.00ms \(13%\) walk$' table
	grep -E '^750\.00ms \(100%\) 0\.00ns .* main$' table
}

@test "callgrind_annotate reads own and inclusive costs" {
	need callgrind_annotate
	opexport --to=callgrind -o out
	cost() { callgrind_annotate --auto=no "$@" out | tee /dev/stderr | awk '/:walk/ { gsub(",", "", $1); print $1 + 0 }'; }
	about "$(cost --inclusive=yes)" $((5 * $(cost))) 0
	callgrind_annotate --auto=no out | grep -E '\(13\.33%\).*:walk'
}

@test "so it does in the folder of the source" {
	need callgrind_annotate
	cp "$WORKLOADS"/{three.c,burn.h} .
	gcc -O2 -g three.c -o three
	operf -g ./three 10 0 0
	opexport --to=callgrind -o out
	is "$(callgrind_annotate --auto=no --inclusive=yes out | grep -c ':hot_first')" 1
}

@test "OProfile's format gives the same symbols when it is read back" {
	workload three
	operf -e cpu-clock:250000:0:0:1 ./three 12 6 2
	opexport --to=oprofile -o old
	find old -path '*{root}*{dep}*' | grep -q three
	is "$(opreport --session-dir=old --by=symbol --format=csv -i hot_first,hot_second,hot_third | cut -d , -f -3)" \
		"$(opreport --by=symbol --format=csv -i hot_first,hot_second,hot_third | cut -d , -f -3)"
}

@test "formats that count samples keep the shares of samples that differ in weight" {
	session uneven <<-END
		meta|stack.depth|64
		event|page-faults|500|4
		thread|10|10|app|/bin/app
		sample|120x1000|/bin/app=main
		sample|80x9000|/lib/heavy=fill
	END
	is "$(opexport --to=folded session:uneven | sort)" $'fill 180\nmain 20'
	opexport --to=oprofile session:uneven -o back
	is "$(value 'map("\(.image) \(.samples)") | join(" ")' --session-dir=back --by=image)" \
		'/lib/heavy 180 /bin/app 20'
}

@test "a function that is inlined into itself costs callgrind_annotate no more than all" {
	need callgrind_annotate
	echo 'long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); } int main(int argc, char **argv) { return !fib(39 + argc); }' >fib.c
	gcc -O2 -g fib.c -o fib
	operf -g -d recursive ./fib
	opexport --session-dir=recursive --to=callgrind -o out
	callgrind_annotate --auto=no --inclusive=yes out | tee listing
	most=$(grep -oP '[0-9.]+(?=%\).*:fib)' listing | sort -n | tail -n 1)
	jq -en "$most >= 90 and $most <= 100"
}

@test "callgrind_annotate keeps apart the namesakes of binaries without lines" {
	need callgrind_annotate
	session current <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|11|11|other|/bin/other
		sample|250|/bin/other=main
	END
	opexport --to=callgrind -o out
	callgrind_annotate --inclusive=yes --auto=no out | tee listing
	grep -E '^750,000,000 .*:main \(/bin/app\)' listing
	grep -E '^250,000,000 .*:main \(/bin/other\)' listing
	grep -E '^500,000,000 .*:walk \[' listing
}

@test "of one event at two rates the fuller is exported, and the other can be chosen as told" {
	printf '%s\n' 'event|cpu-clock|500000|8' 'thread|10|10|app|/bin/app' 'sample|7|/bin/app=rare' |
		session current
	run -0 opexport --to=folded
	[[ $output == *'main;walk 100'* && $output == *'count:500000 chooses another'* ]]
	is "$(opexport --to=folded count:500000)" '[cut];rare 7'
	run -1 opgprof event:cpu-clock
	[[ $output == *'as in count:500000'* ]]
}

@test "an unknown format or event is refused" {
	run -1 opexport --to=svg
	[[ $output == *'folded, pprof'* ]]
	run -1 opexport --to=folded --event=off-cpu
	[[ $output == *'Its events are: cpu-clock'* ]]
}
