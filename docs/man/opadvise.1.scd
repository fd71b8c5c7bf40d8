opadvise(1)

# NAME

opadvise - say what a profile suggests doing

# SYNOPSIS

*opadvise* [_option_...] [_specification_...]

# DESCRIPTION

Lists findings with the most at stake first, each with its evidence, its
source line and a remedy, and then the flaws of the profile. Most is found in a profile from *operf --off-cpu*.

# OPTIONS

*--format*=*text*|*json*; *-o*, *--output-file*=_FILE_
	The format, and where to write it.

*--list-rules*
	List the rules and their thresholds.

*-t*, *--threshold*=_PERCENT_
	The least share of the time that earns a finding, in place of each rule's own.

*--port-to*=*x86_64*|*arm64*|*ppc64le*
	In place of the usual findings, list the hot code that depends on the
	profiled architecture and has no branch for this one: conditionals,
	intrinsics, inline assembly and assembly files.

*-d*, *--search-dirs*=_DIRS_; *-b*, *--base-dirs*=_DIRS_
	Where the sources are now, and where they were, as in *opannotate*(1).
	*--port-to* scans all sources beneath the first, also for plain *char*
	compared with a negative value, *long double*, and a fixed size of page or
	cache line. It then needs no profile.

The specification and these options are as in *opreport*(1): *--session-dir*,
*-R*/*--root*, *-p*/*--image-path*, *--since*, *--until*, *--where*, *--salvage*,
*--interpreter-frames*, *-i*/*--include-symbols*, *-e*/*--exclude-symbols*,
*-D*/*--demangle*, *-V*/*--verbose* and *-v*/*--version*.

# EXIT STATUS

0, with or without findings. 1 if the profile or a folder to scan cannot be read.

# SEE ALSO

*opreport*(1), *opannotate*(1)
