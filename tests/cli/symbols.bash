# Shared by the tests of libsym: `load symbols`, after `load helpers`.
PROBE=$(dirname "$BIN")/tests/symprobe
INLINES=$WORKLOADS/inlines.c

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	[[ -x $PROBE ]] || { echo "run 'make unit-tests' first" && return 1; }
}

# agrees PROGRAM [WITNESS]: llvm's tools say the same of every byte of code, and there are inlined
# calls among it.
agrees() {
	need llvm-symbolizer llvm-nm
	run -0 "$ROOT/tests/tools/second_opinion.py" "$PROBE" "$@"
	# shellcheck disable=SC2154 # run sets it
	[[ $output =~ inlined=[1-9] ]]
}

# address_of FILE SYMBOL
address_of() {
	nm "$1" | awk -v name="$2" '$3 == name { print $1; found = 1; exit } END { exit !found }'
}

# bytes_of FILE SYMBOL: the address of each of its bytes.
bytes_of() {
	local start size at
	read -r start size _ < <(nm -S "$1" | awk -v name="$2" '$4 == name')
	for ((at = 0; at < 0x$size; at++)); do printf '%x\n' $((0x$start + at)); done
}

# names PATH [OPTION...] < ADDRESSES: the distinct functions of those addresses.
names() {
	"$PROBE" "${@:2}" "$(realpath -sm "$1")" | cut -f 1 | uniq
}

# line_of MARK: the line of inlines.c that bears it.
line_of() {
	grep -n "/\* $1 \*/" "$INLINES" | cut -d : -f 1
}

# has_chain WITNESS PATH [OPTION...]: some byte of churn has the known chain of inlined calls.
has_chain() {
	local chain
	printf -v chain 'churn\t%s\tmix\t%s\tblend\t%s' "$INLINES:$(line_of MIX)" \
		"$INLINES:$(line_of CALLS_MIX)" "$INLINES:$(line_of CALLS_BLEND)"
	bytes_of "$1" churn | "$PROBE" "${@:3}" "$(realpath -sm "$2")" >answers
	grep -qxF "$chain" answers
}

# split_debug PROGRAM: strips it, keeping PROGRAM.full and PROGRAM.debug.
split_debug() {
	cp "$1" "$1.full"
	objcopy --only-keep-debug "$1" "$1.debug"
	objcopy --strip-all --add-gnu-debuglink="$1.debug" "$1"
}

build_id() {
	readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'
}
