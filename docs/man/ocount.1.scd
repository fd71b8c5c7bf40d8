ocount(1)

# NAME

ocount - count events for a command, processes, threads or CPUs

# SYNOPSIS

*ocount* [_OPTION_...] _COMMAND_ [_ARG_...]++
*ocount* [_OPTION_...] *-p* _PIDS_ | *-r* _TIDS_ | *-C* _CPUS_ | *-s*

# DESCRIPTION

*ocount* prints how often events happened, without sampling. Options end at the
first word that is not one. A command is counted with its threads and children
until it ends. The other targets are counted until SIGINT or SIGTERM, or until
the tasks have ended.

# TARGETS

*-p*, *--process-list*=_PIDS_
	Running processes, with their threads and the children that they start.

*-r*, *--thread-list*=_TIDS_
	Running threads alone.

*-C*, *--cpu-list*=_LIST_
	Everything on some CPUs, such as 0,2-5.

*-s*, *--system-wide*
	Everything on all CPUs. This and *-C* need root, CAP_PERFMON, or
	kernel.perf_event_paranoid at most 0.

# OPTIONS

*-e*, *--events*=_NAME_[:_MASK_[:_KERNEL_[:_USER_]]],...
	What to count; may be repeated. The default is the cycle event, or
	cpu-clock with no PMU. With five fields, the second is a count and is
	ignored.

*-m*, *--metric*=_METRIC_,...
	What to derive; may be repeated. _METRIC_ is a built-in such as ipc,
	stalls, cache-miss-rate, branch-miss-rate or topdown; all; or
	_NAME_=_FORMULA_. Its events are counted too, as one group. See
	counting.md in the manual.

*-t*, *--separate-thread*
	A row for each thread, with *-p* or *-r*.

*-c*, *--separate-cpu*
	A row for each CPU, with *-s* or *-C*.

*-i*, *--time-interval*=_MS_[:_N_]
	Print each interval's own counts. _MS_ is rounded to a multiple of 100.
	Counting stops after _N_ intervals; a command runs on to its end.

*--repeat*=_N_
	Run the command _N_ times, and print the mean and the standard deviation.
	A run that fails ends the series, and is left out unless it is the first.
	If standard input is a file, each run reads it from the same place.

*--format*=text|brief|csv|json
	The layout of the results.

*-b*, *--brief-format*
	The same as *--format*=brief: rows of [_ID_,]_EVENT_,_COUNT_,_PERCENT_.

*-f*, *--output-file*=_FILE_
	Write the results there and not to standard output.

*-d*, *--session-dir*=_DIR_
	Also keep the totals for *opreport*(1). Under *mpirun* or *srun* every rank
	does, by default in ./ocount_data; only rank 0 prints, and each adds its number
	to the name of *--output-file*. If the session _current_ changes during the
	count, the totals get a name of their own, which is printed.

*-V*, *--verbose*
	Show each counter's encoding as it is opened.

*-v*, *--version*; *-h*, *--help*; *-u*, *--usage*
	Print the version, the help or a short form of it.

# EXIT STATUS

The command's, or 0 if there is none. 1 if *ocount* itself fails. Standard error
says which.

# SEE ALSO

*ophelp*(1), *operf*(1)
