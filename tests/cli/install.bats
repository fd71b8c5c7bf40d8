# make install and uninstall, the man pages and the completion.
load helpers

setup_file() {
	export STAGE=$BATS_FILE_TMPDIR/stage
	run_make install /one
}

# run_make TARGET PREFIX
run_make() {
	MAKEFLAGS='' make -s -C "$ROOT" "$1" DESTDIR="$STAGE" PREFIX="$2"
}

# offers LINE: what Tab would offer at the end of LINE.
offers() {
	local command=${1%% *} COMP_LINE=$1 COMP_POINT=${#1} COMPREPLY
	# shellcheck disable=SC1090
	. "$STAGE/one/share/bash-completion/completions/$command"
	complete -p "$command" >/dev/null
	_opscope "$command" "${1##*[ =:]}"
	echo "${COMPREPLY[*]}"
}

@test "every command has a man page that names each of its options, and completion" {
	for program in "$STAGE"/one/bin/*; do
		name=${program##*/}
		page=$STAGE/one/share/man/man1/${name%-delegate}.1
		ls -L "$STAGE/one/share/man/man1/$name.1"
		options=$(offers "$name --")
		[[ $options ]]
		for option in $options; do
			[[ $option == --help || $option == --usage ]] ||
				sed 's/\\-/-/g' "$page" | grep -qF -- "${option%=}" ||
				missing+=" $name:$option"
		done
	done
	echo "not in the man pages:${missing-}"
	[[ -z ${missing-} ]]
}

@test "completion knows options, choices, events and sessions, and runs no name" {
	cd "$BATS_TEST_TMPDIR"
	[[ $(offers 'opctl --start-d') == --start-daemon ]]
	[[ $(offers 'opcontrol --source=m') == module ]]
	[[ $(offers 'opctl --separate=library,th') == library,thread ]]
	[[ $(offers 'operf --events=cpu-cl') == cpu-clock ]]
	# shellcheck disable=SC2016
	mkdir -p d/samples/{before,'$(touch ran)'}
	[[ $(offers 'opreport --session-dir=d session:b') == before && ! -e ran ]]
}

@test "nothing lands outside the prefix, and uninstalling one leaves the other whole" {
	find "$STAGE" ! -type d | sort >"$BATS_TEST_TMPDIR/before"
	run_make install /two
	[[ $(ls "$STAGE") == $'one\ntwo' ]]
	grep -qx 'ExecStart=/two/bin/opctl .*' "$STAGE/two/lib/systemd/system/opscope.service"
	grep -qx 'ExecStart=/two/bin/opexport .*' "$STAGE/two/lib/systemd/system/opscope-export.service"
	run_make uninstall /two
	find "$STAGE" ! -type d | sort | diff "$BATS_TEST_TMPDIR/before" -
	"$STAGE/one/bin/opcontrol" --list-events | grep -q cpu-clock
}

@test "OProfile's programs are neither replaced nor removed" {
	local STAGE=$BATS_TEST_TMPDIR
	mkdir -p "$STAGE/usr/bin"
	echo theirs >"$STAGE/usr/bin/opreport"
	run ! run_make install /usr
	[[ $output == *'is OProfile installed there'* ]]
	run ! run_make uninstall /usr
	[[ $(find "$STAGE/usr" ! -type d -exec cat {} +) == theirs ]]
}
