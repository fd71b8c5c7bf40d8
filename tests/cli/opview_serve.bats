#!/usr/bin/env bats
# opview --serve, here and through a real sshd on loopback. Only the test's own process is profiled.
load helpers
load operf
load reports

setup() {
	operf_setup
	need opview node chromium curl
	unset SUDO_UID PKEXEC_UID
	export HOME=$PWD
	workload three
}

teardown() {
	opctl --session-dir="$SCRATCH/session" --shutdown >/dev/null 2>&1 || true
	operf_teardown
}

serve() {
	start opview --serve --session-dir="$PWD/session" "$@" >address
	await test -s address
	URL=$(<address)
}

# The host "there" is this machine, with a home of its own. ssh finds it through its configuration,
# and a relay that does what ./link says.
start_sshd() {
	local port
	need ssh /usr/sbin/sshd
	((EUID)) || mkdir -p /run/sshd
	port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
	mkdir ssh
	for key in host user; do ssh-keygen -q -t ed25519 -N '' -f ssh/$key; done
	start /usr/sbin/sshd -D -e -f /dev/null -h "$PWD/ssh/host" -o "ListenAddress 127.0.0.1:$port" -o PidFile=none \
		-o "AuthorizedKeysFile $PWD/ssh/user.pub" -o StrictModes=no -o PasswordAuthentication=no \
		-o UsePAM=yes -o "SetEnv HOME=$PWD" 2>ssh/log
	: >./link
	start "$ROOT/tests/tools/relay.py" "$port" link >ssh/relay 2>/dev/null
	await test -s ssh/relay
	port=$(<ssh/relay)
	printf '%s\n' 'Host there' 'HostName 127.0.0.1' "Port $port" "IdentityFile $PWD/ssh/user" 'IdentitiesOnly yes' \
		'BatchMode yes' 'StrictHostKeyChecking no' 'UserKnownHostsFile /dev/null' 'LogLevel error' >ssh/config
	printf '#!/bin/sh\nexec /usr/bin/ssh -F %s "$@"\n' "$PWD/ssh/config" >ssh/ssh
	chmod +x ssh/ssh
	PATH=$PWD/ssh:$PATH
	await ssh there true
}

status_of() {
	curl -s --noproxy '*' -o body -w '%{http_code}' "$@"
}

@test "the page starts, refreshes, saves, stops and resets" {
	serve
	start ./three 100000 0 0
	node "$ROOT/tests/page/control.mjs" control "$URL" $!
}

@test "it does the same on another machine" {
	start_sshd
	serve --remote there --remote-bin "$BIN"
	start ./three 100000 0 0
	node "$ROOT/tests/page/control.mjs" control "$URL" $!
}

@test "the form shows the settings in force, keeps its edits, and follows a timed run to its end" {
	opctl --session-dir="$PWD/session" --callgraph=16
	serve
	start ./three 100000 0 0
	node "$ROOT/tests/page/control.mjs" form "$URL" $!
}

@test "after saving, the two newest sessions are compared" {
	for name in older newer; do
		record -d session ./three 5 0 0
		mv session/samples/{current,$name}
	done
	serve
	node "$ROOT/tests/page/control.mjs" saved "$URL"
}

@test "the status comes back after an answer that was an error" {
	serve
	node "$ROOT/tests/page/control.mjs" statusFault "$URL"
}

@test "a link that resets, stalls or is cut is named, with the profiler's state and a retry" {
	start_sshd
	# Its pack is then too large to pass before the cut.
	workload three -static
	serve --remote there --remote-bin "$BIN"
	start ./three 100000 0 0
	node "$ROOT/tests/page/control.mjs" outages "$URL" $!
}

@test "a signal ends the server while a command hangs on the other side" {
	start_sshd
	mkdir stuck
	printf '#!/bin/sh\necho $$ >%s/stuck/pid; exec sleep 600\n' "$PWD" >stuck/opctl
	chmod +x stuck/opctl
	serve --remote there --remote-bin "$PWD/stuck"
	server=$!
	start status_of -X POST -H "Origin: ${URL%/*/}" "${URL}do/status" >/dev/null
	await test -s stuck/pid
	STARTED+=("$(<stuck/pid)")
	kill -TERM $server
	timeout 60 tail --pid=$server -s 0.1 -f /dev/null
	wait $server
}

@test "a script profiles another machine, and brings back the binaries" {
	start_sshd
	remote=(opview --remote there --remote-bin "$BIN" --session-dir="$PWD/session")
	start ./three 100000 0 0
	"${remote[@]}" --do=start --set pid=$!
	sleep 0.5
	"${remote[@]}" --do=stop
	"${remote[@]}" --fetch=here
	rm -r session three
	opreport --session-dir=here -l | grep hot_first
	run -1 opview --remote there --remote-bin /nowhere --session-dir="$PWD/session" --do=status
	[[ $output == *'--remote-bin'* ]]
}

@test "the server wants its token, Host and Origin, and serves no file" {
	serve
	origin=${URL%/*/}
	is "$(ss -Hltn "sport = ${origin##*:}" | awk '{ print $4 }')" "${origin#http://}"
	is "$(status_of "$URL")" 200
	is "$(status_of "$origin/")" 403
	is "$(status_of "$origin/0123456789abcdef0123456789abcdef/index")" 403
	is "$(status_of -H 'Host: example.org' "$URL")" 403
	is "$(status_of -X POST "${URL}do/status")" 403
	is "$(status_of -X POST -H 'Origin: http://example.org' "${URL}do/status")" 403
	is "$(status_of -X POST -H "Origin: $origin" "${URL}do/status")" 200
	is "$(status_of -X POST -H "Origin: $origin" "${URL}do/status?vmlinux=three")" 400
	is "$(status_of "${URL}do/status")" 404
	is "$(status_of --path-as-is "${URL}../three")" 404
	is "$(status_of "${URL}run?name=$PWD")" 400
}

@test "a run's document has every column of the first release" {
	record -d session ./three 5 0 0
	serve
	curl -fsS "${URL}run?name=current" -o document
	python3 -c 'import zlib; print(zlib.decompress(open("document", "rb").read()).decode())' | jq -e '
		(["name", "image", "address", "match", "stem", "inlined", "kernel"] - (.functions | keys)) +
		(["function", "source", "path", "line", "caller"] - (.sites | keys)) +
		(["location", "up"] - (.frames | keys)) + (["site", "offset"] - (.locations | keys)) == []'
}

@test "the log's end is read, however large the log is" {
	mkdir -p session/samples
	truncate -s 100G session/samples/oprofiled.log
	seq 20000 >>session/samples/oprofiled.log
	is "$(opview --session-dir=session --do=log | sed -n '1p;$p' | xargs)" '19901 20000'
}
