opannotate(1)

# NAME

opannotate - list source or machine code with the samples of each line

# SYNOPSIS

*opannotate* *-s*|*-a*|*-sa* [_option_...] [_specification_...]

# DESCRIPTION

Each line starts with its samples and their share of all the chosen samples, once
for each column group, then a colon. A function's total follows its first line.
The busiest file or function comes first. Inlined code counts on its own source
line.

*--source* needs debug information (*-g*, or a debug file). *--assembly* needs
only the binary, which may be for x86, arm64 or POWER. Kernel code needs a
vmlinux or the module's file. Standard error says how many samples the listing
leaves out, and warns of a source file that is newer than its binary. The
sampled lines of a missing source appear as *<line* _N_*>*.

Python and Java have only source. A Java file's path is like pkg/Main.java, so
name its root with *--search-dirs*. *--assembly --interpreter-frames* lists the
code of Python's interpreter.

Tabs are kept. Other control characters, and bytes that are not UTF-8, are
written as *\\x*_NN_.

# OPTIONS

_DIRS_ and _GLOBS_ are comma lists, and their options may be repeated.

*-s*, *--source*
	List source files.

*-a*, *--assembly*
	List the instructions of each sampled function, in objdump's layout. With
	*--source*, each run of instructions comes under its source line.

*--all*
	On a terminal, list everything, as in a pipe. Without it, or *--flow*, only the
	hottest places are listed, with three lines around each.

*--flow*
	With *-a*, head each basic block and loop with its samples, and draw the jumps.

*--pipeline*; *--pipeline-cpu*=_NAME_
	Have *llvm-mca*(1) analyse the hottest loop, which implies *-a*. With that,
	*--pipeline-cpu* chooses the model of a CPU.

*-d*, *--search-dirs*=_DIRS_
	Look for each source at _DIR_ followed by its recorded path. After these
	come the sources that *oparchive --sources* stored, the archive, *--root*,
	and the recorded path itself. A relative path, as *-ffile-prefix-map* leaves,
	is then tried in each without its compilation folder.

*-b*, *--base-dirs*=_DIRS_
	Cut these from the start of recorded paths first. Needs *--search-dirs*.

*-o*, *--output-dir*=_DIR_
	Write each source to _DIR_ followed by the absolute path where it was found.
	The comments come last, so lines keep their numbers. Not with *-a*.

*--include-file*=_GLOBS_, *--exclude-file*=_GLOBS_
	Choose source files. A glob matches the recorded path, without . and .., or any
	run of its parts, such as a file's or a folder's name. Not with *-a*.

*-t*, *--threshold*=_PERCENT_
	Skip files, or with *-a* functions, that reach _PERCENT_ in no column.

*--objdump-params*=_ARGS_
	Options of *objdump*(1), parted by spaces or commas. No objdump is run, so
	only these are taken: *-M* _OPTIONS_ (such as *intel* or *no-aliases*), *-S*,
	*-l*, *-C*, *--show-raw-insn*, *--no-show-raw-insn*, their long forms, and
	*-d*, *-w* and *-z*, which change nothing. Needs *-a*.

The specification and these options are as in *opreport*(1): *--session-dir*,
*-R*/*--root*, *-p*/*--image-path*, *-i*/*--include-symbols*,
*-e*/*--exclude-symbols*, *-x*/*--exclude-dependent*, *-D*/*--demangle*,
*-m*/*--merge* (without *lib*), *--separate*, *--since*, *--until*, *--where*,
*--salvage*, *--interpreter-frames*, *-V*/*--verbose*, *-v*/*--version*,
*-?*/*--help* and *--usage*.

# EXIT STATUS

0, also if a binary or a source is missing. 1 for a bad option or specification,
if no sample is chosen, or with *--source* alone if none of the sampled code has
line information.

# EXAMPLES

```
opannotate -s -t 5
opannotate -sa -i parse_row --objdump-params='-M intel'
opannotate -s -b /build/app -d ~/src/app -o annotated
```

# SEE ALSO

*opreport*(1), *operf*(1), *oparchive*(1)
