#!/usr/bin/env bats
# opimport --abi, on OProfile's sample files in the layouts of other machines.
load helpers
load operf
load reports

setup() {
	operf_setup
	workload three
	record ./three 5 2 0
	opexport --to=oprofile -o ours
	FILE=$(cd ours && find samples -type f -path '*{dep}/{root}*/three/*')
}

teardown() { operf_teardown; }

# foreign LAYOUT: makes the session ./theirs.
foreign() {
	rm -rf theirs
	cp -r ours theirs
	"$ROOT/tests/tools/foreign_layout.py" "$1" theirs
}

@test "files of another byte order or word size become ours, in place" {
	for layout in big i386; do
		foreign $layout
		run -1 opreport --session-dir=theirs
		[[ $output == *'opimport --abi'* ]]
		find theirs/samples -type f -print0 | xargs -0 -I @ opimport --abi theirs/abi --output @ @
		diff -r ours/samples theirs/samples
	done
}

@test "this machine's own layout is written only with --force" {
	run -1 opimport -a ours/abi -o out "ours/$FILE"
	[[ $output == *'own layout'*--force* && ! -e out ]]
	opimport --force -a ours/abi -o out "ours/$FILE"
	cmp out "ours/$FILE"
}

@test "a wrong or damaged input leaves the output as it was" {
	foreign big
	echo kept >out
	run -1 opimport -a theirs/abi -o out "ours/$FILE"
	[[ $output == *'does not have the layout'* ]]
	head -c 200 "theirs/$FILE" >short
	run -1 opimport -a theirs/abi -o out short
	[[ $output == *'cannot convert short'* ]]
	grep -v node_next theirs/abi >partial
	run -1 opimport -a partial -o out "theirs/$FILE"
	[[ $output == *'no line for offsetof_node_next'* ]]
	is "$(cat out*)" kept
}

@test "a JIT object is passed over" {
	opimport -a ours/abi -o out 1234.jo
	[[ ! -e out ]]
}

@test "--salvage keeps the samples of a JIT object that cannot be read, and says so" {
	anon="ours/${FILE%%\{dep\}*}{dep}/{anon:anon}"
	mkdir -p "$anon/1234.0x1000.0x9000" "$anon/1234.jo"
	cp "ours/$FILE" "$anon/1234.0x1000.0x9000"
	run -1 opreport --session-dir=ours
	[[ $output == *1234.jo* ]]
	run -0 opreport --session-dir=ours --salvage
	[[ $output == *tgid:1234* && $output != *'left out'* ]]
	[[ $output == *'JIT code has no names: '*1234.jo* ]]
}

@test "--abi and --output go together, and take no session folder" {
	foreign big
	for options in '-a theirs/abi' '-o out' '-a theirs/abi -o out -d elsewhere'; do
		# shellcheck disable=SC2086 # several words
		run -1 opimport $options "theirs/$FILE"
		[[ $output == *'go together'* ]]
	done
}

@test "a folder is refused, and not merged in place of the current session" {
	cp -r oprofile_data other
	run -1 opimport -a ours/abi -o out other
	[[ $output == *'other is a folder'* ]]
	is "$(ls oprofile_data/samples)" "$(ls other/samples)"
}
