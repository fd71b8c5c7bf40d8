# A session that is being recorded, beside every command that could replace, move or delete it.
load helpers
load operf

setup() {
	operf_setup
	workload three
	export HOME=$SCRATCH
	unset SUDO_UID PKEXEC_UID
	export SAMPLES=oprofile_data/samples
}

teardown() { operf_teardown; }

# A recording of 120 ms of hot_first, which goes on until end_long.
begin_long() {
	start_operf "$@" sh -c './three 10 0 0; touch ready; until [ -e go ]; do sleep 0.05; done'
	await test -e ready
}

end_long() {
	touch go
	wait "$OPERF"
}

# The session that a command's last words name.
named() {
	grep -o 'session:[^ ;]*' <<<"$output" | tail -n 1
}

@test "later recordings leave a running one in place, and each says where it went" {
	record ./three 0 0 10
	begin_long
	for _ in 1 2 3; do
		run -0 record ./three 0 10 0
		[[ $output == *'another recording is in progress'* ]]
		took "$(samples symbol hot_second "$(named)")" 120
	done
	run -0 env PMI_RANK=0 PMI_SIZE=1 OPSCOPE_JOB=x operf -e "$CLOCK" ./three 0 10 0
	[ "$(named)" = session:job-x ]
	run -0 ocount -e task-clock --session-dir=oprofile_data true
	[[ $(named) == session:run-* ]]
	end_long
	grep 'lost, in oprofile_data$' log
	took "$(samples symbol hot_first)" 120
	[ "$(samples symbol hot_second)" = 0 ]
	took "$(samples symbol hot_third session:previous)" 120
}

@test "recordings that start at once all survive" {
	for n in 1 2 3 4 5 6; do
		start record sh -c "./three 5 0 0; touch ready$n; until [ -e go ]; do sleep 0.05; done"
	done
	await ls ready{1..6}
	touch go
	wait "${STARTED[@]}"
	took "$(samples symbol hot_first 'session:*')" 360
}

@test "a running rank and a running --append hold their session too" {
	for how in rank append; do
		rm -f go ready
		if [[ $how == rank ]]; then
			PMI_RANK=0 PMI_SIZE=1 OPSCOPE_JOB=x begin_long
		else
			record true
			begin_long --append
		fi
		record true
		record true
		end_long
		took "$(samples symbol hot_first)" 120
	done
}

@test "imports, archives, --reset and --save leave a running recording alone" {
	record -d other ./three 0 10 0
	oparchive --session-dir=other --pack=other.pack
	begin_long
	run -0 opimport other
	took "$(samples symbol hot_second "$(named)")" 120
	mkdir -p tree/var/lib
	ln -s "$PWD/oprofile_data" tree/var/lib/oprofile
	for command in 'opimport other.pack' 'oparchive --session-dir=other -o tree' \
		"opctl --session-dir=$PWD/oprofile_data --"{reset,save=kept}; do
		# shellcheck disable=SC2086 # it is several words
		run $command
		echo "$command: $output"
		[[ $status == 1 && $output == *"process $OPERF is still recording"* ]]
	done
	end_long
	took "$(samples symbol hot_first)" 120
	opctl --session-dir="$PWD/oprofile_data" --save=kept
}

@test "a recording that was killed holds nothing" {
	begin_long
	kill -KILL "$OPERF"
	wait "$OPERF" || true
	touch go
	run -0 record ./three 0 10 0
	[[ $output == *'lost, in oprofile_data' ]]
}

@test "a profile that is deleted during the run is written again, whole" {
	for victim in oprofile_data $SAMPLES $SAMPLES/current "$SAMPLES/current/*"; do
		run -0 record --collectors=2 sh -c \
			"./three 10 0 0; until rm -r $victim; do :; done; ./three 0 10 0"
		[[ $output == *'written again'*'lost, in oprofile_data' ]]
		took "$(samples symbol hot_first)" 120
		took "$(samples symbol hot_second)" 120
	done
}

@test "so is one that is deleted in the run's first moment" {
	for _ in {1..20}; do
		run -0 record --keep-binaries=no sh -c 'until rm -rf oprofile_data; do :; done; ./three 2 0 0'
		between "$(samples symbol hot_first)" 20 1000
	done
}

@test "if it cannot be written again, operf fails and says so" {
	run -1 record --keep-binaries=no sh -c 'sleep 0.5; rm -r oprofile_data; touch oprofile_data'
	[[ $output == *'was deleted during the run, and is lost'* && $output != *'Profiling done'* ]]
}

@test "a profile that is moved during the run is named where it is now" {
	for move in "oprofile_data moved" "$SAMPLES/current $SAMPLES/moved"; do
		run -0 record sh -c "mv $move; mkdir -p $SAMPLES/current; ./three 10 0 0"
		took "$(samples symbol hot_first "$(named)")" 120
	done
}

@test "a full disk's remedy is room, in every tool" {
	workload many
	run -0 prlimit --fsize=200000 operf -e "$CLOCK" -g ./many stacks 4000 250
	for said in "$output" "$(opreport 2>&1)" "$(opadvise 2>&1)"; do
		[[ $said == *'Free some space'* && $said != *'less often'* ]]
	done
}

@test "a thread's name is no formula in CSV" {
	cp three '=1+1'
	record ./=1+1 10 0 0
	run -0 --separate-stderr opreport --format=csv --by=thread,process
	[[ $output == *"'=1+1"* && ! $output =~ (^|,|$'\n')= ]]
}
