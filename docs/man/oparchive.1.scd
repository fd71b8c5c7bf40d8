oparchive(1)

# NAME

oparchive - copy a profile with its binaries, to read later or elsewhere

# SYNOPSIS

*oparchive* *-o* _DIR_|*--pack*=_FILE_|*-l* [_option_...] [_specification_...]

# DESCRIPTION

*oparchive* copies the chosen samples, the very builds that they were taken in,
and those builds' debug files. A binary that is missing or has changed gives a
warning and is left out. A file that not everyone may read is copied for its new
owner alone, and makes a pack private too.

# OPTIONS

*-o*, *--output-directory*=_DIR_
	Write a folder in OProfile's form, which the post-processors read with
	*archive:*_DIR_. Sessions keep their names, and replace those of the same
	name in _DIR_. _DIR_ cannot be /.

*--pack*=_FILE_
	Write one session to one file, which *opimport -d* _DIR_ _FILE_ opens. A pack
	holds at most 64 GB and a million files.

*-l*, *--list-files*
	Print the files that would be copied, and copy nothing.

*--sources*
	Add each source file that the sampled functions' debug information names.
	*opannotate*(1) finds them with no option. Check the list with *-l* before
	sharing a profile of programs that others built.

*--arguments*=*yes*|*no*
	With *no*, leave out the command lines of processes, and all but the first
	word of the command that was profiled. They may hold secrets.

*-d*, *--search-dirs*=_DIRS_, *-b*, *--base-dirs*=_DIRS_
	Where the sources are, as in *opannotate*(1).

The specification and these options are as in *opreport*(1): *--session-dir*,
*-R*/*--root*, *-p*/*--image-path*, *-x*/*--exclude-dependent*, *--salvage*,
*--interpreter-frames*, *-V*/*--verbose*, *-v*/*--version*, *-?*/*--help* and
*--usage*. *--since* and *--until* choose binaries, but do not cut a recording
short. *--where* keeps only the samples that pass it, with their binaries and
sources. It is refused on OProfile's own sample files.

# EXIT STATUS

0 if the archive was written, and otherwise 1.

# EXAMPLES

```
oparchive -o before
opreport -l { archive:before } { }

oparchive --pack=slow.pack --sources ./server
opimport -d slow slow.pack
opannotate --session-dir=slow -s
```

# SEE ALSO

*opimport*(1), *opreport*(1), *opannotate*(1)
