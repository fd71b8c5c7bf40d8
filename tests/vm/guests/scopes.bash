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

renewed_cgroup() {
	local source group=/sys/fs/cgroup/service
	install_module
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	for source in module perf; do
		mkdir $group
		opctl --start --source=$source --cgroup=service
		sh -c "echo 0 >$group/cgroup.procs; exec $THREE 10 0 0"
		rmdir $group
		mkdir $group
		sh -c "echo 0 >$group/cgroup.procs; exec $THREE 0 100 0"
		opctl --stop
		says 'service was removed and made again' opreport
		fails grep 'CPU time.*was not sampled' said
		rmdir $group
		forget_profiles
	done
}
