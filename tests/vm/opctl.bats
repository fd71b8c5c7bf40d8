# opctl and oprofiled on a whole system. The driver's tests cover both kernels; these need one.
load helpers
load ../cli/reports

setup_file() {
	boot x86_64 "${KERNELS##* }" opctl.sh
}


eclipse_can_read() {
	for file in launch.xml manual.xml; do
		xpath $file '/profile/setup/eventsetup[@eventname and @setupcount]'
		xpath $file '/profile/binary[1][@name = "/usr/local/bin/three"]/symbol'
		xpath $file '//symboldata[@name = "hot_first"]/@id = //symboldetails[detaildata]/@id'
	done
	# It ran before the reset.
	xpath manual.xml 'not(//symboldata[@name = "hot_third"])'
}

@test "without the module, opctl says why and perf events take over" { passed missing_module; }
@test "only root itself loads the module of a build tree" { passed build_tree_module; }
@test "a paused daemon resumes, and one run's scope does not narrow the next" { passed pause_and_scope; }
@test "Eclipse's two launch sequences run through pipes" { judge eclipse_launches eclipse_can_read; }
@test "with six capabilities the daemon follows a new CPU and names all code" { passed capabilities; }
@test "the whole system has labels from both sources, and command lines on request" { passed whole_system_labels; }
@test "operf makes no cgroup where a program would lose sight of its limits" { passed limits_are_kept; }
@test "a cgroup that is made anew is followed, or said not to be" { passed renewed_cgroup; }
@test "a stepped clock neither ends nor rotates a run" { passed stepped_clock; }
@test "on a full disk losses are told, the session opens and --reset recovers" { passed full_disk; }
@test "two subvolumes' programs with one path and inode are told apart" { passed subvolumes; }
@test "under lockdown, opctl says why and perf events take over" { passed refused_module; }
@test "the guest ended cleanly" { guests_ended_cleanly; }
