#!/usr/bin/env bats
# A real Slurm of two nodes, started here on loopback, runs a job through srun.
load helpers
load operf
load reports
load parallel

setup() {
	operf_setup
	start_network
	PATH=$PATH:/usr/sbin
	need slurmctld slurmd srun munged
	mountpoint -q /sys/fs/cgroup || skip "slurmd needs a file system on /sys/fs/cgroup"
	mkdir -m 755 slurm
	mungekey -c -k slurm/key
	start munged -F -f --key-file="$PWD/slurm/key" --socket="$PWD/slurm/munge" \
		--pid-file="$PWD/slurm/munge.pid" --seed-file="$PWD/slurm/seed" 2>slurm/munge.log
	export SLURM_CONF=$PWD/slurm/slurm.conf
	cat >"$SLURM_CONF" <<-END
		ClusterName=test
		SlurmctldHost=$(hostname -s)(127.0.0.1)
		SlurmctldPort=6817
		AuthInfo=socket=$PWD/slurm/munge
		StateSaveLocation=$PWD/slurm/state
		SlurmdSpoolDir=$PWD/slurm/%n
		SlurmctldPidFile=$PWD/slurm/controller.pid
		SlurmdPidFile=$PWD/slurm/%n.pid
		ProctrackType=proctrack/linuxproc
		SlurmdParameters=config_overrides
		MailProg=/bin/true
		NodeName=one NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=6818 CPUs=2
		NodeName=two NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=6819 CPUs=2
		PartitionName=all Nodes=one,two Default=YES State=UP
	END
	await test -S slurm/munge
	start "${NETWORK[@]}" slurmctld -D -i 2>slurm/controller.log
	for node in one two; do start "${NETWORK[@]}" slurmd -D -N $node 2>slurm/$node.log; done
	await isolated sh -c 'sinfo -h -o "%D %t" | grep -qx "2 idle"'
}

teardown() {
	tail -n 5 slurm/*.log || true
	[[ ! -s slurm/controller.pid ]] || isolated scontrol shutdown || true
	operf_teardown
}

@test "srun's ranks on two nodes make one session, and a cancelled job keeps its samples" {
	build_ranks mpich
	run -0 isolated timeout 100 srun --mpi=pmi2 -N 2 -n 4 operf -e "$CLOCK" ./ranks 150 <<<hello
	[[ $output == *hello* ]]
	spread_is solve 0.15 0.375 0.6 3

	workload three
	start "${NETWORK[@]}" srun -N 2 -n 2 operf -e "$CLOCK" ./three 100000 0 0
	await sh -c 'opreport --by=rank -n --format=csv session:job-2.0 | grep -c . | grep -qx 2' 2>/dev/null
	isolated scancel --signal=TERM 2.0
	wait $! || true
	# A rank may still be ending when srun does.
	await sh -c "opreport 2>&1 | grep -q 'ranks of job 2.0 were cancelled'"
	run -0 opreport -l
	echo "$output"
	[[ $output == *hot_first* && $output != *solve* ]]
}
