opctl(1)

# NAME

opctl, opcontrol - control the system-wide profiler

# SYNOPSIS

*opctl* _action_

*opctl* [*--setup* | *--start* | *--start-daemon*] _setting_...

# DESCRIPTION

*opctl* starts, stops and questions *oprofiled*(1), which samples the kernel and
every process. *opcontrol* is the same program. A bare *opctl --start* needs no
set-up. Read the result with *opreport*(1).

Root may do everything. So may a user whom root has named, through
*opctl-delegate*(1), with the limits given under DELEGATED CALLS. Anyone else can
profile their own processes with *--pid* and a *--session-dir* of their own.

# ACTIONS

A call takes one action.

*-s*, *--start*
	Start sampling. It launches the daemon if need be, and says which source
	of samples that took. A paused daemon with other settings is replaced. A
	running one is left alone, and a call that asks for something else fails.

*--start-daemon*
	Launch the daemon, paused.

*-d*, *--dump*
	Return once every sample so far can be read and would survive a power
	cut. It fails if no daemon is running.

*-t*, *--stop*
	Dump, and pause. The daemon of a run with any of the SETTINGS OF ONE RUN
	but *--verbose* ends instead.

*-h*, *--shutdown*
	Dump, and end the daemon.

*--reset*
	Delete the session _current_. A daemon carries on in a new one.

*--save*=_NAME_
	Rename the session _current_. A daemon carries on in a new one. _NAME_
	must be unused, and have up to 200 bytes and no slash, comma or leading
	dot.

*--status*
	Print the daemon's state and settings, its source, sample rate, losses
	and own cost. With no daemon, print the saved settings. The rest of the
	call is ignored.

*--setup*
	Only save the settings beside it. Settings alone do the same.

*--init*
	Load the kernel module, or say why that is impossible. Create the files
	under /dev/oprofile that Eclipse looks for.

*--deinit*
	Shut down, unload the module and remove those files.

*--self-test*
	Measure programs whose answers are known, through each source, and print a
	line for each check. It touches no session, and checks what it can without
	root. It fails if a check does. See self-test.md in the manual.

*-l*, *--list-events*
	Run *ophelp*(1).

*-v*, *--version*
	Print the version.

*-?*, *--help*
	Print the options, to standard error.

# SAVED SETTINGS

These stay in force for later calls. Each one's key in daemonrc is in brackets.

*--session-dir*=_DIR_ [SESSION_DIR]
	Where the profile goes; /var/lib/oprofile by default. Beside an action
	that takes no settings it only tells which daemon is meant.

*-e*, *--event*=_NAME_[:_COUNT_[:_MASK_[:_KERNEL_[:_USER_]]]] [CHOSEN_EVENTS_0..., NR_CHOSEN]
	Take a sample every _COUNT_ events. Give it up to 8 times. The events of
	a call replace the saved ones and the saved frequency. *default* is the
	CPU's cycle event, or cpu-clock where there is no PMU.

*--frequency*=_HZ_ [FREQUENCY]
	Take about this many samples a second on each busy CPU, up to 100000.
	0 returns to the events' counts.

*-c*, *--callgraph*=_DEPTH_ [CALLGRAPH]
	Record stacks of up to _DEPTH_ frames, at most 4096. 0 turns them off.

*--off-cpu*[=*0*|*1*] [OFF_CPU]; *--off-cpu-rate*=_HZ_ [OFF_CPU_RATE]
	Also record waits, with stacks; take the stacks of up to _HZ_ of them a second,
	by default 2000.

*--data-address*[=*0*|*1*] [DATA_ADDRESS]
	Record the memory that each sample touched. Only the perf source adds its
	latency.

*-p*, *--separate*=_LIST_ [SEPARATE_LIB, SEPARATE_KERNEL, SEPARATE_THREAD, SEPARATE_CPU]
	How reports split the profile by default: *library* (or *lib*), *kernel*,
	*thread*, *cpu*, *all* or *none*. Every sample keeps its process, thread
	and CPU whatever is chosen here.

*-i*, *--image*=_LIST_|*all* [IMAGE_FILTER]
	Keep only the samples of these binaries: paths, globs, or names of files
	or modules.

*--cpu-list*=_LIST_|*all* [CPU_LIST]
	Sample only these CPUs, such as 0,2-5.

*--source*=*auto*|*module*|*perf* [SOURCE]
	*auto* takes the module, and perf events where that cannot be loaded or
	the run has *--pid* or *--cgroup*.

*--vmlinux*=_FILE_, *--no-vmlinux* [VMLINUX]
	The uncompressed kernel, for source lines and disassembly. Kernel
	functions are named without it.

*--kernel-range*=_START_,_END_ [KERNEL_RANGE]
	Checked and saved, but not used: the running kernel tells its own range.

*--arguments*=*yes*|*no* [ARGUMENTS]
	Whether to record the command lines of processes, which may hold secrets; by
	default not. Only root can then read the sample files. A delegate cannot ask
	for them.

*--trace*[=*0*|*1*] [TRACE]; *--trace-size*=_SIZE_ [TRACE_SIZE]
	Also keep each sample, wait and region with its time, and record stacks.
	Only the newest _SIZE_ is kept, by default 256M.

*--time-slices*=_MS_ [TIME_SLICES]
	Keep samples apart in slices of this length. The file then grows with
	time. 0 turns it off.

*--keep-binaries*=_SIZE_|*no* [KEEP_BINARIES]
	Room for copies of the sampled binaries, which keep a profile right after
	an upgrade; 2G by default. A _SIZE_ may end in K, M or G.

*--rotate-time*=_SECONDS_ [ROTATE_TIME], *--rotate-size*=_SIZE_ [ROTATE_SIZE]
	Save the session and begin a new one after so much sampling (at least 1
	second), or when its sample files, at their size while open, reach this
	size (at least 64K). 0 turns either off.

*--file-size*=_SIZE_ [FILE_SIZE]
	Go on in a new sample file of the same session at this size, as in
	*operf*(1); 256M by default. Not with *--trace*.

*--keep-sessions*=_N_ [KEEP_SESSIONS]
	At each rotation, delete all but the newest _N_ rotated sessions; 48 by
	default. Sessions saved by name are never deleted.

*--collectors*=_N_ [COLLECTORS]
	Share the CPUs among _N_ collectors, up to 32, each with its own threads
	and sample file. With 0, a recording of the system or a cgroup gets one for
	each 64,000 stacks or 400,000 flat samples a second, and at most one for
	each 16 CPUs. *--off-cpu* allows only one.

*--cpu-buffer-size*=_SAMPLES_ [CPU_BUF_SIZE], *--buffer-size*=_SAMPLES_ [BUF_SIZE]
	The room in each CPU's ring, or else in all of them together. A sample
	counts as 56 bytes, and a ring is rounded up to a power of two between
	one page and 64 MiB. 0 lets the daemon choose.

*--buffer-watershed*=_SAMPLES_ [BUF_WATERSHED]
	Wake the daemon when a ring's free share is down to _SAMPLES_ out of
	*--buffer-size* (131072 if that is not set).

# SETTINGS OF ONE RUN

These go with *--start* or *--start-daemon* and are never saved.

*--pid*=_LIST_
	Only these processes, by number or by name as in *operf*(1), with their
	threads and descendants.

*--cgroup*=_PATH_
	Only this control group: a folder under /sys/fs/cgroup, or a path within
	that.

*--delay*=_SECONDS_; *--duration*=_SECONDS_
	Wait before sampling; end the run after so much sampling. *opctl* itself
	returns at once.

*--start-paused*[=*0*|*1*]
	Keep no sample of a process until it calls opscope_resume().

*-V*, *--verbose*[=_TOPICS_]
	Write details to the log. Any of OProfile's topics (*all*, *sfile*,
	*arcs*, *samples*, *module*, *misc*, *ext*) turns them all on.

*--xen*, *--active-domains* and *--s390hwsampbufsize* are refused: today's
kernels have no driver for them.

# DELEGATED CALLS

Behind *sudo*(8) or *pkexec*(1) the caller is not trusted, even one who could
become root in another way. The session folder is always /var/lib/oprofile, the
settings are the caller's own, *--keep-binaries* is 2G or *no*, and files are
opened with the caller's rights. To act as root itself, run *sudo env -u SUDO_UID
opctl*.

# FILES

_$HOME/.oprofile/daemonrc_
	The saved settings, as _KEY_=_value_ lines. Blank lines, # comments, spaces
	and quotes are allowed; nothing is expanded. A switch may be 1, yes, on or
	true, or their opposites. A value has at most 4096 bytes. Settings made while the daemon lives wait in _daemonrc_new_, which a later edit of _daemonrc_ overrules.

_/var/lib/oprofile/daemonrc.UID_
	The same, for a delegated caller.

_SESSION_DIR/samples/oprofiled.log_
	The daemon's log.

# EXIT STATUS

0 on success, 1 on any failure. *--stop*, *--shutdown*, *--reset* and *--save*
succeed when there is nothing to do. *--reset* and *--save* fail while another
program is recording into _current_.

# EXAMPLE

```
opctl --start --callgraph=32
make -j8
opctl --stop
opreport --symbols
```

# SEE ALSO

*oprofiled*(1), *opctl-delegate*(1), *operf*(1), *opreport*(1), *ophelp*(1)
