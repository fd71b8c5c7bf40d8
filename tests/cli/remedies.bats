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
	says "'nice' is none*--verbose=all" operf -V nice true
	says "'session:x' is none" opreport --verbose session:x
	for verbose in --verbose '-V sfile' --verbose=1; do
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
