# The daemon beside other writers and readers, without its folder, suspended, and with a bad daemonrc.
load opctl

@test "operf leaves the daemon's session alone" {
	target
	start
	collect 100
	for _ in 1 2; do
		run -0 operf -d "$DIR" true
		[[ $output == *' as session:run-'* ]]
	done
	ctl --stop
	grep "closed: $(total) samples" "$DIR/samples/oprofiled.log"
}

@test "the daemon neither saves, resets nor rotates a session that operf is adding to" {
	target
	operf -d "$DIR" --append --pid="$TARGET" 2>log 3>&- &
	eventually grep -q started log
	start --rotate-time=1
	refused "process $! is still recording" --save=kept
	refused "process $! is still recording" --reset
	eventually grep -q 'cannot rotate' "$DIR/samples/oprofiled.log"
	kill -TERM $!
	wait $!
	grep "lost, in $DIR\$" log
	ctl --save=kept
}

@test "a deleted session is written again, with every sample" {
	target
	for victim in samples/current samples; do
		start
		collect 200
		rm -r "${DIR:?}/$victim"
		run -0 ctl --stop
		[[ $output == *'has been written again'* ]]
		grep "closed: $(total) samples" "$DIR/samples/oprofiled.log"
		(($(total) >= 200))
		ctl --reset
	done
}

@test "a moved session is announced, and a new one begun" {
	target
	start
	collect 100
	mv "$DIR"/samples/{current,moved}
	run -0 ctl --dump
	[[ $output == *"was moved to $DIR/samples/moved"* ]]
	collect 10
	ctl --stop
	grep "closed: $(total session:moved,current) samples" "$DIR/samples/oprofiled.log"
}

@test "if its whole folder is deleted the daemon saves the samples, and opctl says where" {
	target
	start
	collect 200
	eventually rm -rf "$DIR"
	refused 'saved as session:rescued-' --stop
	(($(total 'session:rescued-*') >= 200))
	is_idle
}

@test "a daemon whose folder was moved can still be stopped, and is not reset by mistake" {
	target
	start
	collect 100
	pid=$(<"$DIR/lock")
	mv "$DIR" moved
	ctl --reset
	run -0 ctl --shutdown
	[[ $output == *"moved to $PWD/moved"* ]]
	eventually is_gone "$pid"
	(($(DIR=moved total) >= 100))
}

@test "a daemon whose socket was deleted can still be stopped" {
	target
	start
	rm "$DIR/opd_socket"
	run -0 ctl --stop
	[[ $output == 'Stopping profiling.' ]]
}

@test "reports and archives beside a stream of saves see every session once" {
	target
	start --keep-binaries=no
	collect 10
	ctl --save=s0
	(for n in {1..150}; do ctl --save="s$n"; done && touch saved) >/dev/null 3>&- &
	last=0
	until [[ -e saved ]]; do
		now=$(total 'session:s*,current')
		((now >= last))
		last=$now
		oparchive --session-dir="$DIR" --list-files 'session:s*,current' >files
		[[ -z $(grep -o '[^/]*opdb$' files | sort | uniq -d) ]]
	done
	ctl --stop
	(($(total 'session:s*,current') >= last))
}

@test "a suspended daemon is reported at once, and does not obey later" {
	target
	start
	collect 100
	pid=$(<"$DIR/lock")
	kill -STOP "$pid"
	for action in --status --reset --shutdown; do
		run timeout 60 opctl "$action"
		[[ $status == 1 && $output == *"is suspended"*"kill -CONT $pid"* ]] || break
	done
	kill -CONT "$pid"
	[[ $action == --shutdown && $status == 1 ]]
	ctl --dump
	run ! grep -E ' (reset|shutdown)' "$DIR/samples/oprofiled.log"
}

@test "a typo in daemonrc blocks only the actions that use the settings" {
	target
	start
	{ echo 'ROTATE_SIZE=256MB' && echo 'no value' && cat "$RC"; } >rc && cp rc "$RC"
	for action in --status --dump --save=kept --reset --shutdown; do
		run -0 opctl "$action"
		[[ $output == *"$RC:1"* ]]
	done
	[[ ! -e $DIR/lock ]]
	refused "$RC:1" --start --pid="$TARGET"
	refused "$RC:1" --callgraph=3
	cmp rc "$RC"
}

@test "with the folder's own line spoiled, opctl does not guess which session to reset" {
	echo "SESSION_DIR='$DIR" >"$RC"
	run -1 opctl --reset
	[[ $output == *'quote is not closed'*'--session-dir'* ]]
}
