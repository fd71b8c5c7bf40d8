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

# The failed cases in the output of cases/check, if each found every sample right but had too few.
too_brief() {
	awk '$1 == "FAIL" {
		name = substr($2, 1, length($2) - 1)
		getline
		if ($2 != "of" || $1 != $3 || $1 >= 50 || $1 == 0) exit 1
		print name
	}' <<<"$1"
}

# cases FOLDER: each case in it holds. Some need 50 samples of a loop that a fast CPU ends within
# 50 ms. Those are run again at four times the rate.
cases() {
	local said brief name
	said=$("$SHARED/cases/check" "$BIN" "$SHARED/cases/$1") && return
	echo "$said"
	brief=$(too_brief "$said") && [[ $brief ]] || return
	printf '#!/bin/sh\nexec "%s" --frequency=4000 "$@"\n' "$BIN/operf" >operf
	chmod +x operf
	for name in $brief; do
		echo "# $name is too brief for this CPU at 1 kHz, and runs again at 4 kHz" >&3
		PATH=$PWD:$PATH timeout 180 bash "$SHARED/cases/$1/$name.sh" </dev/null || return
	done
}
