#!/bin/bash
# For waits.bats: what --off-cpu gives with privilege and tracefs.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"

keep_reports() {
	opreport --waits --by=process,wait,object --format=json >"$OUT/waits.json"
	opreport --wakers --format=json >"$OUT/wakers.json"
}

locks() {
	install_module
	opctl --start --source=module --off-cpu --trace --event=cpu-clock:4000000
	waits mixed >"$OUT/truth"
	opctl --stop
	keep_reports
	oparchive --pack="$OUT/pack" --sources
}

# Debian's image holds the kernel's ELF file, without its symbols.
kernel_code() {
	install_module
	opctl --start --source=module --off-cpu=0 --trace=0 --data-address=0 \
		--vmlinux="$SHARE/vmlinux" --event=cpu-clock:4000000
	dd if=/dev/urandom of=/dev/null bs=1M count=40
	opctl --stop
	oparchive --pack="$OUT/pack" --where=process=dd
}

# The device is slowed to 8 MB a second, so that the waits dwarf the emulated CPU's time.
disk() {
	local group=/sys/fs/cgroup/slow
	echo +io >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $group
	echo "$(</sys/block/vda/dev) wbps=8000000" >$group/io.max
	operf --off-cpu --frequency=250 sh -c "echo 0 >$group/cgroup.procs; exec waits disk /dev/vda" >"$OUT/truth"
	keep_reports
}

# Each read of the disk is followed by a write to the host, through 9p.
two_file_systems() {
	operf --off-cpu --frequency=250 dd if=/dev/vda iflag=direct of="$OUT/copy" oflag=sync bs=64K count=100
	rm "$OUT/copy"
	opreport --waits --focus='p9_client_*' --by=wait,object --format=json >"$OUT/remote.json"
	keep_reports
}

# On one CPU, each timeout interrupts the lock's holder.
timeouts() {
	operf --off-cpu --frequency=250 taskset -c 0 waits timeouts
	keep_reports
}

in_cgroup() {
	mkdir /sys/fs/cgroup/chosen
	operf --off-cpu --frequency=250 --cgroup=chosen 2>said &
	until grep -q started said; do kill -0 $! && sleep 0.1; done
	sleep 0.5
	sh -c 'echo 0 >/sys/fs/cgroup/chosen/cgroup.procs; exec waits mixed' >"$OUT/truth"
	kill -TERM $!
	wait $!
	keep_reports
}

# One process is stuck before the recording begins, and another leaves during it.
cgroup_edges() {
	local group=/sys/fs/cgroup/edges stuck leaver
	mkdir -p $group/inner
	sh -c "echo 0 >$group/inner/cgroup.procs; exec waits deadlock" &
	stuck=$!
	sh -c "echo 0 >$group/cgroup.procs; exec perl -e 'select undef, undef, undef, 0.002 while 1'" &
	leaver=$!
	sleep 2
	operf --off-cpu --frequency=250 --cgroup=edges --duration=6 2>said &
	until grep -q started said; do kill -0 $! && sleep 0.1; done
	sleep 0.5
	echo $leaver >/sys/fs/cgroup/cgroup.procs
	wait $!
	kill $stuck $leaver
	keep_reports
}

data_addresses() {
	opctl --start --source=module --off-cpu=0 --trace=0 --data-address --event=page-faults:1
	places
	opctl --stop
	opreport --by=data --format=json >"$OUT/data.json"
}

after_step() {
	cat said /var/tmp/in_cgroup/said
	opctl --deinit
}

run_steps locks disk two_file_systems timeouts in_cgroup cgroup_edges data_addresses kernel_code
