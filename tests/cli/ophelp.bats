#!/usr/bin/env bats
# ophelp's listings and checks.
load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

need_x86_tables() {
	[[ $(uname -m) == x86_64 ]] || skip "only x86's libpfm4 has these tables"
}

# Eclipse's rules for the XML on standard input.
eclipse_accepts() {
	python3 -c '
import sys, xml.etree.ElementTree as tree
def number(text):
    assert text.isdigit() and int(text) < 2**31, text
    return int(text)
text = sys.stdin.read()
root = tree.fromstring(text)
assert text.startswith("<help_events") and root.get("schemaversion") == "2.0"
names = [event.get("event_name") for event in root.iter("event")]
assert "cpu-clock" in names and len(names) == len(set(names))
for event in root.iter("event"):
    assert event.get("desc") and number(event.get("min_count"))
    for masks in event:
        values = [number(mask.get("mask")) for mask in masks if mask.get("desc")]
        bits = sum({v for v in values if v & (v - 1) == 0})
        default, category = number(masks.get("default")), masks.get("category")
        assert category in ("mandatory", "exclusive", "bitmask") and len(values) == len(masks)
        assert default in values or (category == "bitmask" and not default & ~bits), event.attrib
'
}

@test "this machine's events are listed, and the default can be recorded" {
	run -0 --separate-stderr ophelp
	[[ $output == *$'\ncpu-clock: (counter: all)\n\t'*' (min count: 10000)'* && -z $stderr ]]
	ophelp -X | eclipse_accepts
	run -0 ophelp --check-events "$(ophelp -d)" page-faults:1
	[[ $output == '0 1 ' ]]
}

@test "the XML of every kind of CPU meets Eclipse's rules" {
	for type in timer core_2 nehalem haswell knightslanding sapphirerapids family15h zen4 armv8-ca57 power9; do
		ophelp -X -c "$type" | eclipse_accepts
	done
}

@test "another CPU is chosen by name or by number" {
	need_x86_tables
	[[ $(ophelp -c 67 -r) == 'Intel Haswell' ]]
	[[ $(ophelp -c i386/haswell -d) == CPU_CLK_UNHALTED:*:0:1:1 ]]
	[[ $(ophelp -c x86-64/family10 CPU_CLK_UNHALTED) == 118 ]]
	[[ $(ophelp -c skx -r) == *Skylake* ]]
	run -0 ophelp -c haswell --describe uops_issued
	[[ $output == *$'\tUnit masks (default 0x1)\n\t----------\n\t0x01: (name=ANY) '* ]]
	run -1 ophelp -c i386/hasvell
	[[ $output == *'unknown CPU type'* ]]
}

@test "a CPU of another architecture gets its common events, and a note" {
	need_x86_tables
	run -0 --separate-stderr ophelp -c ppc64/power9
	[[ $output == *PM_RUN_CYC* && $output != *CPU_CLK_UNHALTED* && $stderr == *'no table'* ]]
	[[ $(ophelp -c arm/armv8-ca57 -d) == CPU_CYCLES:* ]]
}

@test "masks and counts are checked" {
	need_x86_tables
	[[ $(ophelp -c haswell -u UOPS_ISSUED:100000:slow_lea) == 32 ]]
	[[ $(ophelp -c haswell -i -u UOPS_ISSUED:0x10) == 16 ]]
	[[ $(ophelp -c haswell -E UOPS_ISSUED:100000) == 0 ]]
	[[ $(ophelp -c haswell -E UOPS_ISSUED:100000:stall_cycles) == $((1 << 24 | 1 << 23)) ]]
	run -1 ophelp -c haswell -e UOPS_ISSUED:100000:0x3
	run -1 ophelp -c haswell -e CPU_CLK_UNHALTED:5999
	ophelp -c haswell -e CPU_CLK_UNHALTED:6000
	run -1 ophelp -c haswell --callgraph=8 -e CPU_CLK_UNHALTED:6000
	[[ $output == *90000* ]]
}

@test "mistakes fail, and help does not" {
	run -1 ophelp -e
	run -1 ophelp -d -r
	run -1 ophelp --nonsense
	run -1 ophelp cpu-clok
	[[ $output == *'Nearest: cpu-clock'* ]]
	ophelp --help | grep -e --get-default-event
	ophelp --usage
	ophelp -v | grep oprofile
}

@test "a core event about IBS has the least count of any other" {
	need_x86_tables
	ophelp -c x86-64/zen3 -e TAGGED_IBS_OPS:1000:0x1
	ophelp -c x86-64/family10 -e IBS_OPS_TAGGED:1000
	run -1 ophelp -c x86-64/family10 -e CPU_CLK_UNHALTED:1000
	[[ $output == *'minimum of 6000'* ]]
}
