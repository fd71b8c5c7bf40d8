# Machines with PMUs, for tests that have none: a made-up sysfs, and tests/tools/pmu_stand_in.c.

# pmu NAME FILE=TEXT...
pmu() {
	local dir=$SYSFS_PATH/bus/event_source/devices/$1 file
	mkdir -p "$dir"/{caps,events,format}
	for file in "${@:2}"; do echo "${file#*=}" >"$dir/${file%%=*}"; done
}

intel_pmu() {
	pmu "$@" caps/max_precise=3 format/{event=config:0-7,umask=config:8-15,edge=config:18} \
		format/{inv=config:23,cmask=config:24-31,ldlat=config1:0-15,offcore_rsp=config1:0-63}
}

golden_cove() {
	intel_pmu "$@" type=4 'events/mem-loads=event=0xcd,umask=0x1,ldlat=3' \
		'events/mem-loads-aux=event=0x03,umask=0x82' 'events/slots=event=0x00,umask=0x4' \
		'events/topdown-retiring=event=0x00,umask=0x80' 'events/topdown-bad-spec=event=0x00,umask=0x81' \
		'events/topdown-fe-bound=event=0x00,umask=0x82' 'events/topdown-be-bound=event=0x00,umask=0x83'
}

# arm_core CPU NAME TYPE PART
arm_core() {
	local dir=$SYSFS_PATH/devices/system/cpu/cpu$1/regs/identification
	pmu "$2" "type=$3" "cpus=$1" format/event=config:0-15 events/{cpu_cycles=event=0x11,inst_retired=event=0x08}
	mkdir -p "$dir"
	echo "0x00000000410fd${4}0" >"$dir/midr_el1"
}

# stand_in MACHINE: later commands of the test run on it.
stand_in() {
	local library=$BATS_FILE_TMPDIR/stand_in.so
	[[ $(uname -m) == x86_64 ]] || skip "the stand-ins take libpfm4's x86 tables"
	[[ -e $library ]] || gcc -O2 -D_GNU_SOURCE -shared -fPIC "$ROOT/tests/tools/pmu_stand_in.c" -o "$library"
	unset LD_PRELOAD PERF_CPUID
	# For a CPU that it does not know, libpfm4 has Intel's architectural events or nothing.
	export STAND_IN=$1 SYSFS_PATH=$BATS_TEST_TMPDIR/sys-$1 LIBPFM_FORCE_PMU=none
	case $1 in
	sapphirerapids)
		export PERF_CPUID=GenuineIntel-6-8F-8 LIBPFM_FORCE_PMU=spr
		golden_cove cpu
		;;
	alderlake)
		export PERF_CPUID=GenuineIntel-6-97-2 LIBPFM_FORCE_PMU=ix86arch
		golden_cove cpu_core cpus=0
		intel_pmu cpu_atom type=8 cpus=1 'events/mem-loads=event=0xd0,umask=0x5,ldlat=3' \
			events/topdown-{retiring=event=0xc2,bad-spec=event=0x73,fe-bound=event=0x71,be-bound=event=0x74}
		;;
	zen4*)
		export PERF_CPUID=AuthenticAMD-25-11-1 LIBPFM_FORCE_PMU=amd64_fam19h_zen4
		pmu cpu type=4 caps/max_precise=0 format/event=config:0-7,32-35 format/umask=config:8-15
		pmu ibs_op type=11 format/cnt_ctl=config:19
		[[ $1 == zen4 ]] || pmu ibs_op format/swfilt=config2:0
		;;
	big-little*)
		arm_core 0 armv8_cortex_a55 7 05
		arm_core 1 armv8_cortex_a76 8 0b
		pmu armv8_cortex_a76 events/l3d_cache=event=0x2b
		;;
	esac
	if [[ $1 == alderlake || $1 == big-little* ]]; then
		taskset -c 0 taskset -c 1 true || skip "a hybrid stand-in needs CPUs 0 and 1"
	fi
	echo 0 >"$SYSFS_PATH/watchdog-0"
	echo 1 >"$SYSFS_PATH/watchdog-1"
	export LD_PRELOAD=$library
}
