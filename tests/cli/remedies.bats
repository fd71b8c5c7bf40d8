# An error names the object at fault, and its remedy fits the cause.
load helpers
load reports

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# says PATTERN COMMAND...
says() {
	run -1 "${@:2}"
	# shellcheck disable=SC2053 # it is a pattern
	[[ $output == *$1* ]]
}

@test "each reason that a command cannot run has its own words" {
	printf '#!/bin/sh\r\n' >windows
	install /bin/true here
	chmod +x windows
	touch plain
	for tool in operf 'ocount -e task-clock'; do
		read -ra tool <<<"$tool"
		says 'interpreter is missing*line ends' "${tool[@]}" ./windows
		PATH=$PWD:$PATH says 'interpreter is missing' "${tool[@]}" windows
		says 'needs ./ before it' "${tool[@]}" here
		says 'No such file*PATH' "${tool[@]}" nowhere
		says 'Permission denied*chmod +x' "${tool[@]}" ./plain
		says 'it is a folder' "${tool[@]}" /
	done
}

@test "an option that lacks its value does not swallow the next word" {
	operf --verbose=yes -V all,misc --verbose --frequency=4000 awk 'BEGIN { while (i < 3e6) i++ }'
	operf -d other -V nice true 2>&1 | grep "taken 'nice' for its topics"
	opreport --verbose session:x 2>&1 | grep "taken 'session:x' for its topics"
	run -0 opreport -V all
	[[ $output != *'its topics'* ]]
	for verbose in --verbose '-V sfile' '-V 1' --verbose=1; do
		# shellcheck disable=SC2086 # one or two words
		opreport $verbose -l | grep 'symbol name'
	done
	opreport -l --verbose
	for option in -i -o --focus --image-path; do
		says "$option needs a value*--fail-on-regression=5" \
			opreport -l "$option" --fail-on-regression=5 '{' '}' '{' '}'
	done
	says '--to needs a value' opexport --to --output-file=x
	opreport -l -e --no-such-option | grep 'symbol name'
}

@test "a list may have spaces, and an option that does nothing says so" {
	session current <<-EOF
		event|cycles|1000
		thread|1|1|app|/bin/app
		sample|5|/bin/app=alpha
		sample|3|/lib/a.so=beta
		sample|2|/lib/b.so=gamma
	EOF
	is "$(value 'map(.symbol) | join(" ")' --by='image, symbol' -e 'alpha, beta')" gamma
	is "$(value 'map(.symbol) | join(" ")' --by=symbol 'image-exclude:a.so, b.so')" alpha
	opreport --by=thread --by symbol 2>&1 | grep -- '--by is given again'
	opreport --by=symbol --separate=thread 2>&1 | grep -- '--separate gives'
	run -0 opreport -l --separate=thread -e alpha -e beta
	[[ $output != *'given again'* && $output != *'--separate gives'* ]]
	oparchive --pack=pack
	opimport -d unpacked --trace pack 2>&1 | grep -- '--trace has no effect'
	opimport -d merged --time-slices=5 oprofile_data 2>&1 | grep -- '--time-slices has no effect'
	operf -d other --off-cpu-rate=10 true 2>&1 | grep 'no effect without --off-cpu'
	operf -d other --trace-size=1M true 2>&1 | grep 'no effect without --trace'
}

@test "operf says that a second --image replaces the first" {
	local busy='BEGIN { while (i < 3e6) i++ }'
	cp "$(command -v awk)" first
	cp first second
	run -0 operf --image="$PWD/first" --image="$PWD/second" sh -c "./first '$busy'; ./second '$busy'"
	[[ $output == *'--image is given again'* ]]
	is "$(value 'map(.process) | join(" ")' --by=process)" second
}

@test "a session folder's trouble is told apart from a disk's and a limit's" {
	touch file
	says 'file is not a folder' env HOME="$PWD" opctl --session-dir=file --status
	says 'Not a directory*--session-dir' operf -d file/below true
	says 'ulimit -f' prlimit --fsize=1000 operf true
	operf true
	says 'file is a file*--append' opimport -d merged oprofile_data file
	says 'File too large' prlimit --fsize=100 opimport -d merged oprofile_data
}

@test "an output that cannot be written is named, and an empty report says why it is empty" {
	printf '%s\n' 'event|cpu-clock|1000000|8' 'thread|1|1|app|/app' 'sample|90|/app=solve(int)' | session current
	says 'cannot write to /dev/full' opreport -l -o /dev/full
	run opreport -l -i solve
	[[ $output == *"whole names, such as 'solve(int)'"* ]]
	run -0 opreport --by=symbol -t 5 '{' session:current '}' '{' session:current '}'
	[[ $output == *'no row changed by 5%'* ]]
	run -0 opreport --by=symbol '{' session:current '}' '{' session:current '}'
	[[ $output != *'no row changed'* ]]
}
