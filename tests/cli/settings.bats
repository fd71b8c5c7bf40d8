# The one table of settings, through the commands that take their options from it.
load opctl

options() {
	"$1" --help 2>&1 | sed -nE 's/^ +(-., )?--([a-z][a-z0-9-]*).*/\2/p' | sort -u
}

@test "a bad value gets the same words from every command" {
	for option in --time-slices=x --keep-binaries=lots --time-slices=999999999999; do
		run -1 ctl "$option"
		expected=${output#opctl: }
		for command in "operf $option true" "oprofiled $option" "opimport $option none"; do
			# shellcheck disable=SC2086 # it is several words
			run -1 $command
			[[ ${output#*: } == "$expected" ]]
		done
	done
}

@test "opctl has every option of operf that is not about a command or another spelling" {
	diff <(comm -23 <(options operf) <(options opctl)) - <<-EOF
		append
		events
		heap
		heap-interval
		lazy-conversion
		pin
		repeat
		separate-cpu
		separate-thread
		system-wide
		usage
	EOF
}

@test "the manual names every option" {
	for command in operf opctl oprofiled opimport; do
		for option in $(options "$command" | grep -vx 'help\|usage'); do
			grep -qF -- "*--$option*" "$ROOT/docs/man/$command.1.scd" ||
				{ echo "$command --$option" && false; }
		done
	done
}

@test "operf takes 0 for a default, a ring's size, and a filter by image" {
	target
	workload three
	operf -d "$DIR" --collectors=0 --cpu-buffer-size=5000 --image=./three -e cpu-clock:250000 \
		sh -c './three 5 0 0; head -c 30M /dev/zero | sha256sum'
	(($(total) > 100 && $(total) == $(samples process three --session-dir="$DIR")))
}

@test "opctl --delay waits before it samples, and its run can be stopped meanwhile" {
	target
	start --delay=1000
	[[ $(ctl --status) == 'Daemon running'*'Delay (s): 1000'*'Samples: 0 stored'* ]]
	ctl --stop
	is_idle
	start --delay=0.3 --duration=0.5
	eventually is_idle
	(($(total) > 0))
}

@test "opctl --start-paused keeps nothing of a program that never resumes" {
	target
	start --start-paused
	has_filtered() { ctl --status | grep -E '^Samples: .* [0-9]{3,} filtered'; }
	eventually has_filtered
	(($(stored) == 0))
}

@test "daemonrc takes words in any case, and its errors name the key" {
	printf '%s\n' source=Perf OFF_CPU=yes DATA_ADDRESS=False CPU_LIST=ALL >"$RC"
	run -0 ctl --status
	[[ $output == *$'Off-CPU time: 1\nSource wanted: Perf' ]]
	echo ROTATE_SIZE=lots >"$RC"
	refused "$RC:1: ROTATE_SIZE: " --start
}
