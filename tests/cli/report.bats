#!/usr/bin/env bats
# opreport on sessions whose every count is known.
load helpers
load reports

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	session current <<-END
		meta|stack.depth|64
		meta|separate|library,kernel
		meta|host|one
		event|cycles|1000
		thread|10|10|app|/bin/app
		sample|400|/bin/app=main|/bin/app=walk|/bin/app=walk|/bin/app=leaf
		sample|100|/bin/app=main|/bin/app=walk
		cpu|1
		thread|10|11|helper|/bin/app
		sample|300|/bin/app=main|/lib/libm.so=_ZN2ns3sumEii
		sample|150|cut|/bin/app=leaf|vmlinux=fault
		thread|20|20|other|/bin/other
		sample|50|/bin/other=main
		loss|0|7
		event|instructions|1000
		thread|10|10|app|/bin/app
		sample|800|/bin/app=main|/bin/app=leaf
	END
}

# rows KEY OPREPORT_ARG...: "value=samples" for each row of cycles.
rows() {
	value "map(\"\(.$1)=\(.samples)\") | join(\" \")" --by="$1" event:cycles "${@:2}"
}

@test "each key groups the samples" {
	is "$(rows process)" 'app=950 other=50'
	is "$(rows tid)" '10=500 11=450 20=50'
	is "$(rows cpu)" '0=500 1=500'
	is "$(rows host)" 'one=1000'
	is "$(rows image)" '/bin/app=500 /lib/libm.so=300 vmlinux=150 /bin/other=50'
	is "$(rows symbol)" 'leaf=400 ns::sum(int, int)=300 fault=150 walk=100 main=50'
}

@test "each tag of a specification chooses its samples" {
	is "$(rows tid tid:11)" 11=450
	is "$(rows tid tid:11-20)" '11=450 20=50'
	is "$(rows tid tgid:20)" 20=50
	is "$(rows tid cpu:0)" 10=500
	is "$(rows tid image:/bin/other)" 20=50
	is "$(rows tid lib-image:libm.so)" 11=300
	is "$(rows tid 'image-exclude:*app')" 20=50
	is "$(rows tid other)" 20=50
	run -1 opreport event:nothing
	[[ $output == *'Its events are: cycles, instructions'* ]]
}

@test "a name that only begins an image's gets that image suggested" {
	run -1 opreport lib-image:libm
	[[ $output == *"did you mean 'libm.so'"* ]]
	run -0 opreport image-exclude:libm
	[[ $output == *"did you mean 'libm.so'"* ]]
	run -0 opreport image-exclude:libm.so,oth
	[[ $output != *'did you mean'* ]]
}

@test "braces that are not words of their own get their remedy" {
	run -1 opreport '{session:current}' '{session:current}'
	[[ $output == *'spaces around each brace'* ]]
	run -1 opreport event:cycles '{ session:current }' '{ }'
	[[ $output == *'no quotes around a group'* ]]
}

@test "symbols are chosen by their shown or their mangled name" {
	is "$(rows symbol -i 'ns::sum(int, int)')" 'ns::sum(int, int)=300'
	is "$(rows symbol -i _ZN2ns3sumEii)" 'ns::sum(int, int)=300'
}

@test "several sessions are summed" {
	cp -r oprofile_data/samples/{current,previous}
	is "$(rows process session:current,previous)" 'app=1900 other=100'
}

@test "the summary has events side by side, their totals and the losses" {
	run -0 opreport -l
	grep -E '^400 +40\.0000 +800 +100\.000 .* leaf$' <<<"$output"
	[[ $output == *'Event cycles: 1000 samples x 1000 = 1000000 events'*'7 samples lost to a full ring buffer'* ]]
}

@test "metrics say if only some of the recordings have one of their events" {
	run -0 opreport --metrics=ipc
	[[ $output != *'recorded together'* ]]
	cp -r oprofile_data/samples/{current,both}
	printf '%s\n' 'event|page-faults|1' 'thread|1|1|app|/app' 'sample|9|/app=leaf' | session both
	run -0 opreport --metrics=f=page-faults/cycles session:both
	[[ $output == *'cycles and page-faults were not always recorded together'* ]]
}

@test "metrics relate the events of each symbol" {
	is "$(value '.[] | select(.symbol == "leaf") | "\(.ipc) \(.mine)"' --metrics=ipc,mine=cycles/instructions)" '2 0.5'
}

@test "totals count recursion once, and cut stacks are set apart" {
	is "$(value '.[] | select(.symbol == "walk") | "\(.samples) \(.self_samples)"' --total event:cycles)" '500 100'
	is "$(value '.[] | select(.symbol == "[cut]") | .samples' --total event:cycles)" 150
	opreport -c event:cycles | grep -Fx 'Whole stacks: 85.00% (150 of 1000 are cut)'
}

@test "trees go top-down and bottom-up" {
	tree() { value '.[:4] | map("\(.depth):\(.symbol)=\(.samples)") | join(" ")' --tree="$1" event:cycles tid:10; }
	is "$(tree top-down)" '0:main=500 1:walk=500 2:walk=400 3:leaf=400'
	is "$(tree bottom-up)" '0:leaf=400 1:walk=400 2:walk=400 3:main=400'
}

@test "--focus and --ignore choose stacks" {
	is "$(rows symbol --focus=walk)" 'leaf=400 walk=100'
	is "$(rows symbol --ignore=main)" 'fault=150'
}

@test "the call graph's XML has callers and callees" {
	opreport -X -c event:cycles >out.xml
	walk='//symboldata[@name = "walk"]/@id'
	xpath out.xml "//binary/symbol[@idref = $walk]/callers/symbol[@idref = //symboldata[@name = 'main']/@id]/count = 500"
}

@test "a comparison marks what exceeds noise, and can fail on a regression" {
	for run in 'old 1000 1000' 'new 1300 1020'; do
		read -r name grown steady <<<"$run"
		printf '%s\n' 'meta|stack.depth|8' 'event|cycles|1000' "thread|1|1|app|/$name/app" \
			"sample|$grown|/$name/app=main|/$name/app=grown" "sample|$steady|/$name/app=steady" | session "$name"
	done
	pair=(\{ session:old \} \{ session:new \})
	is "$(value 'map("\(.symbol) \(.change) \(.impact) \(.significant)") | join(",")' --by=symbol "${pair[@]}")" \
		'grown 30 15 true,steady 2 1 false'
	is "$(value '.[] | select(.symbol == "main") | .impact' --total "${pair[@]}")" 15
	run -2 opreport -l --fail-on-regression=10 "${pair[@]}"
	run -0 opreport -l --fail-on-regression=20 "${pair[@]}"
	run -0 opreport -l --fail-on-regression=1 \{ session:new \} \{ session:old \}
}

@test "commas, quotes, markup and control characters stay text in each format" {
	printf '%s\n' 'event|cycles|1' 'thread|1|1|t|/a' $'sample|5|/a=x,"y"<z>&\e[31m\xff;' | session odd
	shown='x,"y"<z>&\x1b[31m\xff;'
	is "$(samples symbol "$shown" session:odd)" 5
	is "$(value '.[0].symbol' --by=symbol session:odd)" "$shown"
	opreport -l session:odd | grep -F "$shown"
	is "$(opreport -X session:odd | xmllint --xpath 'string(//symboldata/@name)' -)" "$shown"
	is "$(opexport --to=folded session:odd)" "${shown%;}: 5"
}

@test "a terminal gets colour and its width, and a pipe or NO_COLOR gets none" {
	on_terminal() { TERM=xterm script -qec "stty cols 30; $* opreport --by=symbol -n 2>/dev/null" /dev/null </dev/null; }
	on_terminal | grep -q $'\e\\['
	is "$(on_terminal NO_COLOR=1 | grep -c $'\e')" 0
	is "$(opreport --by=symbol | grep -c $'\e')" 0
	on_terminal NO_COLOR=1 | grep -v -e '^.\{40\}' | grep -q cycles
}

@test "every member of the JSON is in docs/json.md" {
	cp -r oprofile_data/samples/{current,previous}
	for words in --by=symbol --total --tree=top-down -c --balance=thread '--by=symbol { session:previous } { session:current }'; do
		# shellcheck disable=SC2086 # they are words
		opreport --format=json $words | jq -r '[paths | last | strings] | unique[]'
	done | sort -u | while read -r name; do grep -qF "\`$name\`" "$ROOT/docs/json.md" || echo "$name"; done >missing
	is "$(xargs <missing)" ''
}

@test "a damaged file is named and can be salvaged, and a foreign one is named" {
	for n in $(seq 6000); do echo "sample|1|/a=f$n"; done | cat <(echo 'event|cycles|1') - | session big
	file=$(echo oprofile_data/samples/big/*.opdb)
	truncate -s -100 "$file"
	run -1 opreport session:big
	[[ $output == *"${file##*/}"*--salvage* ]]
	left=$(samples event cycles --salvage session:big)
	((left > 3000 && left < 6000))
	oparchive --salvage -o copy session:big 2>&1 | grep 'needs --salvage in the copy too'
	echo 'no sample file, though it is long enough to have the two headers of one' >"$file"
	run -1 opreport session:big
	[[ $output == *"${file##*/}"* ]]
}

@test "the sample of each format version opens whole" {
	# The same records in the second of the sealed forms.
	cp -r "$ROOT/tests/formats/2" grouped
	mv grouped/samples/grouped/sealed.opdb grouped/samples/current
	for version in "$ROOT"/tests/formats/*/ grouped; do
		for report in symbols:--by=event,process,thread,cpu,region,symbol waits:--waits wakers:--wakers \
			data:--by=data,latency,level times:--by=time stacks:--total; do
			opreport --session-dir="$version" --format=csv "${report#*:}" | diff - "$version/${report%%:*}.csv"
		done
	done
	opreport --session-dir="$ROOT/tests/formats/2" --format=csv --by=command,parent,cgroup,line |
		diff - "$ROOT/tests/formats/2/labels.csv"
}
