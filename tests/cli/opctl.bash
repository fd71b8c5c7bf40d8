# For the tests of opctl and oprofiled on the host: they profile only a process of their own,
# through perf events, and keep the session and daemonrc in the test's folder.
# shellcheck source=helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	unset SUDO_UID PKEXEC_UID
	export HOME=$PWD/home
	export DIR=$PWD/session RC=$HOME/.oprofile/daemonrc TARGET=''
	mkdir -p "$HOME/.oprofile"
}

teardown() {
	ctl --shutdown >/dev/null 2>&1 || true
	[[ -z $TARGET ]] || kill -KILL "$TARGET" 2>/dev/null || true
}

ctl() {
	opctl --session-dir="$DIR" "$@"
}

# target COMMAND...: the process to profile, by default one that spins.
target() {
	operf -d probe -e cpu-clock true 2>/dev/null || skip "perf events are not allowed here"
	(($#)) || set -- sha256sum /dev/zero
	"$@" >/dev/null 2>&1 3>&- &
	TARGET=$!
	disown
}

# start [OPTION...]: samples the target 4,000 times a second.
start() {
	ctl --start --source=perf --pid="$TARGET" --event=cpu-clock:250000 "$@"
}

# total [SPECIFICATION...]: the samples that a report finds.
total() {
	opreport --session-dir="$DIR" --format=csv --by=event "$@" |
		awk -F , 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "samples") at = i; next }
			{ sum += $at } END { print sum + 0 }'
	return "${PIPESTATUS[0]}"
}

# stored: the daemon's own count.
stored() {
	ctl --status | awk '$1 == "Samples:" { print $2 }'
}

# eventually COMMAND...: it succeeds within a minute.
eventually() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || return
		sleep 0.05
	done
}

has_stored() {
	(($(stored) >= $1))
}

# collect N: waits for N more samples.
collect() {
	eventually has_stored $(($(stored) + $1))
}

is_idle() {
	ctl --status | grep -qx 'Daemon not running'
}

is_gone() {
	[[ ! -e /proc/$1/exe ]]
}

# refused TEXT ARG...: opctl fails, and says TEXT on stderr.
refused() {
	run -1 --separate-stderr ctl "${@:2}"
	# shellcheck disable=SC2154 # run sets it
	echo "$stderr" && [[ $stderr == *"$1"* ]]
}
