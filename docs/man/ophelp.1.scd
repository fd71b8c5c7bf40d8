ophelp(1)

# NAME

ophelp - list, describe and check events

# SYNOPSIS

*ophelp* [_OPTION_...] [_EVENT_...]

# DESCRIPTION

With no arguments, *ophelp* lists the events that this machine can use, with
their minimum counts and unit masks. With event names and no other option, it
prints each one's code in decimal.

# OPTIONS

*-c*, *--cpu-type*=_TYPE_
	Answer for another CPU: a type such as i386/skylake, x86-64/zen3,
	arm/armv8-ca57 or ppc64/power9, OProfile's number for it, libpfm4's
	name, or an ID such as GenuineIntel-6-AD-1. For another architecture only
	the common events are known, and those of *OPSCOPE_EVENTS_DIR*.

*--describe*
	List only the named events.

*-X*, *--xml*
	List events as XML. Masks past 31 bits are left out.

*-r*, *--get-cpu-type*
	Print the CPU's name.

*-d*, *--get-default-event*
	Print the specification of the default event.

*-e*, *--check-events*
	Check the given specifications, and print a counter number for each.

*-u*, *--unit-mask*
	Print the unit mask in effect for each given specification, in decimal.

*-E*, *--extra-mask*
	Print the edge, invert and threshold bits that the mask sets, in decimal.

*-i*, *--ignore-count*
	The specifications have no count field, as for *ocount*(1).

*--callgraph*=_DEPTH_
	If _DEPTH_ is not 0, require 15 times a hardware event's minimum count.

*-v*, *--version*; *-?*, *--help*; *--usage*
	Print the version, the help or a short form of it.

# EVENT SPECIFICATIONS

_NAME_[:_COUNT_[:_MASK_[:_KERNEL_[:_USER_]]]], in any letter case. _COUNT_ is
events for each sample, _MASK_ a number or a mask's name, and _KERNEL_ and _USER_
are 1 or 0. An event that is listed with "no default" needs a mask. See
events.md in the manual.

# ENVIRONMENT

These apply to every command that takes events.

*OPSCOPE_EVENTS_DIR*
	A folder of vendors' JSON event files, in place of _/etc/opscope/events_:
	the kernel's _tools/perf/pmu-events_, Intel's perfmon repository, or one
	CPU's files. Their events come before libpfm4's. Without such a folder, a
	name that is otherwise unknown is sought in the *perf* on *PATH*.

*SYSFS_PATH*, *PERF_CPUID*
	As for perf: another place for _/sys_, and another ID for this CPU.

# EXIT STATUS

0, or 1 if an option, a CPU type or an event is not valid.

# SEE ALSO

*operf*(1), *ocount*(1), *opctl*(1)
