opexport(1)

# NAME

opexport - write a profile in another tool's format

# SYNOPSIS

*opexport* *--to*=_FORMAT_ [_option_...] [_specification_...]

*opexport* *--listen*=[_ADDRESS_:]_PORT_ [_option_...] [_specification_...]

# OPTIONS

*--to*=*folded*|*pprof*|*speedscope*|*callgrind*|*trace*|*oprofile*
	Folded stacks hold one event. They count samples, or for off-cpu
	microseconds, and mark kernel functions with \_[k]. *trace* is Trace Event
	JSON, of a profile that was recorded with *--trace*. Filters on stacks,
	functions, waits and events leave its regions in.

*--to*=*autofdo*|*bolt*|*symbol-order*
	One binary's profile, for *clang -fprofile-sample-use*, for *llvm-bolt -data*,
	or as a linker's order of functions. If several have samples, choose with
	*image:* or *lib-image:*. A flag that its build lacked is named. For
	*go build -pgo*, use *pprof*.

*--linker*=*lld*|*gold*
	Write *symbol-order* as symbols, for lld's *--symbol-ordering-file*, or as
	sections, for gold's *--section-ordering-file*. The default is gold if that
	linked the binary.

*--event*=_NAME_
	Export only this event. Without it, *folded* has the event whose name sorts first,
	even if a later one is a clock. So has *oprofile*, unless the profile came from
	OProfile. *trace*, *autofdo*, *bolt* and *symbol-order* prefer a clock or cycles.

*--by*=_KEYS_
	Keep stacks apart by *opreport*(1)'s keys, such as process,thread.

*-o*, *--output-file*=_FILE_
	Write to _FILE_ and not to standard output. For oprofile it is a new session
	folder.

The specification and these options are as in *opreport*(1): *--session-dir*,
*-R*/*--root*, *-p*/*--image-path*, *--since*, *--until*, *--where*, *--salvage*,
*--interpreter-frames*, *-i*/*--include-symbols*, *-e*/*--exclude-symbols*,
*-D*/*--demangle*, *-x*/*--exclude-dependent*, *-m*/*--merge*, *--separate*,
*--focus*, *--ignore*, *--no-inline*, *--arguments*, *-V*/*--verbose* and
*-v*/*--version*.

# SERVING

*--listen*=[_ADDRESS_:]_PORT_
	Serve the running daemon's samples, in pprof's format, at
	/debug/pprof/profile?seconds=_N_, and its waits at /debug/pprof/waits. Each of a
	client's answers begins where its last ended. The address is 127.0.0.1 unless
	given, port 0 finds a free one, and the URL is printed. *--session-dir* is
	/var/lib/oprofile unless given, and *--by* adds to the labels host, process,
	cgroup and container. The unit opscope-export.service runs this.

*--token-file*=_FILE_
	Ask for the bearer token in _FILE_. Any address but loopback needs one.

*--tls-cert*=_FILE_; *--tls-key*=_FILE_
	Serve HTTPS with this PEM certificate; its key, if that is in another file.

# SEE ALSO

*opreport*(1), *opview*(1)
