# Shared by the command-line tests: `load helpers`.
bats_require_minimum_version 1.5.0

ROOT=$(realpath "$BATS_TEST_DIRNAME/../..")
BIN=${OPSCOPE_BIN:-$ROOT/build/bin}
WORKLOADS=$ROOT/tests/workloads
export PATH=$BIN:$PATH LC_ALL=C
unset DEBUGINFOD_URLS
# Many tests give the commands a cache of their own.
USERS_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}

# workload NAME [CC_FLAG...]: builds tests/workloads/NAME.c as ./NAME.
workload() {
	gcc -O2 -g -pthread "$WORKLOADS/$1.c" -o "$1" "${@:2}"
}

# need PROGRAM...: skips the test unless all are installed.
need() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

# runtime NAME: sets RUNTIME to the folder into which scripts/runtimes put NAME, or skips the test.
# shellcheck disable=SC2034 # the tests use it
runtime() {
	RUNTIME=$(XDG_CACHE_HOME=$USERS_CACHE "$ROOT/scripts/runtimes" --where "$1") ||
		skip "$1 is not installed; scripts/runtimes gets it from conda-forge"
}

go_setup() {
	export GOCACHE=$USERS_CACHE/opscope-lab/go GO111MODULE=off GOTOOLCHAIN=local GOFLAGS=-buildvcs=false
}

# samples KEY VALUE [OPREPORT_ARG...]: the samples in the rows of --by=KEY whose KEY is VALUE.
samples() {
	opreport --format=csv --by="$1" "${@:3}" | python3 -c '
import csv, sys
print(sum(int(r["samples"]) for r in csv.DictReader(sys.stdin) if r[sys.argv[1]] == sys.argv[2]))
' "$1" "$2"
}

# near_share COUNT TOTAL PERCENT: COUNT is within 4 binomial sigma and 1.5 points of PERCENT.
near_share() {
	awk -v n="$1" -v total="$2" -v p="$3" 'BEGIN {
		if (total < 100) { print "only " total " samples"; exit 1 }
		got = 100 * n / total; slack = 4 * sqrt(p * (100 - p) / total) + 1.5
		print "share " got ", expected " p " +/- " slack
		exit got < p - slack || got > p + slack
	}'
}
