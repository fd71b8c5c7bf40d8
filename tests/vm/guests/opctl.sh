#!/bin/bash
# opctl as root runs it: sources, Eclipse's launches, privileges, clocks and a full disk.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"
# shellcheck source=../control.bash
. "$ROOT/tests/vm/control.bash"
# shellcheck source=scopes.bash
. "$ROOT/tests/vm/guests/scopes.bash"

# field NAME: the first word after "NAME:" in the status.
field() {
	opctl --status | sed -n "s/^$1: \([^ ]*\).*/\1/p"
}

has_samples() {
	(($(field Samples) >= $1))
}

daemon_pid() {
	cat /var/lib/oprofile/lock
}

missing_module() {
	cp -a "$BIN" bin
	says 'Source: perf, because the module was not found, and kernel' bin/opctl --start
	grep 'Install linux-headers-' said
	"$THREE" 10 0 0
	bin/opctl --shutdown
	says hot_first opreport -l "$THREE"
	mkdir -p "/lib/modules/$(uname -r)/build"
	says 'the module was not found for kernel' bin/opctl --init
	refuses 'was not found' bin/opctl --start --source=module
	says 'Source: perf' bin/opctl --start
}

build_tree_module() {
	mkdir module
	cp -a "$BIN" bin
	cp "$MODULE" module
	says 'Source: perf' env SUDO_UID=65534 bin/opctl --start
	says 'Source: module' eval 'bin/opctl --stop && bin/opctl --start'
	bin/opctl --deinit
	[[ ! -e /sys/module/opscope && ! -e /dev/oprofile ]]
}

pause_and_scope() {
	install_module
	says 'Source: module' opctl --start
	pid=$(daemon_pid)
	eventually has_samples 10
	opctl --start
	refuses 'already running' opctl --start --callgraph=4
	kill -USR2 "$pid"
	eventually says 'Daemon paused' opctl --status
	paused=$(field Samples)
	"$THREE" 5 0 0
	[[ $(field Samples) == "$paused" ]]
	opctl --start
	[[ $(daemon_pid) == "$pid" ]]
	opctl --stop

	mkdir /sys/fs/cgroup/job
	# As any init system does. Until then this kernel gives no group its perf_event controller.
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	cp "$THREE" inside
	opctl --reset
	opctl --start --cgroup=job --event=cpu-clock:1000000
	refuses 'already running' opctl --start
	"$THREE" 10 0 0
	sh -c 'echo $$ >/sys/fs/cgroup/job/cgroup.procs; exec ./inside 10 0 0'
	opctl --stop
	says inside opreport
	fails grep three said
	opctl --start
	"$THREE" 10 0 0
	opctl --stop
	says three opreport
}

# eclipse COMMAND...: reads stderr to its end, then stdout, as the plug-in does.
eclipse() {
	rm -f out.pipe err.pipe
	mkfifo out.pipe err.pipe
	"$@" >out.pipe 2>err.pipe &
	timeout 60 sh -c 'exec 3<out.pipe 4<err.pipe; cat <&4 >err; cat <&3 >out'
	wait $!
}

eclipse_report() {
	opreport -X -d >events.xml 2>err
	[[ ! -s err ]]
	event=$(grep -o -m 1 'eventname="[^"]*' events.xml | cut -d '"' -f 2)
	opreport -Xdg "event:$event" >"$OUT/$1.xml" 2>err
	[[ ! -s err ]]
}

eclipse_launches() {
	install_module
	eclipse opcontrol --init
	[[ -s /dev/oprofile/cpu_type && $(</dev/oprofile/cpu_type) != timer && -d /dev/oprofile/0 ]]
	eclipse opcontrol --help
	[[ -s err ]]
	eclipse opcontrol --shutdown
	eclipse opcontrol --reset
	eclipse opcontrol --setup --separate=library,kernel, --no-vmlinux --image="$THREE" \
		--callgraph=0 --event=default
	eclipse opcontrol --start
	"$THREE" 20 5 5
	eclipse opcontrol --dump
	eclipse opcontrol --shutdown
	eclipse_report launch
	[[ -s $SESSIONS/oprofiled.log ]]

	eclipse opcontrol --reset
	eclipse opcontrol --setup --separate=none --no-vmlinux --image="$THREE" --callgraph=0 \
		--event=cpu-clock:1000000:0:1:1 --event=page-faults:10:0:1:1
	for button in --start --shutdown --start --start; do eclipse opcontrol "$button"; done
	"$THREE" 0 0 10
	eclipse opcontrol --reset
	"$THREE" 20 5 0
	eclipse opcontrol --dump
	opreport -Xdg event:cpu-clock >"$OUT/manual.xml"
}

# PERFMON, CHECKPOINT_RESTORE, SYSLOG, SYS_PTRACE, IPC_LOCK and DAC_READ_SEARCH.
FEW=$((1 << 38 | 1 << 40 | 1 << 34 | 1 << 19 | 1 << 14 | 1 << 2))

sampled_on_cpu1() {
	setpriv --reuid=65534 taskset -c 1 private/three 10 0 0
	taskset -c 1 dd if=/dev/zero of=/dev/null bs=1M count=100
	opctl --dump
	says hot_first opreport -l cpu:1
}

# with_few_capabilities SOURCE MASK
with_few_capabilities() {
	echo 0 >/sys/devices/system/cpu/cpu1/online
	opctl --reset
	opctl --start --source="$1" --event=cpu-clock:1000000
	held=$(cat "/proc/$(daemon_pid)"/task/*/status | awk '/^Cap(Eff|Prm|Bnd)/ { print $2 }' | sort -u)
	[[ $held == "$(printf %016x "$2")" ]]
	echo 1 >/sys/devices/system/cpu/cpu1/online
	eventually sampled_on_cpu1
	grep -E 'read_zero|clear_user|rep_stos' said
	opctl --shutdown
}

capabilities() {
	install_module
	install -D -m 700 -o 65534 "$THREE" private/three
	# Debian's level 3 would make the daemon keep CAP_SYS_ADMIN.
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	with_few_capabilities module $FEW
	with_few_capabilities perf $FEW
}

stepped_clock() {
	opctl --start --event=cpu-clock:1000000 --rotate-time=1000 --duration=1000
	date -s '+30 days'
	"$THREE" 10 0 0
	date -s '-60 days'
	"$THREE" 0 10 0
	date -s '+30 days'
	says 'Daemon running' opctl --status
	opctl --stop
	fails compgen -G "$SESSIONS/auto-*"
	says hot_first opreport -l "$THREE"
	grep hot_second said
}

is_losing() {
	"$THREE" 0 20 0 && [[ $(opctl --status) == *'lack of disk space'* ]]
}

full_disk() {
	mkdir small
	mount -t tmpfs -o size=2M small small
	opctl --start --session-dir=small --event=cpu-clock:250000 --time-slices=1 --keep-binaries=no
	"$THREE" 10 0 0
	opctl --dump
	fails cat /dev/zero >small/filler
	eventually is_losing
	says disk opctl --dump
	says hot_first opreport --session-dir=small -l "$THREE"
	refuses 'No space left' opctl --save=more
	says hot_first opreport --session-dir=small -l "$THREE"
	opctl --reset
	"$THREE" 0 0 5
	opctl --stop
	says hot_third opreport --session-dir=small -l -t 5 "$THREE"
	fails grep hot_first said
}

# Neither setting can be undone, so this comes last.
refused_module() {
	install_module
	mount -t securityfs security /sys/kernel/security
	echo integrity >/sys/kernel/security/lockdown
	says 'Source: perf, because Secure Boot or lockdown' opctl --start
	"$THREE" 10 0 0
	opctl --shutdown
	says hot_first opreport -l "$THREE"
	echo 1 >/proc/sys/kernel/modules_disabled
	says kernel.modules_disabled opctl --init
}

# Each has a program with one path, and with one device and inode in its mappings.
subvolumes() {
	local name pids=()
	mkdir volume app
	truncate -s 128M disk
	mkfs.btrfs -q disk
	modprobe -d "$GUEST_KERNEL/root" -a loop btrfs
	mount -o loop disk volume
	for name in first second; do btrfs -q subvolume create volume/$name; done
	cp /usr/bin/yes volume/first/program
	cp "$THREE" volume/second/program
	[[ $(stat -c %i volume/first/program) == $(stat -c %i volume/second/program) ]]
	for name in first second; do
		unshare -m sh -c "mount --bind volume/$name app && exec app/program 9000 0 0" >/dev/null &
		pids+=($!)
		until grep -q 'r-xp.*/libc' /proc/$!/maps && [[ $(</proc/$!/comm) == program ]]; do sleep 0.1; done
	done
	operf --pid="${pids[0]},${pids[1]}" --frequency=250 --duration=2
	kill "${pids[@]}"
	says hot_first opreport --by=symbol --where pid="${pids[1]}"
}

run_steps missing_module build_tree_module pause_and_scope eclipse_launches capabilities \
	whole_system_labels limits_are_kept renewed_cgroup stepped_clock full_disk subvolumes refused_module
