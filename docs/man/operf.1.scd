operf(1)

# NAME

operf - profile a command, running processes, a cgroup or the system

# SYNOPSIS

*operf* [_option_...] _command_ [_argument_...]

*operf* [_option_...] *--pid*=_LIST_|*--cgroup*=_PATH_|*--system-wide*

# DESCRIPTION

Samples through perf events, with no daemon, until the command or the processes
end, or until SIGINT. Threads and descendants are included, also those that a
running process already has. A note names those that outlive the command, as they
are not sampled further. Under *mpirun* or *srun* the ranks write one session.

It warns if over a tenth of the CPU time went unsampled, as in threads that end
within a period. For root it samples those too: the processes run in a cgroup
beneath their own, with the same limits, which is removed afterwards.

# OPTIONS

*-e*, *--events*=_NAME_[:_COUNT_[:_MASK_[:_KERNEL_[:_USER_]]]],...
	What to sample; see *ophelp*(1). The default is cycles, or with no PMU
	cpu-clock.

*--frequency*=_HZ_
	Samples a second, in place of the counts.

*-g*, *--callgraph*
	Record whole stacks. The program needs no frame pointers.

*--off-cpu*; *--off-cpu-rate*=_HZ_
	Also record waits, which implies *-g*; take the stacks of up to _HZ_ of them a
	second, by default 2000.

*--heap*; *--heap-interval*=_SIZE_
	Record the command's allocations as the events heap-allocated, heap-live and
	heap-peak, which implies *-g*. One sample is taken in each _SIZE_ bytes, by
	default 512K, and larger blocks are exact. CPU time is sampled too only with
	*--events*, *--frequency* or *--off-cpu*. The command must be dynamically
	linked, and not set-user-ID.

*--data-address*
	Record the memory that each sample touched.

*--trace*; *--trace-size*=_SIZE_
	Also keep each sample, wait and region with its time; keep only the newest
	_SIZE_ of that. It implies *-g*.

*--file-size*=_SIZE_
	Go on in a new sample file of the same session when one has reached _SIZE_:
	by default, or for 0, 256M, but no limit with *--heap* or *--trace*.
	This bounds the memory of a long recording that keeps meeting new stacks.
	Names of JIT code that come late reach only the file that is being written, so
	while some are awaited it may grow to 16 times _SIZE_. Not with *--heap* or
	*--trace-size*.

*--time-slices*=_MS_
	Keep each sample's time, in steps of _MS_.

*-p*, *--pid*=_LIST_; *--cgroup*=_PATH_; *-s*, *--system-wide*
	What to profile, in place of a command. _LIST_ has numbers, and names, each of
	which stands for every process of yours (for root, anyone's) with that name,
	executable, script or first word. A thread's number stands for its process.

*--arguments*=*yes*|*no*
	Whether to record command lines, which may hold secrets. The default is *yes*
	for a command or *--pid*. Given *yes*, only you can read the sample files.

*--cpu-list*=_LIST_; *--pin*=_LIST_
	Sample only on these CPUs; run the command only on these.

*--image*=_LIST_
	Keep only the samples of these binaries. Waits and traced regions are kept
	only for the programs among them.

*--delay*=_SECONDS_; *--duration*=_SECONDS_
	Wait before sampling; stop after this long. A command runs on.

*--start-paused*
	Keep no sample of a process until it calls opscope_resume().

*-d*, *--session-dir*=_DIR_
	Where the profile goes; by default ./oprofile_data. It is created.

*-a*, *--append*
	Add to the session *current*, which otherwise becomes *previous*. If that is
	still being recorded it stays, and this recording is named *run-*_TIME_*-*_ID_.

*--save*=_NAME_
	Keep the run in the session _NAME_, and leave *current* alone. With *--append*
	it is added to that session as one more run; otherwise the name must be new.

*--repeat*=_N_
	With *--save*, run the command _N_ times, at most 100. Comparisons take the runs
	as separate measurements. One that fails or is interrupted is dropped, and ends
	the series.

*--keep-binaries*=_SIZE_|*no*
	The room for copies of the sampled binaries; by default 2G.

*--collectors*=_N_; *--cpu-buffer-size*=_SAMPLES_
	Share the CPUs among _N_ collectors; give each CPU's ring this much room. 0
	chooses; see *opctl*(1).

*-t*, *--separate-thread*; *-c*, *--separate-cpu*
	Have reports show threads or CPUs apart by default.

*-k*, *--vmlinux*=_FILE_
	The uncompressed kernel, for its lines and code. Its names need none.

*-l*, *--lazy-conversion*
	Has no effect.

*-V*, *--verbose*[=_LIST_]; *-v*, *--version*; *-h*, *--help*; *-u*, *--usage*
	Describe the collector's work; print the version or the options. Just before
	the command, write *--verbose=all*.

# ENVIRONMENT

*OPSCOPE_JOB* names a parallel job, in place of the launcher; *none* ignores the
launcher. The kernel's names are cached under *XDG_CACHE_HOME*.

# EXIT STATUS

The command's own, or its signal. 1, with a message and no "Profiling done", if
operf itself fails.

# SEE ALSO

*opreport*(1), *opctl*(1), *ocount*(1)
