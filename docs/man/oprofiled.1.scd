oprofiled(1)

# NAME

oprofiled - the system-wide profiler's daemon

# SYNOPSIS

*oprofiled* [_option_...]

# DESCRIPTION

*oprofiled* takes samples from the kernel module or from perf events, attributes
them and stores them in _SESSION_DIR_/samples/current. It is normally run by
*opctl*(1), and reads no daemonrc.

The command returns once the daemon is ready, with status 0, or has failed, with
status 1 and the reason. The daemon begins paused. If its session folder is
deleted, it saves its samples there again, as the session _rescued-TIME_, and ends.

# OPTIONS

These are as in *opctl*(1): *--session-dir*, *--event*, *--frequency*,
*--callgraph*, *--off-cpu*, *--off-cpu-rate*, *--data-address*, *--image*, *--cpu-list*, *--source*, *-k*/*--vmlinux*,
*--no-vmlinux*, *-r*/*--kernel-range*, *--time-slices*, *--trace*,
*--trace-size*, *--file-size*, *--keep-binaries*,
*--rotate-time*, *--rotate-size*, *--keep-sessions*, *--buffer-size*,
*--buffer-watershed*, *--cpu-buffer-size*, *--collectors*,
*--arguments*, *--pid*,
*--cgroup*, *--delay*, *--duration*, *--start-paused*,
*-V*/*--verbose* and *-v*/*--version*.

*-e*, *--events*=_NAME_:_CODE_:_COUNTER_:_COUNT_:_MASK_:_KERNEL_:_USER_,...
	Events in the form that OProfile's daemon took. _CODE_ and _COUNTER_ are
	ignored. An empty list means cpu-clock.

*--separate-lib*, *--separate-kernel*, *--separate-thread*, *--separate-cpu*=*0*|*1*
	The parts of *opctl --separate*.

*--reader*=_UID_
	Run on behalf of this untrusted user, who may then read the session.

*--xen-image*, *--xen-range* and *--ext-feature* are refused.

# SIGNALS

*SIGUSR1*
	Start sampling.

*SIGUSR2*
	As *opctl --stop*.

*SIGHUP*
	Reopen the log, and go on in a new sample file in _current_.

*SIGTERM*, *SIGINT*
	Store what is pending, and end.

# FILES

All are in _SESSION_DIR_.

_lock_
	The daemon's pid. One left by a dead daemon is replaced, with a note.

_opd_lock_, _opd_socket_
	What keeps a second daemon out, and the control socket.

_opd_last_words_
	What became of the samples when the folder was deleted, until *opctl* has
	told it.

_samples/oprofiled.log_
	The log. At 1 MiB it replaces _oprofiled.log.old_.

# SEE ALSO

*opctl*(1), *opreport*(1)
