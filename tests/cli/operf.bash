# Shared by the tests of operf: `load helpers`, then `load operf`.

# 4,000 samples for each second of CPU time.
CLOCK=cpu-clock:250000
NOBODY=65534

# The folder is open to an ordinary user, which bats's own are not.
operf_setup() {
	SCRATCH=$(mktemp -d)
	chmod 1777 "$SCRATCH"
	cd "$SCRATCH" || return
	export XDG_CACHE_HOME=$BATS_FILE_TMPDIR/cache
	STARTED=()
	MADE_CGROUPS=()
}

operf_teardown() {
	((${#STARTED[@]} == 0)) || kill -KILL "${STARTED[@]}" 2>/dev/null || true
	((${#STARTED[@]} == 0)) || wait "${STARTED[@]}" 2>/dev/null || true
	[[ ! -f $SCRATCH/jit.pid ]] || xargs -I PID rm -f /tmp/perf-PID.map <"$SCRATCH/jit.pid"
	remove_cgroups
	rm -rf "$SCRATCH"
}

record() {
	operf -e "$CLOCK" "$@"
}

# start COMMAND...: runs it in the background until the test ends. $! is its number.
start() {
	"$@" 3>&- &
	STARTED+=($!)
}

# await COMMAND...: until it succeeds, for two minutes at most.
await() {
	local deadline=$((SECONDS + 120))
	while ((SECONDS < deadline)); do
		"$@" && return
		sleep 0.05
	done
	echo "gave up waiting for: $*"
	return 1
}

# start_operf ARG...: returns once it samples. Its number is $OPERF and its messages are in ./log.
start_operf() {
	: >log
	start env --default-signal operf -e "$CLOCK" "$@" 2>log
	OPERF=$!
	await grep -q 'Profiler started' log
}

stop_operf() {
	kill -INT "$OPERF"
	wait "$OPERF"
}

# as_user COMMAND...: with no privilege. It finds copies of operf and opreport.
as_user() {
	local drop=()
	((EUID)) || drop=(setpriv --reuid "$NOBODY" --regid "$NOBODY" --clear-groups)
	[[ -d $SCRATCH/bin ]] || install -D -t "$SCRATCH/bin" "$BIN"/{operf,opreport}
	"${drop[@]}" env PATH="$SCRATCH/bin:/usr/bin:/bin" XDG_CACHE_HOME="$SCRATCH/user-cache" "$@"
}

need_root() {
	((EUID == 0)) || skip "it needs root"
}

need_paranoia() {
	[[ $(</proc/sys/kernel/perf_event_paranoid) == "$1" ]] || skip "perf_event_paranoid is not $1"
}

need_namespaces() {
	unshare -Urm true || skip "user namespaces are not allowed"
}

# total [OPREPORT_ARG...]: all the samples.
# shellcheck disable=SC2120 # the tests pass them
total() {
	opreport --format=json --by=event "$@" | jq '[.rows[].samples] | add'
}

# losses CAUSE
losses() {
	opreport --format=json --by=event |
		jq --arg cause "$1" '[.profile.losses[$cause], .profile.events[].losses[$cause]] | add // 0'
}

has_samples() {
	local count
	count=$(total 2>/dev/null)
	((${count:-0} >= $1))
}

# rows KEY: how many different values have samples.
rows() {
	opreport --format=json --by="$1" | jq '.rows | length'
}

# keep_stacks [OPEXPORT_ARG...]: from here on, stacks() asks about this profile, and is quick.
# shellcheck disable=SC2120 # the tests pass them
keep_stacks() {
	KEPT_STACKS=$BATS_TEST_TMPDIR/folded
	opexport --to=folded "$@" >"$KEPT_STACKS"
}

folded() {
	if [[ ${KEPT_STACKS-} ]]; then
		cat "$KEPT_STACKS"
	else
		opexport --to=folded
	fi
}

# stacks REGEX: the samples whose folded stack matches.
stacks() {
	folded | pattern=$1 awk '{ count = $NF; sub(/ [0-9]+$/, "") }
		$0 ~ ENVIRON["pattern"] { sum += count } END { print sum + 0 }'
}

# between VALUE LEAST MOST
between() {
	echo "$1, expected from $2 to $3"
	(($1 >= $2 && $1 <= $3))
}

# took SAMPLES MS: as many samples as $CLOCK takes in that much CPU time, give or take a quarter.
took() {
	between "$1" $(($2 * 3)) $(($2 * 5))
}

# mostly PART WHOLE PERCENT: PART is at least that much of WHOLE, which is no small number.
mostly() {
	echo "$1 of $2, expected $3% or more"
	(($2 >= 100 && 100 * $1 >= $3 * $2))
}

# nearly_all_whole: a busy machine makes the collector late, so `make bench` is what holds to 99%.
nearly_all_whole() {
	mostly "$(samples cut none)" "$(total)" 96
}

# reached_by LEAF CHAIN: 99% of the samples in LEAF have exactly the callers CHAIN.
reached_by() {
	mostly "$(stacks "$2;$1\$")" "$(stacks "(^|;)$1\$")" 99
}

# split_is NAME PERCENT [NAME PERCENT...]: the shares of these symbols among themselves.
split_is() {
	local counts=() shares=() sum=0 i
	for (( ; $#; )); do
		counts+=("$(samples symbol "$1")")
		shares+=("$2")
		sum=$((sum + counts[-1]))
		shift 2
	done
	for i in "${!counts[@]}"; do
		near_share "${counts[i]}" "$sum" "${shares[i]}" || return
	done
}

# Sets CGROUPS to where cgroup v2 is mounted, and OWN_CGROUP to the test's own path in it.
need_cgroups() {
	need_root
	CGROUPS=$(findmnt -n -t cgroup2 -o TARGET | head -1)
	OWN_CGROUP=$(sed -n 's|^0::||p' /proc/self/cgroup)
	OWN_CGROUP=${OWN_CGROUP%/}
	[[ $CGROUPS && -w $CGROUPS$OWN_CGROUP ]] || skip "cgroup v2 cannot be written to"
}

need_enclosure() {
	need_cgroups
	[[ $(operf -d probe cat /proc/self/cgroup 2>/dev/null) == *opscope-* ]] ||
		skip "this cgroup has limits or controllers, so operf makes none beneath it"
}

# make_cgroup NAME: beneath the test's own, until it ends. Its directory is then $CGROUP.
make_cgroup() {
	CGROUP=$CGROUPS$OWN_CGROUP/$1
	mkdir "$CGROUP"
	MADE_CGROUPS=("$CGROUP" "${MADE_CGROUPS[@]}")
}

remove_cgroups() {
	local cgroup
	for cgroup in "${MADE_CGROUPS[@]}"; do await rmdir "$cgroup" 2>/dev/null; done
}
