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
