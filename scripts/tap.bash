# Runs test programs that speak TAP, several at a time, and counts their results.

TAP_LOGS=${TAP_LOGS:-build/logs}

# tap_log NAME: where its output is kept.
tap_log() {
	echo "$TAP_LOGS/${1//\//-}.tap"
}

# tap_run NAME COMMAND...: keeps the output in $TAP_LOGS, and prints it only for a failure. A command
# that fails without saying which test did counts as one failed test.
tap_run() {
	local log start=$SECONDS status=0
	log=$(tap_log "$1")
	"${@:2}" >"$log" 2>&1 </dev/null || status=$?
	if ((status)) && ! grep -q '^not ok' "$log"; then
		echo "not ok $1 exited with status $status" >>"$log"
	elif ! grep -q -e '^ok' -e '^not ok' "$log"; then
		echo "not ok $1 ran no test" >>"$log"
	fi
	if grep -q '^not ok' "$log"; then
		grep -v '^ok' "$log"
	fi
	grep -i '^ok .*# skip' "$log" || true
	echo "$1: $(tap_count "$log") in $((SECONDS - start)) s"
}

# tap_start NAME COMMAND...: tap_run in the background, once one of the CPUs is free.
tap_start() {
	while (($(jobs -pr | wc -l) >= ${JOBS:-$(nproc)})); do
		wait -n || true
	done
	tap_run "$@" &
}

# tap_count LOG...: prints the totals, and fails if a test did.
tap_count() {
	awk '/^ok / && tolower($0) ~ /# skip/ { skipped++; next }
		/^ok / { passed++ }
		/^not ok / { failed++ }
		END {
			printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
			exit failed > 0
		}' "$@"
}
