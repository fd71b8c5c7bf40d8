opadvise(1)

# NAME

opadvise - say what a profile suggests doing

# SYNOPSIS

*opadvise* [_option_...] [_specification_...]

# DESCRIPTION

Lists findings with the most time at stake first, each with its evidence, its
source line and a remedy. Most is found in a profile from *operf --off-cpu*.

# OPTIONS

*--format*=*text*|*json*; *-o*, *--output-file*=_FILE_
	The format, and where to write it.

*--list-rules*
	List the rules and their thresholds.

*-t*, *--threshold*=_PERCENT_
	The least share of the time that earns a finding, in place of each rule's own.

The specification and these options are as in *opreport*(1): *--session-dir*,
*-R*/*--root*, *-p*/*--image-path*, *--since*, *--until*, *--where*, *--salvage*,
*--interpreter-frames*, *-i*/*--include-symbols*, *-e*/*--exclude-symbols*,
*-D*/*--demangle*, *-V*/*--verbose* and *-v*/*--version*.

# EXIT STATUS

0, with or without findings. 1 if the profile cannot be read.

# SEE ALSO

*opreport*(1), *opannotate*(1)
