#!/usr/bin/env bats
# Every report on the frames that a runtime has named, in sessions of known counts.
load helpers
load reports

LIB=/usr/lib/python3.11
EVAL=\~/opt/python3=eval

# py FILE FUNCTION LINE: a frame.
py() {
	echo "$1=$2@$1:$3"
}

# python_session NAME FOLDER SAMPLES: the last are those of the hottest line.
python_session() {
	local top
	top="/opt/python3=_start|~/opt/python3=Py_Main|$EVAL|$(py "$2/job.py" '<module>' 6)|$EVAL"
	session "$1" <<-END
		meta|stack.depth|64
		meta|time.start|$(($(date +%s) + 60))000000000
		event|cpu-clock|1000000|8
		thread|10|10|python3|/opt/python3
		sample|$(($3 - 100))|$top|$(py "$2/job.py" work 3)|$EVAL
		sample|100|$top|$(py "$2/job.py" work 3)|~/opt/python3=add
		sample|200|$top|$(py "$2/job.py" work 2)|~/opt/python3=new|/lib/libc.so=malloc
		thread|11|11|python3|/opt/python3
		sample|150|$top|$(py "$2/job.py" work 2)|$EVAL
		sample|100|cut:3|~/opt/libpython.so=eval|$(py "$2/job.py" work 4)|$EVAL
		sample|50|cut:1|$EVAL|~/opt/python3=collect
	END
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	printf '%s\n' 'def work():' '    a = make()' '    a += 1' '    return a' '' 'work()' >job.py
	python_session current "$PWD" 500
	mkdir -p src/pkg
	printf '%s\n' 'class Main {' 'void run() {' 'spin();' '}}' >src/pkg/Main.java
	session java <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|20|20|java|/opt/java
		sample|300|/opt/java=main|[jit]=pkg.Main.run@pkg/Main.java:3
		sample|100|/opt/java=main|[jit]=pkg.Main.run@pkg/Main.java:0
		thread|21|21|java|/opt/java
		sample|100|/opt/java=main|[jit]=pkg.Main.run@pkg/Main.java:2
	END
}

FOLDED='[cut];collect 50
[cut];work 100
_start;<module>;work 650
_start;<module>;work;malloc 200'

@test "the language's frames stand for the interpreter's, with and without stacks" {
	is "$(opexport --to=folded | sort)" "$FOLDED"
	is "$(samples symbol work)" 750
	is "$(samples image "$PWD/job.py")" 750
	is "$(samples file "$PWD/job.py")" 750
	is "$(samples line "$PWD/job.py:3")" 500
	is "$(samples event cpu-clock lib-image:job.py)" 750
	is "$(samples event cpu-clock --where=line=job.py:2)" 150
	is "$(samples event cpu-clock --focus=work /opt/python3)" 950
	is "$(value '.[] | select(.symbol == "<module>").samples' --total)" 850
	is "$(samples caller '<module>')" 850
	is "$(samples cut-image /opt/libpython.so)" 100
	run -0 opreport -l
	[[ $output != *'cannot find '*job.py* ]]
}

@test "--interpreter-frames shows both, in every post-processor" {
	opexport --to=folded --interpreter-frames | grep -Fx '_start;Py_Main;eval;<module>;eval;work;add 100'
	is "$(samples symbol eval --interpreter-frames)" 650
	for option in -i --focus; do
		opreport -l "$option" eval 2>&1 | grep -e --interpreter-frames
	done
	for program in opannotate opadvise opgprof oparchive; do
		$program --help | grep -e --interpreter-frames
	done
}

@test "a function is one row across processes, and across runs from other folders" {
	is "$(opreport -l -n session:java | awk '{ print $1, $NF }')" '500 pkg.Main.run'
	python_session previous /old/place 300
	is "$(value '.[] | select(.symbol == "work") | "\(.baseline_samples) \(.samples)"' \
		--by=image,symbol '{' session:previous '}' '{' session:current '}')" '550 750'
	is "$(value '.[] | select(.line | endswith(":3")) | "\(.baseline_samples) \(.samples)"' \
		--by=line '{' session:previous '}' '{' session:current '}')" '300 500'
}

@test "details go by line, and no address is made up" {
	is "$(opreport -d -n -i work | awk '/^ / { print $1, $2, $NF }')" \
		$'00000000 150 job.py:2\n00000000 500 job.py:3\n00000000 100 job.py:4'
	opreport -l -g | grep -E 'job\.py:2 .* work$'
	is "$(value 'map([.address, .samples]) | tojson' --by=address session:java)" '[[null,500]]'
	need xmllint
	opreport -X -d -g >out.xml
	xpath out.xml "//symboldata[@name='work'][@file='$PWD/job.py'][number(@startingaddr)=0]"
	xpath out.xml "//detaildata[@line=3][normalize-space(count)=500]"
}

@test "opannotate lists Python and Java, and says what --assembly lacks" {
	run -0 opannotate -s
	grep -E '^ +500 50\.0+ :    a \+= 1$' <<<"$output"
	[[ $output != *modified* ]]
	run -0 opannotate -s session:java --search-dirs=src
	grep -E '^ +300 60\.0+ :spin\(\);$' <<<"$output"
	[[ $output == *'100 of 500 samples have no source line'* ]]
	run -0 opannotate -a --flow
	[[ $output == *'750 of 1000 samples have no machine code'*'job.py'*--interpreter-frames* ]]
	touch -d '+1 hour' job.py
	run -0 opannotate -s
	[[ $output == *'job.py was modified after it was profiled'* ]]
}

@test "pprof, speedscope and callgrind get files and lines" {
	opexport --to=speedscope | jq -e --arg file "$PWD/job.py" \
		'.shared.frames[] | select(.name == "work") | .file == $file and .line == 2'
	opexport --to=callgrind | grep -A 12 '^fn=.*' | grep -Fx '3 500000000'
	need go
	opexport --to=pprof -o out.pb.gz
	HOME=$PWD go tool pprof -symbolize=none -top -lines -unit=ms out.pb.gz | tee top
	is "$(awk '$NF ~ /job.py:3$/ { print $1, $(NF - 1) }' top)" '500ms work'
}

@test "OProfile's format keeps the samples by image, and says so" {
	run -0 opexport --to=oprofile -o old
	[[ $output == *'summed by image'* ]]
	is "$(samples image "$PWD/job.py" --session-dir=old)" 750
}

@test "a pack keeps the frames, the sources, and the binaries of frames that are left out" {
	workload three
	session native <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|10|10|python3|/opt/python3
		sample|10|$(py "$PWD/job.py" work 3)|~$PWD/three+0x1000
	END
	oparchive -l session:native | grep -Fx "$PWD/three"
	oparchive --pack=all.pack --sources
	oparchive -o part lib-image:job.py
	rm job.py
	opimport -d there all.pack
	is "$(opexport --session-dir=there --to=folded | sort)" "$FOLDED"
	run -0 opannotate --session-dir=there -s
	[[ $output == *'a += 1'* ]]
	is "$(samples symbol work archive:part)" 750
}

@test "opgprof and opannotate --assembly can show the interpreter's own code" {
	workload three
	offset=$(printf %#x $((0x$(nm three | awk '$3 == "hot_first" { print $1 }') + 1)))
	session native <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|10|10|three|$PWD/three
		sample|10|~$PWD/three+$offset|$(py "$PWD/job.py" work 3)
	END
	opannotate -a --interpreter-frames session:native | grep -E 'hot_first total: +10 '
	run -1 opgprof session:java lib-image:'\[jit\]'
	[[ $output == *'gprof shows the code of a binary'* ]]
	need gprof
	opgprof session:native
	gprof -b -p three gmon.out | grep -E '^100\.00 .* hot_first'
}

@test "a wait belongs to the program's own function, or else to the nearest library's" {
	local lock='/lib/libc.so=sem_wait|vmlinux=futex_wait' queue package
	queue="$(py $LIB/queue.py Queue.get 171)|$(py $LIB/threading.py Condition.wait 320)|$lock"
	package=$(py /venv/lib/python3.11/site-packages/pool.py take 9)
	session waits <<-END
		meta|stack.depth|64
		event|off-cpu|1|72
		thread|10|10|python3|/opt/python3
		wait|1
		sample|1x5000000000|$(py /app/job.py consume 7)|$package|$queue
		sample|1x4000000000|$(py /venv/bin/tool '<module>' 8)|$package|$queue
		sample|1x3000000000|$(py $LIB/threading.py Thread.run 9)|$queue
		thread|20|20|java|/opt/java
		sample|1x2000000000|[jit]=pkg.Main.run@pkg/Main.java:3|[jit]=java.util.concurrent.FutureTask.get@java/util/concurrent/FutureTask.java:190|[jit]=jdk.internal.misc.Unsafe.park@jdk/internal/misc/Unsafe.java:0|/opt/libjvm.so=Unsafe_Park|$lock
	END
	is "$(value 'map("\(.waiter) \(.seconds)") | join(", ")' --waits --by=waiter session:waits)" \
		'consume 5, take 4, Queue.get 3, pkg.Main.run 2'
}

@test "so it does in JavaScript, and in Go wherever its library lay" {
	local lock='/lib/libc.so=sem_wait|vmlinux=futex_wait' prefix
	{
		printf '%s\n' 'meta|stack.depth|64' 'event|off-cpu|1|72' 'thread|10|10|node|/opt/node' 'wait|1'
		echo "sample|1x9000000000|[jit]=JS:*nap /app/w.js:4:13|[jit]=JS:~get /app/node_modules/x/a.js:1:1|/opt/node=Wait|$lock"
		echo 'thread|20|20|tool|/opt/tool'
		for prefix in '' /usr/lib/go-1.19/src/; do
			echo "sample|1x2000000000|/opt/tool=app.read@/home/gordon/src/internal/app.go:3|/opt/tool=bufio.Read$prefix@${prefix}bufio/bufio.go:9|$lock"
		done
	} | session waits
	is "$(value 'map("\(.waiter) \(.seconds)") | join(", ")' --waits --by=waiter session:waits)" \
		'JS:*nap /app/w.js:4:13 9, app.read 4'
}

@test "a script's function is the same after a line is added above it, unless it has namesakes" {
	script() {
		printf '%s\n' 'event|cpu-clock|1000000|8' 'thread|1|1|node|/node' \
			"sample|900|[jit]=JS:*hot /$1/a b.js:$2:13" "sample|10|[jit]=JS:* /lib.js:7:1" \
			"sample|20|[jit]=JS:* /lib.js:8:1" | session "$1"
	}
	script old 1
	script new 2
	is "$(value 'map("\(.baseline_samples):\(.samples)") | sort | join(" ")' --by=symbol \
		'{' session:old '}' '{' session:new '}')" '10:10 20:20 900:900'
}

@test "advice names the line of Python, with no remedy that only C has" {
	opadvise --format=json | jq '.findings[] | select(.rule == "allocator")' | tee finding
	jq -e '.symbol == "work" and .line == 2 and (.remedy | test("arena|stack") | not)' finding
	is "$(opadvise --format=json session:java | jq '.findings | length')" 0
}

@test "the page shows a function's source, and why stacks are cut" {
	need opview node chromium
	opview -o page.html
	node "$ROOT/tests/page/language.mjs" language "$PWD/page.html"
}

@test "format 2's sample of these records opens whole" {
	local sample=(--session-dir="$ROOT/tests/formats/2" session:languages)
	opreport "${sample[@]}" --format=csv --by=image,symbol,line,cut,cut-image |
		diff - "$ROOT/tests/formats/2/languages.csv"
	is "$(samples symbol eval "${sample[@]}" --interpreter-frames)" 50
	run -0 opreport "${sample[@]}" --total
	[[ $output == *'Run Ruby with --yjit-perf.'*'Run Ruby with --yjit-perf.'* ]]
}

@test "a gap in a Python stack is one frame" {
	local gap='gap.py=[unconfirmed]'
	session gaps <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|10|10|python3|/opt/python3
		sample|3|/opt/python3=_start|$gap|$EVAL|$gap|$gap
		sample|4|/opt/python3=_start|$gap
		sample|5|/opt/python3=_start|$gap|/opt/python3=exec|$gap
	END
	is "$(opexport --to=folded session:gaps | sort)" \
		$'_start;[unconfirmed] 7\n_start;[unconfirmed];exec;[unconfirmed] 5'
	opreport --total session:gaps 2>&1 | grep '100% of the stacks have \[unconfirmed\]'
	run -0 opreport --total
	[[ $output != *unconfirmed* ]]
}
