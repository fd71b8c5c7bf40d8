opview(1)

# NAME

opview - explore profiles in a browser

# SYNOPSIS

*opview* *-o* _FILE_|*--serve* [_option_...] [_specification_...]

*opview* [*--remote*=_HOST_] *--do*=_ACTION_ [*--set*=_SETTING_]...

*opview* *--remote*=_HOST_ *--fetch*=_DIR_ [*session:*_NAME_]

# OPTIONS

*-o*, *--output-file*=_FILE_
	Write one self-contained page.

*--serve*; *--port*=_PORT_
	Serve the page on loopback, with live data and controls, and print its
	address. By default a free port is taken.

*--no-source*; *--functions*=_N_
	Leave source code out; include the machine code of the _N_ hottest functions,
	by default 300, and of a third as many callers.

*-d*, *--search-dirs*=_DIRS_; *-b*, *--base-dirs*=_DIRS_
	Where the sources are, as in *opannotate*(1).

*--saved*=_GLOB_
	Add the sessions whose names match. *--serve* has all. Of two
	specifications in braces, they get what both have.

*--counters*=_FILE_
	Chart what *ocount -i* _MS_ *--format=json* wrote.

*--remote*=[_USER_@]_HOST_; *--remote-bin*=_DIR_
	Work on another machine through *ssh*(1); where opscope's commands are there.

*--do*=_ACTION_
	One of start, refresh, stop, save, reset, shutdown, status, log, events and
	form, which lists the fields of the page's form in JSON.

*--set*=_NAME_[=_VALUE_]
	An option of *opctl*(1). start takes event, frequency, callgraph, time-slices,
	trace, pid, cpu-list, delay, duration, source, off-cpu and data-address. save
	needs save.

*--fetch*=_DIR_
	Copy the remote session, with its binaries and sources, into the session
	folder _DIR_.

The specification and these options are as in *opreport*(1): *--session-dir*,
*-R*/*--root*, *-p*/*--image-path*, *--since*, *--until*, *--where*, *--salvage*,
*--interpreter-frames*, *-i*/*--include-symbols*, *-e*/*--exclude-symbols*,
*-D*/*--demangle*, *-x*/*--exclude-dependent*, *--focus*, *--ignore*,
*--no-inline*, *--runs*, *--arguments*, *-V*/*--verbose* and *-v*/*--version*.

# SEE ALSO

*opreport*(1), *opctl-delegate*(1)
