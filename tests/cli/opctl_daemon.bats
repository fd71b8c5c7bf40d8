# The daemon's life, its sessions and their rotation.
load opctl

@test "start and stop profile a running program, and its split is reported" {
	workload three
	mkfifo go
	target sh -c 'read -r _ <go; exec ./three 60 30 10'
	run -0 start
	[[ $output == $'Source: perf\nDaemon started.\nProfiler running.' ]]
	echo >go
	eventually is_gone "$TARGET"
	run -0 ctl --stop
	[[ $output == 'Stopping profiling.' ]]
	near_share "$(samples symbol hot_first --session-dir="$DIR")" "$(total)" 60
	near_share "$(samples symbol hot_third --session-dir="$DIR")" "$(total)" 10
}

@test "the daemon holds none of the caller's pipes" {
	target
	start 2>&1 5>&1 | timeout 60 cat
}

@test "after --dump every stored sample can be read, and --status tells the run" {
	target
	start --verbose
	collect 200
	before=$(stored)
	opctl --dump
	(($(total) >= before))
	run -0 opctl --status
	[[ ${lines[0]} == "Daemon running: pid $(<"$DIR/lock")" && ${lines[1]} == "Session-dir: $DIR" ]]
	[[ $output == *"Processes: $TARGET"*'Source: perf'*'Rate: '[1-9]*'Losses: '*'Daemon cost: '* ]]
}

@test "with two collectors, a save loses no sample" {
	(($(nproc) > 1)) || skip "it needs two CPUs"
	target
	start --collectors=2
	collect 500
	ctl --save=first
	collect 500
	ctl --stop
	[[ $(find "$DIR/samples/first" -type f | wc -l) == 2 ]]
	grep "closed: $(total session:first,current) samples stored" "$DIR/samples/oprofiled.log"
}

@test "a run's scope is not saved, and its daemon ends with it" {
	target
	start --duration=0.3
	eventually is_idle
	(($(total) > 0))
	[[ ! -e $DIR/lock ]]
	run -0 opctl --status
	[[ $output != *Processes* && $output != *Duration* ]]
	start
	ctl --stop
	is_idle
}

@test "--start-daemon waits paused, and a bare --start begins its run" {
	target
	run -0 ctl --start-daemon --source=perf --pid="$TARGET"
	[[ $output == 'Using default event: '*'Daemon started.' ]]
	sleep 0.3
	ctl --dump
	[[ $(ctl --status) == 'Daemon paused: '* && $(stored) == 0 ]]
	run -0 opctl --start
	[[ $output == 'Profiler running.' ]]
	collect 10
	run -0 opctl --shutdown
	[[ $output == $'Stopping profiling.\nKilling daemon.' ]]
}

@test "a second daemon is refused, and the first goes on" {
	target
	start
	pid=$(<"$DIR/lock")
	refused 'already running' --start --source=perf --pid=$$
	refused 'already running' --start-daemon --pid=$$
	refused 'already running' --start --pid=$$ --session-dir="$PWD/other"
	run -1 oprofiled --session-dir="$DIR" --source=perf --pid=$$
	[[ $output == *"already running in $DIR (pid $pid)"* && $(<"$DIR/lock") == "$pid" ]]
	collect 10
}

@test "of several starts at once, one launches a daemon" {
	target
	for n in 1 2 3 4; do start >"out$n" 2>&1 & done
	wait
	[[ $(cat out? | grep -c 'Daemon started') == 1 && $(cat out? | grep -c 'already running') == 3 ]]
}

@test "settings made beside a daemon wait in daemonrc_new" {
	target
	start
	opctl --session-dir="$PWD/next" --callgraph=4
	grep -qx CALLGRAPH=0 "$RC"
	grep -qx CALLGRAPH=4 "${RC}_new"
	opctl --stop | grep -q Stopping
	opctl --start --pid="$TARGET"
	run -0 opctl --status
	opctl --stop
	[[ $output == *running*"Session-dir: $PWD/next"*'Call-graph depth: 4'* ]]
	[[ ! -e ${RC}_new ]]
}

@test "a later edit of daemonrc overrules daemonrc_new" {
	target
	start
	opctl --callgraph=4
	opctl --shutdown
	touch -d '1 minute ago' "${RC}_new"
	sed -i s/^CALLGRAPH=0/CALLGRAPH=8/ "$RC"
	run -0 opctl --status
	[[ $output == *'daemonrc was edited since'*'Call-graph depth: 8'* ]]
}

@test "a failure to start is reported, and leaves no lock and no setting" {
	target
	refused 'did not start' --start --source=perf --pid=4194303 --callgraph=3
	# shellcheck disable=SC2154
	[[ $stderr == *4194303* && ! -e $DIR/lock && ! -e $RC ]]
}

@test "--save and --reset work beside the writer and without it" {
	target
	start
	collect 500
	before=$(stored)
	ctl --save=first
	(($(total session:first) >= before))
	refused 'already exists' --save=first
	collect 500
	before=$(stored)
	[[ $(ctl --reset) == 'Signalling daemon... done' ]]
	collect 50
	ctl --stop
	all=$(sed -n 's/.*closed: \([0-9]*\) samples.*/\1/p' "$DIR/samples/oprofiled.log")
	kept=$(total)
	((kept >= 50 && kept <= all - before))
	ctl --save=second
	[[ $(total session:second) == "$kept" ]]
	ctl --save=third
	ctl --reset
	[[ $(echo "$DIR"/samples/*/) == "$DIR/samples/first/ $DIR/samples/second/" ]]
}

@test "saves, rotations and reports beside the writer lose no sample and count none twice" {
	target
	start --rotate-time=1
	collect 10
	for n in 1 2 3 4 5 6; do
		ctl --dump &
		ctl --save="part$n" &
		run opreport --session-dir="$DIR"
		# Just after a save there is no current session, or an empty one.
		[[ $status == 0 || $output == *'no '* || $output == *'cannot find the session'* ]]
		wait
		collect 10
	done
	eventually compgen -G "$DIR/samples/auto-000002-*"
	ctl --stop
	names=$(find "$DIR/samples" -mindepth 1 -maxdepth 1 -type d -printf '%f,')
	grep "closed: $(total "session:${names%,}") samples.*losses: none" "$DIR/samples/oprofiled.log"
}

@test "rotation keeps the newest sessions by number, and deletes no others" {
	mkdir -p "$DIR"/samples/{auto-000007-29990101T000000Z,auto1000-000001-x,automatic,mine}
	target
	start --rotate-time=1 --keep-sessions=2
	eventually compgen -G "$DIR/samples/auto-000010-*"
	ctl --stop
	rotated=("$DIR"/samples/auto-*)
	[[ ${#rotated[@]} == 2 && ${rotated[0]} != *-00000[78]-* ]]
	ls -d "$DIR"/samples/{auto1000-000001-x,automatic,mine}
}

@test "a session is rotated when it reaches its size" {
	target
	start --rotate-size=128K --time-slices=1
	eventually compgen -G "$DIR/samples/auto-000001-*"
	ctl --stop
	first=("$DIR"/samples/auto-000001-*)
	(($(total "session:${first[0]##*/}") > 100))
}

@test "a session's size lasts through SIGHUP and a restart" {
	kibibytes() { ctl --status | awk '/^Sample file:/ { print $3 }'; }
	is_large() { (($(kibibytes) > 40)); }
	target
	start --time-slices=1
	eventually is_large
	kill -STOP "$TARGET"
	kill -HUP "$(cat "$DIR/lock")"
	has_two_files() { (($(compgen -G "$DIR/samples/current/*.opdb" | wc -l) == 2)); }
	eventually has_two_files
	is_large
	ctl --shutdown
	local stored
	stored=$(cat "$DIR"/samples/current/*.opdb | wc -c)
	kill -CONT "$TARGET"
	start --rotate-size=1M
	kill -STOP "$TARGET"
	(($(kibibytes) >= stored / 1024))
}

@test "a session goes on in new files, which count towards its size, and keeps every sample" {
	target
	start --file-size=64K --rotate-size=400K --time-slices=1
	eventually compgen -G "$DIR/samples/auto-000001-*"
	ctl --stop
	files=("$DIR"/samples/auto-000001-*/*.opdb)
	((${#files[@]} > 1))
	sum=0
	for session in "$DIR"/samples/*/; do
		sum=$((sum + $(total "session:$(basename "$session")" || echo 0)))
	done
	grep "closed: $sum samples stored" "$DIR/samples/oprofiled.log"
	refused "cannot go with" --start --file-size=1M --trace
}

@test "oprofiled takes OProfile's flags and signals" {
	target
	oprofiled --session-dir="$DIR" --separate-lib=1 --separate-kernel=0 --separate-thread=1 \
		--separate-cpu=0 --events=cpu-clock:0:0:250000:0:0:1, --no-vmlinux --image= \
		--source=perf --pid="$TARGET"
	pid=$(<"$DIR/lock")
	[[ $(ctl --status) == *paused*'cpu-clock:250000:0:0:1'*'options: library thread'* ]]
	kill -USR1 "$pid"
	collect 10
	mv "$DIR"/samples/{current,moved}
	kill -HUP "$pid"
	eventually compgen -G "$DIR/samples/current/*.opdb"
	collect 10
	kill -TERM "$pid"
	eventually is_gone "$pid"
	(($(total) > 0 && $(total session:moved) > 0))
	[[ ! -e $DIR/lock ]]
	run -1 oprofiled --events=cpu-clock:1
	[[ $output == *NAME:CODE* ]]
}

@test "the log stays within two files of 1 MiB" {
	mkdir -p "$DIR/samples"
	truncate -s $((1024 * 1024 - 10)) "$DIR"/samples/oprofiled.log{,.old}
	target
	start --verbose=all
	ctl --stop
	[[ -z $(find "$DIR/samples" -name 'oprofiled.log*' -size +1024k) ]]
	head -n 1 "$DIR/samples/oprofiled.log" | grep -a ' oprofiled .*, pid '
}

@test "a session is closed to other users, and no link in the folder is followed" {
	target
	start
	ctl --stop
	[[ -z $(find "$DIR"/{binaries,samples/*} -maxdepth 0 -perm /007) ]]
	mkdir elsewhere && touch elsewhere/file
	rm -r "$DIR/samples/current"
	ln -s "$PWD/elsewhere" "$DIR/samples/current"
	refused 'not a link' --start --pid="$TARGET"
	ctl --reset
	[[ $(ls elsewhere) == file ]]
}

@test "a daemon whose folder is deleted ends" {
	target
	start
	pid=$(<"$DIR/lock")
	eventually rm -rf "$DIR"
	eventually is_gone "$pid"
}

@test "after a stop and a new folder, --reset leaves the old folder's profile" {
	target
	start
	eventually has_stored 100
	ctl --stop
	ctl --start-daemon --pid="$TARGET"
	opctl --session-dir="$PWD/next"
	run -0 opctl --reset
	[[ $output == *"resetting $PWD/next"* ]]
	(($(total) >= 100))
}

@test "a daemon that took no sample since a reset leaves nothing in the next one's reports" {
	target
	ctl --start-daemon --source=perf --pid="$TARGET" --event=page-faults:1 --trace
	ctl --reset
	start --separate=thread --trace=no
	eventually has_stored 100
	ctl --stop
	run -0 opreport --session-dir="$DIR" -l
	[[ $output != *page-faults* ]]
	[[ $(find "$DIR/samples/current" -type f | wc -l) == 1 ]]
}

@test "a daemon that daemonrc no longer leads to is named" {
	target
	start
	echo "SESSION_DIR=$PWD/elsewhere" >"$RC"
	run -0 opctl --stop
	[[ $output == *"runs in $DIR; name that"* ]]
}

@test "runs that kept different binaries are noted" {
	target
	for images in sha256sum,cat cat,sha256sum; do
		start --image=$images
		collect 100
		ctl --stop
	done
	run -0 opreport --session-dir="$DIR"
	[[ $output != *'different binaries'* ]]
	start --image=all
	eventually has_stored 100
	ctl --stop
	run -0 opreport --session-dir="$DIR"
	[[ $output == *'different binaries'* ]]
}

@test "--image takes a module's file, a name that a folder has too, and a file by any path" {
	mkdir tool
	opctl --image=tool,/lib/modules/some-driver.ko.xz
	grep -x 'IMAGE_FILTER=tool,some_driver' "$RC"
	cp "$(command -v sha256sum)" first
	ln first second
	target ./second /dev/zero
	start --image="$PWD/first"
	eventually has_stored 100
}
