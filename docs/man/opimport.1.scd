opimport(1)

# NAME

opimport - import a perf.data file or a packed session, or convert a sample file

# SYNOPSIS

*opimport* [*-d* _DIR_] [_OPTION_...] _FILE_|_FOLDER_...++
*opimport* *--abi*=_ABI_ *--output*=_OUTPUT_ [*--force*] _FILE_

# DESCRIPTION

In the first form, _FILE_ is the output of *perf record*, or a session packed by
*oparchive*(1). It becomes the current session. A _FILE_ of - reads perf's data
from standard input. Session folders, as from several hosts, are merged; a
recording that is named twice counts once. See import.md in the manual.

In the second form, _FILE_ is one sample file that OProfile wrote on a machine
with another word size or byte order, and is rewritten for this one. A .jo file
is skipped.

# OPTIONS

*-d*, *--session-dir*=_DIR_
	Where to import. The default is ./oprofile_data.

*--append*
	Add to the current session. Otherwise that becomes the previous one.

*--keep-binaries*=_SIZE_|no
	Room for copies of the binaries that perf sampled. The default is 2G.

*--trace*
	Also keep each sample and region with its exact time.

*--time-slices*=_MS_
	Keep the time of each of perf's samples, in steps of _MS_.

*--trust-binaries*
	Let reports name code from files that perf's recording does not identify.
	The names are wrong if those are not the files that ran.

*-a*, *--abi*=_ABI_
	The file abi from the session folder of the machine that wrote _FILE_.

*-o*, *--output*=_OUTPUT_
	Where to write the converted file. It may be _FILE_ itself.

*-f*, *--force*
	Import what comes before the damage in a perf.data file. With *--abi*,
	write the output even if the layouts are equal.

*-V*, *--verbose*
	Say more.

*-v*, *--version*; *-?*, *--help*; *--usage*
	Print the version, the help or a short form of it.

# EXIT STATUS

0, or 1 on any failure, and with *--abi* if the layouts are equal.

# SEE ALSO

*opreport*(1), *oparchive*(1), *perf-record*(1)
