#!/usr/bin/env bats
# opexport --listen, scraped on loopback, beside a daemon that profiles one process of the test's.
# shellcheck disable=SC2030,SC2031,SC2154 # each test has its own $output; run sets $stderr
# shellcheck source=opctl.bash
. "$BATS_TEST_DIRNAME/opctl.bash"
load reports

PROFILE=/debug/pprof/profile

teardown() {
	[[ -z ${SERVER-} ]] || kill "$SERVER" 2>/dev/null || true
	ctl --shutdown >/dev/null 2>&1 || true
	[[ -z $TARGET ]] || kill -KILL "$TARGET" 2>/dev/null || true
	[[ -z ${PUBLIC-} ]] || rm -rf "$PUBLIC"
}

# serve [OPTION...]: sets SERVER, and SITE to its URL without a path.
serve() {
	need curl go
	go_setup
	export PPROF_TMPDIR=$PWD no_proxy='*' NO_PROXY='*'
	rm -f url
	"${EXPORTER[@]:-opexport}" --session-dir="$DIR" --listen=0 "$@" >url 2>log 3>&- &
	SERVER=$!
	eventually test -s url
	SITE=$(sed "s|$PROFILE||" url)
}

spin() {
	gcc -O2 -g -x c - -o spin <<-END
		#include "$WORKLOADS/burn.h"
		static KEEP void spinning(void) { SPIN(1000000); }
		int main(void) { for (;;) spinning(); }
	END
	target ./spin
}

is_stopped() {
	[[ $(ps -o state= -p "$TARGET") == T ]]
}

halt() {
	kill -STOP "$TARGET"
	eventually is_stopped
}

# fetch FILE QUERY [CURL_OPTION...]
fetch() {
	curl -fsS -o "$1" "${@:3}" "$SITE$PROFILE?$2"
}

# status_of PATH [CURL_OPTION...]: the body goes to the file "said".
status_of() {
	curl -s -o said -w '%{http_code}' "${@:2}" "$SITE$1"
}

# counted FILE...: their samples.
counted() {
	go tool pprof -raw "$@" | awk '/^ +[0-9]+ +[0-9]+:/ { sum += $1 } END { print sum + 0 }'
}

has_workers() {
	(($(pgrep -c -P "$SERVER") == $1))
}

@test "go tool pprof reads the URL, and finds names, lines, labels and Go's sample types" {
	spin
	start --callgraph=32
	serve --by=thread
	[[ $SITE == http://127.0.0.1:* ]]
	# The answer's duration is not the recording's age.
	sleep 2
	go tool pprof -proto -output=got "$SITE$PROFILE?seconds=1"
	go tool pprof -top got | grep -E 'Duration: ([12](\.[0-9]+)?s|[0-9.]+ms)'
	run -0 go tool pprof -raw got
	[[ $output == *'PeriodType: cpu nanoseconds'*'Period: 250000'*'samples/count cpu/nanoseconds'* ]]
	[[ $output == *' spinning '*'<stdin>:2 '* && $output == *' main '* ]]
	for label in "host:[$(uname -n)]" 'process:[spin]' 'cgroup:[/' 'container:[' 'thread:[spin]'; do
		[[ $output == *"$label"* ]]
	done
}

@test "consecutive scrapes hold each sample once, through rotations, a restart and a failed scrape" {
	spin
	halt
	start --callgraph=32 --rotate-time=1
	serve
	fetch a0 'seconds=1&client=a' &
	fetch b0 'seconds=1&client=b'
	wait $!
	is "$(counted a0)" 0

	kill -CONT "$TARGET"
	fetch a1 'seconds=1&client=a'
	collect 500
	run ! fetch lost 'seconds=9&client=a' --max-time 1
	fetch a2 'seconds=1&client=a'
	ctl --shutdown
	ctl --start --source=perf --pid="$TARGET" --event=cpu-clock:500000
	collect 500
	fetch a3 'seconds=1&client=a'
	halt
	ctl --shutdown
	fetch a4 'seconds=1&client=a' &
	fetch b1 'seconds=1&client=b'
	wait $!
	compgen -G "$DIR/samples/auto-000002-*"
	is "$(counted a?) $(counted b?)" "$(total 'session:*') $(total 'session:*')"
	is "$(status_of "$PROFILE?seconds=1&client=a")" 503
	grep 'nothing is being recorded' said
}

# start_of FILE: in seconds since 1970.
start_of() {
	date +%s.%N -d "$(TZ=UTC go tool pprof -raw "$1" | sed -n 's/^Time: \(.*\) UTC$/\1/p')"
}

@test "scrapes on a timer overlap while an answer is made, and still hold each sample once" {
	local scrapes=() turn
	spin
	halt
	start
	serve
	fetch a0 'seconds=1&client=a'
	kill -CONT "$TARGET"
	for turn in 1 2 3 4; do
		fetch a$turn 'seconds=1&client=a' &
		scrapes+=($!)
		sleep 0.9
	done
	halt
	wait "${scrapes[@]}"
	ctl --dump
	fetch a5 'seconds=1&client=a'
	is "$(counted a?)" "$(total)"
	awk -v first="$(start_of a1)" -v last="$(start_of a5)" 'BEGIN { exit !(last - first > 3) }'
}

@test "an event that is recorded at two periods is served once" {
	spin
	halt
	ctl --start --source=perf --pid="$TARGET" --event=cpu-clock:250000 --event=cpu-clock:500000
	serve
	fetch first 'seconds=1&client=a'
	kill -CONT "$TARGET"
	fetch second 'seconds=1&client=a'
	halt
	ctl --dump
	fetch third 'seconds=1&client=a'
	is "$(counted second third)" "$(total count:250000)"
}

@test "an operf beside the daemon is not served, and a change of events is told" {
	spin
	halt
	ctl --start --source=perf --pid="$TARGET" --event=cpu-clock:250000
	serve
	fetch first 'seconds=1&client=a'
	kill -CONT "$TARGET"
	operf -d "$DIR" -e cpu-clock:250000 --pid="$TARGET" --duration=0.5
	halt
	ctl --dump
	fetch second 'seconds=1&client=a'
	is "$(counted second)" "$(total)"
	run -0 go tool pprof -comments second
	[[ $output != *'events changed'* ]]
	ctl --shutdown
	ctl --start --source=perf --pid="$TARGET" --event=task-clock:250000
	fetch third 'seconds=1&client=a'
	go tool pprof -comments third | grep 'events changed'
}

@test "a store that gives no name keeps its place between scrapes, and another client starts afresh" {
	spin
	halt
	start
	serve
	fetch first seconds=3 -A store
	kill -CONT "$TARGET"
	collect 20
	halt
	ctl --dump
	fetch other seconds=1 -A person &
	fetch second seconds=1 -A store
	wait $!
	is "$(counted first second) $(counted other)" "$(total) 0"
}

@test "waits have a path of their own, and filters narrow what is served" {
	target sh -c 'while :; do sleep 0.05; done'
	start --off-cpu
	serve --where wait=sleep
	fetch cpu seconds=2 &
	go tool pprof -raw "$SITE/debug/pprof/waits?seconds=2" >waits
	wait $!
	grep 'samples/count off_cpu/nanoseconds' waits
	is "$(grep -o 'wait:\[[^]]*\]' waits | sort -u) $(counted cpu)" 'wait:[sleep] 0'
}

@test "a bad request is refused, with the cause" {
	spin
	serve
	grep 'nothing is being recorded' log
	is "$(status_of "$PROFILE?seconds=300")" 503
	start
	for seconds in 0 301 -1 1.5 x ''; do
		is "$(status_of "$PROFILE?seconds=$seconds")" 400
		grep 300 said
	done
	is "$(status_of /debug/pprof/heap) $(status_of "$PROFILE" -d x)" '404 405'
	is "$(status_of "$PROFILE" -H 'Host: example.org')" 403
	run ! go tool pprof -raw "$SITE/debug/pprof/waits?seconds=1"
	[[ $output == *'does not record waits'*'--off-cpu'* ]]
}

@test "a token is asked for, however its file was saved, and TLS is served" {
	need openssl
	spin
	start
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test \
		-addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate
	printf '\xef\xbb\xbf\r\n  s3cret \r\n\r\n' >token
	serve --token-file=token --tls-cert=certificate --tls-key=key
	[[ $SITE == https://* ]]
	for offer in '' 'Bearer s3cre' 'Bearer s3crets3cret' 'Bearer' 'Basic s3cret'; do
		is "$(status_of "$PROFILE" --cacert certificate -H "Authorization: $offer")" 401
	done
	fetch got seconds=1 --cacert certificate --oauth2-bearer s3cret
	(($(counted got) > 0))
	kill "$SERVER"
	wait "$SERVER"
}

@test "what cannot be served is refused at the start" {
	local case
	echo 'two words' >bad
	: >empty
	for case in '--listen=0.0.0.0:0|bearer token' '--listen=[::]:0|bearer token' \
		'--listen=70000|65535' '--listen=localhost|port' '--token-file=bad|need --listen' \
		'--listen=0 --token-file=bad|one word' '--listen=0 --token-file=empty|one word' \
		'--listen=0 --token-file=none|none' '--listen=0 --tls-cert=bad|PEM' \
		'--listen=0 --to=folded|pprof' '--listen=0 session:old|being recorded' \
		'--listen=0 --by=colour|unknown key' '--listen=0 --linker=lld|only for'; do
		read -ra words <<<"${case%|*}"
		run -1 timeout 60 opexport --session-dir="$DIR" "${words[@]}"
		[[ $output == *"${case#*|}"* ]]
	done
	serve
	run -1 timeout 60 opexport --listen="${SITE#*//}"
	[[ $output == *'already in use'* ]]
}

@test "scrapes are bounded in number, and clients that stall or leave hold up nobody" {
	spin
	start
	serve
	local port=${SITE##*:} fd scrapes=()
	for _ in {1..300}; do
		exec {fd}<>"/dev/tcp/127.0.0.1/$port"
		printf 'GET /debug' >&$fd
	done
	for _ in {1..16}; do
		exec {fd}<>"/dev/tcp/127.0.0.1/$port"
		printf 'GET %s?seconds=300 HTTP/1.0\r\n\r\n' $PROFILE >&$fd
		scrapes+=("$fd")
	done
	eventually has_workers 16
	is "$(status_of "$PROFILE?seconds=1")" 429
	fd=${scrapes[0]}
	exec {fd}>&-
	fetch got seconds=1
	(($(counted got) > 0))
	local workers
	workers=$(pgrep -P "$SERVER")
	grep -E '^Max data size +1073741824 ' "/proc/${workers%%$'\n'*}/limits"
	kill "$SERVER"
	wait "$SERVER"
	for pid in $workers; do is_gone "$pid"; done
}

@test "a worker that dies costs one scrape" {
	spin
	start
	serve
	status_of "$PROFILE?seconds=300" >code &
	eventually has_workers 1
	kill -KILL "$(pgrep -P "$SERVER")"
	wait $!
	is "$(<code) $(status_of "$PROFILE?seconds=1")" '500 200'
}

@test "an ordinary user serves the daemon's samples through a group, and without it is told so" {
	((EUID == 0)) || skip "only root can become another user"
	local group=54321 user=(setpriv --reuid=65534 --regid=65534)
	PUBLIC=$(mktemp -d)
	chmod 755 "$PUBLIC"
	cp "$BIN/opexport" "$PUBLIC"
	cd "$PUBLIC"
	DIR=$PUBLIC/session
	spin
	start
	collect 100
	run -1 timeout 60 "${user[@]}" --clear-groups "$PUBLIC/opexport" --session-dir="$DIR" --listen=0
	[[ $output == *'Permission denied'*'group opscope'* ]]

	# As the daemon does where there is a group opscope. Names must come from the kept copy.
	chgrp $group "$DIR"/{binaries,samples/current}
	chmod 750 "$DIR"/{binaries,samples/current}
	eventually compgen -G "$DIR/binaries/$(readelf -n spin | awk '/Build ID/ { print $3 }')*"
	rm spin
	EXPORTER=("${user[@]}" "--groups=$group" "$PUBLIC/opexport")
	serve
	go tool pprof -top "$SITE$PROFILE?seconds=1" | grep spinning
}

@test "every scrape has the whole live heap" {
	operf -d "$DIR" --heap python3 -c 'import time; kept = bytearray(90 << 20); print(flush=True); time.sleep(600)' >ready 3>&- &
	recorder=$!
	eventually test -s ready
	serve
	for scrape in first second; do fetch $scrape 'event=heap-live&seconds=1&client=a' || true; done
	kill -TERM $recorder
	wait $recorder || true
	go tool pprof -top -unit=mb -sample_index=heap-live second | grep -E 'of (9|10|11)[0-9](\.[0-9]+)?MB total'
}
