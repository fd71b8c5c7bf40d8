optop(1)

# NAME

optop - browse a profile in the terminal, live or saved

# SYNOPSIS

*optop* [_option_...] [_specification_...]

*optop* [_option_...] *-s* | *--pid*=_LIST_ | *--cgroup*=_PATH_ | *--* _command_ [_arg_...]

# DESCRIPTION

The first form shows a saved profile, and follows it if it is still being
written. The second records through *operf*(1) for as long as it runs. Where only
delegation allows *-s*, it uses the system's daemon through *opctl-delegate*(1).

It opens on functions by their own cost. In a pipe it prints a table at each
interval.

# KEYS

Arrows, *h* *j* *k* *l*, PgUp, PgDn, *g*, *G*
	Move.

Enter
	Open a function's code. On any other row, list its functions.

*c*; *t*; *f*
	Show callers and callees; the call tree; the flame graph.

*p*, *T*, *i*, *C*
	Narrow everything to the row's process, thread, image or container. If it has
	several, the heaviest is taken.

*b*; *e*; *s*
	Group by a key of *--by*; choose the event or the waits; sort by own cost,
	total or name.

*/*, *n*, *N*
	Search.

Space; *a*; *w*
	Pause; show all since the start; save as a session.

*!*; *?*
	Show the notes, such as losses, and the command's output; show help.

*q*; *Q*
	Go back, or at the top quit; quit.

In code, *n* or *]* goes to the next hottest place and *[* to the one before. Tab
changes between source and machine code, and a star marks the same line in the
other half. Enter follows a call, or a jump marked ^ or v, and *q* comes back.

In the tree, Right unfolds the hot path and Left folds. In the flame graph, *z*
zooms in or out. In both, *r* reverses the stacks and *u* shows the start-up frames.

# OPTIONS

*-s*, *--system-wide*; *--pid*=_LIST_; *--cgroup*=_PATH_
	What to record. Quitting ends a _command_, but none of these.

*-g*, *--callgraph*; *--off-cpu*; *-e*, *--events*=_SPEC_; *--frequency*=_HZ_
	How to record, as in *operf*(1).

*--session-dir*=_DIR_
	Where the profile is. When recording, where *w* saves it.

*--by*=_KEYS_
	Group by these keys of *opreport*(1) at first.

*--interval*=_SECONDS_; *--window*=_SECONDS_
	The time between refreshes (1), and how far back a live profile is shown (3).

*-n*, *--count*=_N_
	Print _N_ tables, also on a terminal, and end.

*-d*, *--search-dirs*=_DIRS_; *-b*, *--base-dirs*=_DIRS_
	Where the sources are, as in *opannotate*(1).

The specification and these options are as in *opreport*(1):
*-R*/*--root*, *-p*/*--image-path*, *--since*, *--until*, *--where*, *--salvage*,
*--interpreter-frames*, *--focus*, *--ignore*, *--no-inline*, *-V*/*--verbose* and
*-v*/*--version*. A profile with a time range is not followed.

# ENVIRONMENT

*TMPDIR*
	Holds the recording while *optop* runs; by default /var/tmp.

*NO_COLOR*
	If set, no colour is used.

# EXIT STATUS

That of a _command_ that ended by itself, and otherwise 0. 1 if the profile cannot
be read or recorded.

# SEE ALSO

*operf*(1), *opreport*(1), *opannotate*(1), *opview*(1)
