#!/usr/bin/env bats
# A profile of 800,000 frames, whose thin ones take shorter ways through the reports.
load helpers
load reports

# Stacks of 25 calls among 20 functions, so with recursion, and one hot stack. Beside the session, it
# writes the samples of each function and call, counted once for each stack that has them.
tangled_stacks() {
	python3 - <<-'END' | session current
		import collections, json, random
		random.seed(1)
		totals, selves, calls = (collections.Counter() for _ in range(3))
		print("meta|stack.depth|64\nevent|cpu-clock|1000000|8")
		stacks = [(f"worker{n % 2}", 1 + n % 3, [f"f{random.randrange(20)}" for _ in range(25)])
		          for n in range(37000)]
		stacks += [("worker0", 9000, ["outer", "hot"]), ("worker0", 1, ["f1", "f2", "rare", "f3"])]
		for thread, count, names in stacks:
		    names = ["main", *names]
		    print(f"thread|1|{thread[-1]}|{thread}|/app")
		    print(f"sample|{count}|/libc.so.6=start|/libc.so.6=call_main",
		          *(f"/app={name}" for name in names), sep="|")
		    selves[names[-1]] += count
		    totals.update(dict.fromkeys(names, count))
		    calls.update({f"{a} {b}": count for a, b in zip(names, names[1:])})
		with open("truth.json", "w") as file:
		    json.dump({"totals": totals, "selves": selves, "calls": calls}, file)
	END
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	tangled_stacks
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# matches TRUTH KEY VALUE OPREPORT_ARG...: the rows of /app, as jq's KEY and VALUE, are that truth.
matches() {
	local rows='map(select(.image == "/app" and (.caller_image // "/app") == "/app"))'
	is "$(value "$rows | map({key: ($2), value: $3} | select(.value > 0)) | from_entries" "${@:4}" |
		jq -cS .)" "$(jq -cS ".$1" truth.json)"
}

@test "--total counts each sample once for each function, and folds the start-up frames" {
	matches totals .symbol .samples --total
	matches selves .symbol .self_samples --total
	script -qec 'stty cols 200; NO_COLOR=1 opreport --total' /dev/null </dev/null |
		grep -E "^ *$(jq .totals.main truth.json) .*\[2 start-up frames\]"
}

@test "the call graph counts each sample once for each call" {
	matches calls '.caller_symbol + " " + .symbol' .samples --callgraph
}

@test "sessions are summed, though one has thin what the other has thick" {
	session small <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|1|1|worker1|/app
		$(for n in {0..19}; do echo "sample|1|/libc.so.6=start|/libc.so.6=call_main|/app=main|/app=f1|/app=f2|/app=f$n"; done)
	END
	is "$(value '.[] | select(.symbol == "f7").samples' --total session:current,small)" \
		"$(jq '.totals.f7 + 1' truth.json)"
}

@test "--focus finds a function that is only in the midst of a thin stack" {
	is "$(value 'map("\(.symbol)=\(.samples)") | sort | join(" ")' --total --focus=rare)" \
		'call_main=1 f1=1 f2=1 f3=1 main=1 rare=1 start=1'
}

@test "the page folds thin calls, says so, and keeps opreport's totals" {
	need opview node chromium
	opview -o many.html
	opview --focus=rare -o few.html
	node "$ROOT/tests/page/folded.mjs" folded,filtered,narrowed
}
