# The daemon under kill -9 and a file-size limit. Full disks, power cuts and clocks need a guest.
load opctl

kill_daemon() {
	local pid
	pid=$(<"$DIR/lock")
	kill -KILL "$pid"
	eventually is_gone "$pid"
}

has_total() {
	(($(total 2>/dev/null) >= $1))
}

@test "after kill -9 the stale lock is explained, and the samples are kept with no dump" {
	target
	start
	collect 300
	eventually has_total 300
	kill_daemon
	before=$(total)
	((before >= 300))
	is_idle
	run -0 start
	[[ $output == *'stale lock'* ]]
	collect 10
	ctl --stop
	(($(total) > before))
}

@test "200 kills at seeded moments never cost a sample that could be read" {
	target
	RANDOM=${OPSCOPE_SEED:-1}
	actions=(--dump --stop --status --save=saved)
	for ((round = 0; round < 200; round++)); do
		if ((round % 10 == 0)); then
			rm -rf "$DIR"
			start --keep-binaries=no >/dev/null
			eventually has_stored 1
			ctl --save=first >/dev/null
			before=$(total session:first)
		else
			start >/dev/null 2>&1
		fi
		pid=$(<"$DIR/lock") action=${actions[RANDOM % 4]}
		printf -v pause '0.%04d' $((RANDOM % 200))
		echo "round $round: $action, and a kill after $pause s"
		ctl "${action/saved/saved$round}" >/dev/null 2>&1 &
		sleep "$pause"
		# After --stop the daemon may have ended, and its pid is no longer ours to signal.
		[[ ! -e $DIR/lock ]] || kill -KILL "$pid" 2>/dev/null || true
		wait $! || true
		names=$(find "$DIR/samples" -mindepth 1 -maxdepth 1 -type d -printf '%f,')
		after=$(total "session:${names%,}")
		((after >= before))
		before=$after
	done
}

@test "at a file-size limit the daemon counts its losses, says so, and the session opens" {
	target
	(ulimit -f 256 && start --time-slices=1 --keep-binaries=no --event=task-clock:250000)
	has_losses() { ctl --status | grep '^Losses: [1-9]'; }
	eventually has_losses
	run -0 ctl --stop
	[[ $output == *'since the daemon started: '[1-9]*disk* ]]
	(($(total) > 100))
}
