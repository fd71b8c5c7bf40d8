# opctl's command line and daemonrc. No daemon runs here.
# shellcheck disable=SC2154,SC2016 # run sets stderr; shell syntax is test data
load opctl

@test "help goes to stderr with status 0, also with no arguments and as opcontrol" {
	for call in 'opctl --help' 'opctl -?' opctl 'opcontrol --help'; do
		# shellcheck disable=SC2086
		run -0 --separate-stderr $call
		[[ -z $output && $stderr == *--start-daemon* ]]
	done
	run -0 opcontrol -v
	[[ $output == 'opcontrol: oprofile '* ]]
}

@test "--list-events is ophelp's list" {
	ophelp >expected
	opctl -l | diff expected -
}

@test "settings are saved under OProfile's keys and shown in OProfile's lines" {
	ctl --setup -e cpu-clock:500000 --event page-faults:10:0:0:1 -p kernel,thread, -c 12 \
		--no-vmlinux --image=/no/such,/nor/this --buffer-size=65536 --buffer-watershed=1024 \
		--cpu-buffer-size=4096 --kernel-range=ffffffff81000000,ffffffff82000000
	for line in CHOSEN_EVENTS_0=cpu-clock:500000:0:1:1 NR_CHOSEN=2 SEPARATE_LIB=1 SEPARATE_CPU=0 \
		CALLGRAPH=12 VMLINUX=none "SESSION_DIR=$DIR" BUF_SIZE=65536; do
		tr -d "'" <"$RC" | grep -qxF "$line"
	done
	diff <(opctl --status) - <<-EOF
		Daemon not running
		Session-dir: $DIR
		Event 0: cpu-clock:500000:0:1:1
		Event 1: page-faults:10:0:0:1
		Separate options: library kernel thread
		vmlinux file: none
		Image filter: /no/such,/nor/this
		Call-graph depth: 12
		Buffer size: 65536
		CPU buffer watershed: 1024
		CPU buffer size: 4096
	EOF
}

@test "a later call replaces events, lists and filters, and keeps the rest" {
	ctl -e page-faults:10 -e cpu-clock --separate=all --image=x --cpu-list=0 -c 3 --frequency=50
	ctl -e cpu-clock:700000 --separate=none --image=all --cpu-list=all
	run -0 opctl --status
	[[ $output == *$'Event 0: cpu-clock:700000:0:1:1\nSeparate options: none'* ]]
	[[ $output == *'Image filter: none'*'depth: 3' ]]
}

@test "--status overrides the rest of the call" {
	run -0 ctl --start --callgraph=9 --status --reset
	[[ $output == 'Daemon not running'*'depth: 0' && ! -e $RC && ! -e $DIR ]]
}

@test "when idle, --stop, --shutdown, --reset and --save succeed and --dump fails" {
	for action in --stop -t --shutdown -h --reset --save=x; do ctl "$action"; done
	refused 'no daemon is running' --dump
	[[ ! -e $DIR ]]
}

@test "bad input is named, and changes no saved setting" {
	ctl --callgraph=5
	cp "$RC" before
	gzip <"$BIN/opctl" >vmlinuz
	refused --bogus --bogus
	refused 'unexpected word' start
	refused NO_SUCH_EVENT --event=NO_SUCH_EVENT:100000
	refused 'cpu-clock' --event=cpu-clock:1
	refused 'is compressed' --vmlinux=vmlinuz
	refused 'No such file' --vmlinux=missing
	refused '"threads" is not one of' --separate=lib,threads
	refused 'from 0 to 4096' --callgraph=5000
	refused 'whole number' --callgraph=deep
	refused 'auto, module and perf' --source=magic
	refused 'such as 512K' --keep-binaries=lots
	refused 'at least 64K' --rotate-size=1
	refused 'hexadecimal' --kernel-range=12
	refused 'control character' --image=$'a\nSESSION_DIR=/x'
	refused 'in one call' --start --stop
	refused 'cannot be given with --dump' --dump --callgraph=2
	refused 'not one of all' --start --verbose=everything
	for one_run in --pid=1 --duration=1 --cgroup=x --verbose; do
		refused 'give it with --start' "$one_run"
	done
	for gone in --xen=image --active-domains=1 --s390hwsampbufsize=2; do refused 'is gone' "$gone"; done
	for name in ../x a/b . .. '' a,b current oprofiled.log auto-000001-x; do
		refused 'cannot save a session as' --save="$name"
	done
	run -1 opctl --setup
	cmp before "$RC"
}

@test "an ordinary user is refused the system's profiler" {
	((EUID)) || skip "the guests test this when the tests run as root"
	run -1 opctl --reset
	[[ $output == *'only root'*sudo* ]]
}

@test "daemonrc reads the same through the ways that people write it" {
	printf '%s\n' "SESSION_DIR=$DIR" CHOSEN_EVENTS_0=cpu-clock:300000:0:1:1 \
		CHOSEN_EVENTS_1=page-faults:9:0:1:1 NR_CHOSEN=1 SEPARATE_THREAD=1 VMLINUX=none \
		IMAGE_FILTER= CALLGRAPH=7 XENIMAGE=none NOTE_SIZE=0 BUF_SIZE=0 >plain
	cp plain "$RC"
	opctl --status >expected
	grep -qx 'Call-graph depth: 7' expected
	[[ $(grep -c ^Event expected) == 1 ]]
	for change in 's/$/\r/' G 's/=/ = /; s/^/\t /; s/$/  /' 's/=\(.*\)/="\1"/' \
		"s/=\(.*\)/='\1' # it's so/" 's/$/ # why/; 1i # mine' 's/^/export /' '1s/^/\xef\xbb\xbf/'; do
		sed "$change" plain | head -c -1 >"$RC"
		# Another suite's daemon may be running.
		opctl --status 2>&1 | grep -v '^opctl: a daemon (pid' | diff expected -
	done
}

@test "a wrong line in daemonrc is named, and an unknown key is only noted" {
	for line in CALLGRAPH=many 'no equals sign' 'VMLINUX="open' CHOSEN_EVENTS_99=x; do
		printf '\r\n%s\r\n' "$line" >"$RC"
		refused "$RC:2: " --status
	done
	echo COLOUR=red >"$RC"
	run -0 ctl --status
	[[ $output == *'daemonrc:1: ignoring the unknown key COLOUR'* ]]
}

@test "shell syntax in a value stays text, through daemonrc and back" {
	for image in '/a b/$(touch ran);`touch ran`' "/it's #1" '/say "hi" ' "/both ' and \""; do
		ctl --image="$image"
		opctl --status | grep -qxF "Image filter: $image"
	done
	[[ ! -e ran ]]
}

@test "a list of images may have spaces, and a name that can match nothing gets a note" {
	mkdir bin
	ln -s /bin/true bin/alias
	PATH=$PWD/bin:$PATH run -0 opctl --image='/usr/bin/env, /no/such , alias'
	grep -x IMAGE_FILTER=/usr/bin/env,/no/such,alias "$RC"
	[[ $output == *'there is no /no/such'*'the command alias runs /usr/bin/true'* ]]
}

@test "calls made at once each keep their setting" {
	for round in 1 2 3 4 5; do
		callers=()
		for option in callgraph frequency time-slices keep-sessions buffer-size cpu-buffer-size; do
			ctl "--$option=$round" &
			callers+=($!)
		done
		wait "${callers[@]}"
		[[ $(grep -c "=$round\$" "$RC") == 6 ]]
	done
}
