# Steps of opctl.sh: labels and cgroups in the scopes that only a guest may record.

has_row() {
	opctl --dump
	opreport --by=process,command,parent,cgroup --format=csv | tee rows | grep "$1"
}

whole_system_labels() {
	local source
	install_module
	for source in module perf; do
		opctl --start --source=$source --arguments=yes
		"$THREE" 100000 0 0 &
		eventually has_row "^three,$THREE 100000 0 0,[^,]*,/,"
		opctl --shutdown
		forget_profiles
		opctl --start --source=$source
		eventually has_row '^three,.*,/,'
		fails grep '100000 0 0' rows
		kill $!
		opctl --shutdown
		forget_profiles
	done
}

cgroup_under_operf() {
	sh -c "echo 0 >/sys/fs/cgroup$1/cgroup.procs; exec operf cat /proc/self/cgroup"
}

limits_are_kept() {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/limited
	[[ $(cgroup_under_operf /limited) == 0::/limited/opscope-* ]]
	echo 300M >/sys/fs/cgroup/limited/memory.max
	[[ $(cgroup_under_operf /limited) == 0::/limited ]]
	[[ $(cgroup_under_operf /) == 0::/ ]]
	rmdir /sys/fs/cgroup/limited
}

# restart_service OPTION...: records a cgroup that is made three times. hot_second is in the last.
restart_service() {
	local work group=/sys/fs/cgroup/service
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $group
	opctl --start --cgroup=service "$@"
	for work in '10 0 0' '10 0 0' '0 100 0'; do
		mkdir -p $group
		sh -c "echo 0 >$group/cgroup.procs; sleep 2; sleep 0.5; exec $THREE $work"
		rmdir $group
	done
	$THREE 0 0 10
	opctl --stop
}

renewed_cgroup() {
	install_module
	restart_service --source=module
	says 'service was removed and made again, and the new one is not sampled' opreport
	fails grep 'CPU time.*was not sampled' said
	forget_profiles
	restart_service --source=perf --off-cpu
	says 'service was removed and made again, and the new one was sampled' opreport -l
	grep hot_second said
	fails grep -e hot_third -e 'CPU time.*was not sampled' said
	opreport --waits --by=process | tee waits
	grep -w sleep waits
	forget_profiles
}
