# Steps for languages' own frames, through the module. They follow profiling.bash.
PARTS=$ROOT/tests/workloads/parts.py

# record_command EVENT COMMAND...
record_command() {
	start --callgraph=512 --event="$1"
	"${@:2}"
	opctl --stop
	opexport --to=folded >"$OUT/folded"
}

# record_python EVENT SECONDS: each part for so long. An emulated daemon takes seconds to read the
# interpreter and give the driver its plan, so the program first waits until the daemon is idle.
record_python() {
	local pid
	start --callgraph=512 --event="$1"
	/usr/bin/python3 "$PARTS" wide:"$2" stop {shares,generator,callback,turns}:"$2" thread thread stop &
	pid=$!
	for _ in first last; do
		until grep -q '^State:.T' /proc/$pid/status; do sleep 0.2; done
		opctl --dump
		kill -CONT $pid
	done
	wait $pid
	opctl --stop
	opexport --to=folded >"$OUT/folded"
}
