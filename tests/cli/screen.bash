# Runs a command on a terminal of tmux, and reads the screen's text. The server is this folder's own.

in_tmux() {
	tmux -u -f /dev/null -S "$SCREEN_DIR/socket" "$@" 3>&-
}

# open_screen COMMAND...: 80 by 24. Its number goes to the file "pid". When it ends, the screen gets
# its status, and whether the terminal's modes are as they were.
open_screen() {
	SCREEN_DIR=$(mktemp -d)
	# shellcheck disable=SC2016 # for the inner shell
	in_tmux new-session -d -x 80 -y 24 -c "$PWD" bash -c '
		trap : INT
		ulimit -c 0
		before=$(stty -g)
		(echo $BASHPID >pid; exec "$@")
		status=$?
		[[ $(stty -g) == "$before" ]] && modes=kept || modes=changed
		echo "status $status, modes $modes"
		read -r' bash "$@"
}

screen_teardown() {
	[[ ${SCREEN_DIR-} ]] || return 0
	in_tmux kill-server 2>/dev/null || true
	rm -rf "$SCREEN_DIR"
	SCREEN_DIR=
}

screen() {
	in_tmux capture-pane -p
}

press() {
	in_tmux send-keys "$@"
}

# screen_until COMMAND...: until it accepts the screen's text, for two minutes at most.
screen_until() {
	local deadline=$((SECONDS + 120)) text
	while ((SECONDS < deadline)); do
		text=$(screen)
		"$@" <<<"$text" && return
		sleep 0.1
	done
	printf 'gave up waiting for: %s\n%s\n' "$*" "$text"
	return 1
}

# sees REGEX...: waits for each in turn.
sees() {
	local pattern
	for pattern; do
		screen_until grep -qE -- "$pattern" || return
	done
}

lacks() {
	! grep -qE -- "$1"
}

# loses REGEX: waits until no line has it.
loses() {
	screen_until lacks "$1"
}
