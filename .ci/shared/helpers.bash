# Shared by the reference checks: `load helpers`.
# shellcheck source=../../tests/cli/helpers.bash
. "$BATS_TEST_DIRNAME/../../tests/cli/helpers.bash"

setup() {
	[[ -d ${SHARED-} ]] || skip "SHARED does not name the folder of reference material"
	cd "$BATS_TEST_TMPDIR" || return
}

# known_profiles KIND: the programs of that kind get their true profile.
known_profiles() {
	"$SHARED/workloads/check" "$BIN" "$SHARED/workloads" "$1"
}
