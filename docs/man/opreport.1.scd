opreport(1)

# NAME

opreport - show where a profile's samples are

# SYNOPSIS

*opreport* [_option_...] [_specification_...]

*opreport* [_option_...] *{* _specification_... *}* *{* _specification_... *}*

# DESCRIPTION

With no option, lists each application and the images that it ran. The second
form compares two profiles, in most views. The first is the baseline, and words
outside the braces apply to both.

# VIEWS

*-l*, *--symbols*
	List functions.

*-d*, *--details*
	List each function's sampled addresses; for Python and Java, its lines.

*-c*, *--callgraph*
	List each function's callers and callees. With *-i*, a function's share is
	that among the included ones.

*--total*
	List functions with the samples of their callees. Recursion counts once.

*--tree*=*top-down*|*bottom-up*
	Show the call tree.

*--by*=_KEYS_
	Group by any of event, host, run, rank, process, pid, thread, tid, command,
	parent, cgroup, container, region, lifetime, cpu, time, application, image, symbol,
	file, line, address, caller, own-line, activity, cut, cut-image, wait, object,
	waiter, data, variable, cache-line, latency and level. With *--metrics* or one
	of the next five, it chooses that view's rows.

	*own-line* is the innermost line of the program itself, beneath any library.
	*caller* is the program's function that called the one with that line.
	*application* is the executable that ran. *activity* tells computation from
	time in MPI or OpenMP.
	*lifetime* is *short* for allocated blocks that were freed within 10 ms, and
	otherwise *long*.

	*cut* is why a stack is not whole: none, too-deep, frame-limit, no-rules,
	generated, unmapped, no-copy, kernel, precise, other-stack, exec, runtime,
	guest, absent-page, no-registers, flat or unknown. *cut-image* is the image of the last frame that was reached.

*--waits*
	List what threads waited for: total, count and the longest wait.

*--wakers*
	List the stacks that ended waits for locks.

*--longest*=*regions*|*waits*
	List the longest of a trace, with their times as *--since* and *--until* take
	them. Regions also get their name's count, median and 99th percentile, and
	what they mostly did. One that was still open when the recording or its
	process ended is marked as unfinished. *-t* is a share of the longest.

*--slowest*=_PERCENT_
	Compare the slowest regions of each name with the rest, by function and wait.
	Here and with *--longest*=*regions*, filters on threads, regions and time
	choose regions. The others narrow what is shown within them.

*--latency*
	Show a histogram of the latency of loads.

*--cache-lines*
	List the variables, threads and instructions behind each cache line.

*--balance*=*rank*|*host*|*thread*|*cpu*
	Show how evenly each function's time is shared.

*--openmp*=*regions*|*threads*
	List parallel regions, or each thread's part in them.

*--metrics*=_LIST_
	Show ratios of events for each function: *all*, names such as *ipc*, or
	_NAME_=_FORMULA_, as in *ocount*(1).

# OUTPUT

*--format*=*text*|*csv*|*json*|*markdown*, *-X*, *--xml*
	The format. XML is OProfile's, and writes no warning to standard error.

*-o*, *--output-file*=_FILE_
	Write to _FILE_.

*-t*, *--threshold*=_PERCENT_
	Leave out smaller rows. In a comparison, leave out those with a smaller
	*impact*; or with *-l*, as in OProfile, those whose share changed by less.
	The default is 0, but 0.5 for *--tree*.
	The summary in text keeps all the images of a program that it lists.

*-g*, *--debug-info*; *-w*, *--show-address*; *-a*, *--accumulated*
	Add source lines; addresses; running totals.

*-%*, *--global-percent*
	Give inner rows as shares of the whole.

*-f*, *--long-filenames*; *-n*, *--no-header*
	Show full paths and names; write only the rows.

*--all*
	On a terminal, write the rows that a pipe gets. Without it, a bare *opreport* adds
	the top functions, and *--total* and *--tree* fold the start-up frames.

*-s*, *--sort*=_KEYS_; *-r*, *--reverse-sort*
	Sort by sample, image, app-name, symbol, debug or vma; turn the order around.

*--compare*=*events*|*share*|*rate*
	Compare totals, which is the default for equal events; shares; or events for
	each second, which suits two stretches of a server's life.

*--fail-on-regression*=_PERCENT_
	Exit with 2 if a row or the total grew, beyond noise, by more than _PERCENT_ of
	the baseline's total. With the runs of *operf --repeat*, rows are means, noise is
	the spread between runs, and *detectable* is the smallest impact that would be
	marked 9 times in 10.

*--runs*
	Take each session as a run, so that a comparison uses their means and not
	their sum.

# CHOOSING SAMPLES

*--session-dir*=_DIR_
	By default ./oprofile_data if it exists, and otherwise /var/lib/oprofile.

*--since*=_TIME_, *--until*=_TIME_
	A time such as 2030-01-31T14:00, 14:00:05.25, -10m (before now), +5s (after
	the start) or @_SECONDS_. It is local unless Z or an offset follows it.

*--where* _KEY_=_GLOB_, *--where* _KEY_!=_GLOB_
	Keep the samples whose value of a key of *--by* matches, or does not. If it is
	repeated, a sample must pass each.
	Give a missing value as the table shows it, *-* or *[unknown]*.

*-i*, *--include-symbols*=_NAMES_; *-e*, *--exclude-symbols*=_NAMES_
	Choose functions by their shown or mangled names. In *--total* they choose
	rows, in *-c* the functions whose callers and callees are listed, and
	elsewhere samples by their innermost function. In the lists of waits,
	wakers and regions, a wait also goes by its waiter.

*--focus*=_NAMES_, *--ignore*=_NAMES_
	Keep or drop the stacks through these functions, which may be globs. A
	function includes its clones and pieces, such as _f_.cold. In a comparison
	that holds for *-i*, *-e* and *--where* too. f(char\*) does not choose
	f(char\*, int), as its star is a pointer's there. *[cut]* chooses the stacks
	that are cut.

*-x*, *--exclude-dependent*
	Keep only the executable's own code: leave out libraries, the kernel,
	scripts and generated code. Libraries and the kernel stay if *--separate*
	does not file them under their program.

*-m*, *--merge*=_LIST_
	Sum over cpu, tid, tgid, unitmask, lib or all.

*--separate*=_LIST_
	Keep apart none, library, kernel, thread, cpu or all, in place of what the
	recording chose. Threads and CPUs get columns only in OProfile's layouts.

*-D*, *--demangle*=*none*|*normal*|*smart*; *--no-inline*
	How to show names; do not expand inlined calls in stacks.

*--interpreter-frames*
	Show an interpreter's native frames beside those of its language. Without it
	their samples count on the line that the interpreter was running.

*-R*, *--root*=_DIR_; *-p*, *--image-path*=_DIRS_
	Seek binaries at _DIR_ followed by their path; anywhere beneath _DIRS_.

*--arguments*=*yes*|*no*
	With *no*, leave out the arguments of commands, which may hold secrets.

*--salvage*
	Read what is intact in damaged sample files. Let *--fail-on-regression* judge
	runs that are incomplete or were recorded differently.

*-V*, *--verbose*[=_TOPICS_]; *-v*, *--version*
	List the files that are read, whatever the topics; print the version. As in
	OProfile, a word after *-V* is taken for its topics.

# SPECIFICATION

Each word is _TAG_:_VALUES_, with a comma list of values. Names may be globs. A
word with no tag names an image, by its path or its short name.

*session:*, *session-exclude:*
	Sessions, by name or path. The default is *current*. Several are summed.

*archive:*
	A folder that *oparchive*(1) wrote.

*image:*, *lib-image:*, *image-exclude:*
	Applications; the images that they ran; either, to leave out.

*event:*, *count:*, *unit-mask:*
	Events.

*cpu:*, *tgid:*, *tid:*, *host:*, *rank:*
	Where the samples were taken. Numbers may be ranges, as in *rank:0-15,32*.

# ENVIRONMENT

*NO_COLOR* turns colour off. *DEBUGINFOD_URLS* names servers of debug information.

# EXIT STATUS

0, also if a binary is missing. 1 for a bad option, an unreadable file, or no
chosen sample. 2 for a regression.

# SEE ALSO

*operf*(1), *opannotate*(1), *opadvise*(1), *opview*(1), *opexport*(1)
