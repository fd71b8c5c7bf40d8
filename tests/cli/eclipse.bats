#!/usr/bin/env bats
# The command lines of Eclipse's OProfile plug-in in its operf mode, in its order, and what it reads
# of their output. tests/vm/opctl.bats has its opcontrol mode.
load helpers
load operf
load reports

setup() {
	operf_setup
	workload three
	mkdir oprofile_data
}

teardown() { operf_teardown; }

# read_report ARG...: anything on stderr would open a dialog.
read_report() {
	opreport --session-dir="$PWD/oprofile_data" "$@" >report.xml 2>said
	is "$(<said)" ''
	xpath report.xml '/profile/setup/eventsetup[@eventname and @setupcount] and not(//timersetup)'
	xpath report.xml "/profile/binary[1][@name = '$PWD/three']"
	xpath report.xml 'not(//process | //symbol[not(parent::binary | parent::module)])'
	xpath report.xml 'not((//binary | //module | //symbol | //detaildata)[not(descendant::count[1] < 2147483648)])'
	xpath report.xml 'not(//symbol[not(@idref = //symboltable/symboldata[@name]/@id)])'
	xpath report.xml 'not(//symbol[not(@idref = //detailtable/symboldetails[detaildata/count]/@id)])'
}

launch() {
	operf --version
	ophelp -X >events.xml
	xpath events.xml '/help_events[@schemaversion = 2]/event[@event_name = "cpu-clock" and @desc and @min_count > 0]'
	operf "$@" ./three 12 6 2
	read_report -X -d
	mapfile -t events < <(xmllint --xpath '//eventsetup/@eventname' report.xml | cut -d '"' -f 2)
	for event in "${events[@]}"; do read_report -Xdg "event:$event"; done
}

@test "the default event, with lines for the hot function" {
	launch --session-dir="$PWD/oprofile_data"
	xpath report.xml '//symboldata[@name = "hot_first" and contains(@file, "three.c") and @line]/@id =
		//symboldetails[detaildata/@line]/@id'
}

@test "two events, one in six fields, and a second run appended" {
	for append in '' --append; do
		launch $append --session-dir="$PWD/oprofile_data" --events=cpu-clock:250000:0:1:1,page-faults:1:0::1:1
	done
	is "${events[*]}" 'cpu-clock page-faults'
	took "$(samples symbol hot_first event:cpu-clock)" 288
}

@test "a stripped program" {
	strip three
	launch --session-dir="$PWD/oprofile_data"
}

@test "no samples is a failure with no XML" {
	operf --session-dir="$PWD/oprofile_data" --events=cpu-clock:1000000000:0:1:1 true
	run -1 --separate-stderr opreport --session-dir="$PWD/oprofile_data" -X -d
	is "$output" ''
}

@test "ocount takes five fields, and writes its file" {
	ocount --version
	ocount --output-file="$PWD/ocount_data" --events=page-faults:60000:0:1:1 ./three 1 0 0
	grep -E 'page-faults.* [0-9,]+ ' ocount_data
}
