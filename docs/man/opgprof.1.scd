opgprof(1)

# NAME

opgprof - write one binary's profile for gprof

# SYNOPSIS

*opgprof* [_option_...] [_specification_...]

# DESCRIPTION

*opgprof* writes a GNU gmon file with a histogram of one binary's samples, summed
over threads and CPUs. The program need not be built with *-pg*. The file has the
binary's word size and byte order.

The specification must come down to one event and name one binary. If it names
none, the program that *operf*(1) started is taken, or the only binary there is.

If stacks were recorded, the calls within that binary are written too. gprof's
"calls" are then the samples that passed through each call, not the times that it
was made. Without stacks, run *gprof -p*.

For a Python program it shows the interpreter's own code.

A bucket holds 65,535 samples. The rest go into further histograms of the same
range, which gprof adds up. The histograms may take 2 GB in all.

# OPTIONS

*-o*, *--output-filename*=_FILE_
	Write _FILE_ and not gmon.out.

*-t*, *--threshold*=_PERCENT_
	Leave out functions that have samples, but under _PERCENT_ of the binary's.

The specification and these options are as in *opreport*(1): *--session-dir*,
*-R*/*--root*, *-p*/*--image-path*, *--since*, *--until*, *--where*, *--salvage*,
*--interpreter-frames*, *-V*/*--verbose*, *-v*/*--version*, *-?*/*--help* and
*--usage*.

# EXIT STATUS

0 if the file was written, and otherwise 1.

# EXAMPLE

```
operf -g ./server
opgprof ./server
gprof ./server gmon.out
```

# SEE ALSO

*gprof*(1), *opreport*(1), *opexport*(1)
