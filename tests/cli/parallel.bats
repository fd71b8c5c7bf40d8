#!/usr/bin/env bats
# Real MPI and OpenMP programs with a built-in imbalance.
load helpers
load operf
load reports
load parallel

setup() {
	operf_setup
	start_network
}

teardown() { operf_teardown; }

@test "an Open MPI job is one session, with its imbalance and its time in MPI" {
	build_ranks openmpi
	run -0 isolated mpirun.openmpi -np 4 operf -e "$CLOCK" -g ./ranks 150 <<<hello
	[[ $output == *hello* ]]
	is "$(grep -c 'Profiling done' <<<"$output")" 1
	spread_is solve 0.15 0.375 0.6 3
	about "$(value '.[] | select(.symbol == "solve") | .weight' --by=symbol rank:1)" 300000000 10
	is "$(value 'map(select(.activity == "mpi" and .symbol == "solve")) | length' --by=activity,symbol)" 0
	between "$(samples activity mpi)" 20 100000
	is "$(find oprofile_data/binaries -type f -exec cmp -s ranks {} \; -print | wc -l)" 1
	is "$(opadvise --format=json | jq -r '.findings[] | select(.rule == "rank-imbalance") | .symbol')" solve
}

@test "a Fortran job" {
	need mpif90.openmpi
	mpif90.openmpi -O1 -fno-inline -g "$WORKLOADS/ranks.f90" -o ranks
	isolated mpirun.openmpi -np 3 operf -e "$CLOCK" ./ranks
	spread_is solve_ 0.15 0.3 0.45 2
}

@test "a job that mixes MPI and OpenMP" {
	build_ranks openmpi -fopenmp -fno-optimize-sibling-calls
	isolated mpirun.openmpi -np 2 --bind-to none operf -e "$CLOCK" -g ./ranks 200
	spread_is solve 0.3 0.45 0.6 1
	region='.[] | select(.rank == 1 and (.region | startswith("main")))'
	about "$(value "$region | .max" --openmp=regions)" 0.4 10
	about "$(value "$region | .min" --openmp=regions)" 0.2 10
}

@test "an MPICH job, and a second that does not mix with it" {
	build_ranks mpich
	for ms in 300 150; do
		isolated mpirun.mpich -iface lo -np 2 operf -e "$CLOCK" ./ranks $ms </dev/null
	done
	spread_is solve 0.15 0.225 0.3 1
	spread_is solve 0.3 0.45 0.6 1 session:previous
	is "$(total 'session:*')" $(($(total) + $(total session:previous)))
	isolated operf ./ranks 100 </dev/null
	spread_is solve 0.15 0.225 0.3 1 session:previous
}

@test "evenly loaded ranks earn no advice" {
	workload three
	need mpirun.openmpi
	isolated mpirun.openmpi -np 2 operf -e "$CLOCK" ./three 20 0 0
	is "$(opadvise --format=json | grep -c rank-imbalance)" 0
}

@test "a rank that is killed leaves its samples, and reports name it" {
	build_ranks openmpi
	run ! isolated mpirun.openmpi -np 2 operf -e "$CLOCK" ./ranks 150 1 </dev/null
	spread_is solve 0.15 0.225 0.3 1
	run -0 opreport
	[[ $output == *'1 of the 2 ranks of job '*' were killed or still run, and are shown so far: 1'* ]]
}

@test "node-local folders merge once each, and missing ranks are named" {
	workload three
	for rank in 0 1 5; do
		mkdir "node$rank"
		cp three "node$rank"
		SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=$rank SLURM_STEP_NUM_TASKS=7 \
			record -d "node$rank/data" "node$rank/three" 10 0 0
	done
	opimport node0/data node1/data node5/data/samples/job-7.0 node0/data
	rm -r node*
	took "$(samples symbol hot_first)" 360
	is "$(opreport -l | grep -c hot_first)" 1
	run -0 opreport
	[[ $output == *'4 of the 7 ranks of job 7.0 are missing: 2-4,6'* ]]
	before=$(total)
	mkdir empty
	run -1 opimport empty
	is "$(total)" "$before"
}

@test "a batch script is no job, and a rank of no known job is refused" {
	SLURM_JOB_ID=7 SLURM_PROCID=0 record true
	[[ ! -L oprofile_data/samples/current ]]
	PMI_RANK=0 run -1 record true
	[[ $output == *OPSCOPE_JOB* ]]
	PMI_RANK=0 OPSCOPE_JOB='../my job' record true
	is "$(readlink oprofile_data/samples/current)" job-..-my-job
}

@test "ocount's ranks add up to one answer" {
	build_ranks openmpi
	workload places
	run -0 isolated mpirun.openmpi -np 3 ocount -e page-faults ./places
	is "$(grep -c page-faults <<<"$output")" 1
	about "$(samples event page-faults --session-dir=ocount_data)" $((3 * 6750)) 2
	about "$(value '.[0].mean' --session-dir=ocount_data --balance=rank --by=event)" 6750 2
}

openmp_is_right() {
	local uneven='.[] | select(.region | startswith("uneven (openmp.c:"))'
	"$@" -O2 -g -fopenmp "$WORKLOADS/openmp.c" -o openmp
	OMP_WAIT_POLICY=active record -g ./openmp
	opreport --openmp=regions
	about "$(value "$uneven | .region | scan(\"[0-9]+\")" --openmp=regions)" "$(line_of 'the uneven region' openmp.c)" 10
	about "$(value "$uneven | .max" --openmp=regions)" 0.4 10
	about "$(value "$uneven | .saving" --openmp=regions)" 0.1 25
	about "$(value "$uneven | .idle" --openmp=regions)" 0.2 25
	about "$(value '.[] | select(.region == "[serial]") | .percent' --openmp=regions)" 25 20
	is "$(value "[$uneven | .work * 10 | round] | sort | join(\" \")" --openmp=threads)" '2 4'
	value "$uneven | .runtime" --openmp=regions | jq -e '. > 0'
	opadvise | grep 'the slowest in the region uneven'
	about "$(opadvise | grep -A1 thread-imbalance | grep -oP 'At stake: \K[0-9.]+')" 12.5 15
	record -g ./openmp mended
	is "$(opadvise | grep -c thread-imbalance)" 0
}

@test "OpenMP regions and threads with libgomp" { openmp_is_right gcc; }
@test "OpenMP regions and threads with libomp" { openmp_is_right clang; }

# of_region FUNCTION FIELD: summed over its regions.
of_region() {
	value "map(select(.region | startswith(\"$1 (\")) | .$2) | add" --openmp=regions
}

# record_teams CC MODE [OPERF_ARG...]
record_teams() {
	cp "$WORKLOADS"/{teams.c,burn.h} .
	"$1" -O2 -g -fopenmp teams.c -o teams
	OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive record -g "${@:3}" ./teams "$2"
	opreport --openmp=regions 2>notes
}

teams_have_their_sizes() {
	record_teams "$1" sizes
	is "$(of_region four threads) $(of_region two threads) $(of_region alone threads)" '4 2 1'
	grep 'size of some teams is unknown, as in alone' notes
	is "$(opadvise | grep -c thread-imbalance)" 0
	record_teams "$1" one
	is "$(of_region one_of_four threads)" 4
	about "$(of_region one_of_four saving)" 0.3 10
	grep 'no sample in their region, as in one_of_four' notes
	rm teams.c
	opreport --openmp=regions 2>&1 | grep 'size of some teams is unknown, as in one_of_four'
}

@test "each region has its own team, with libgomp" { teams_have_their_sizes gcc; }
@test "each region has its own team, with libomp" { teams_have_their_sizes clang; }

regions_are_named_and_ranked() {
	record_teams "$1" mixed
	is "$(value '[.[].region | sub(" .*"; "")] | unique | join(" ")' --openmp=regions)" \
		'[serial] critical master tasks'
	is "$(value 'map(select(.region != "[serial]") | -.percent) | . == sort' --openmp=regions)" true
	about "$(of_region master saving)" 0.15 10
	opadvise --format=json --threshold=5 >advice
	about "$(jq '.findings[] | select(.evidence | contains("region master")) | .seconds' advice)" \
		"$(of_region master saving)" 1
	about "$(jq '.findings[] | select(.evidence | contains("region master")) | .percent' advice)" \
		"$(of_region master 'percent / 2')" 5
	opreport --openmp=regions -i prepare 2>&1 | grep 'chosen symbols .* no CPU time in an OpenMP region'
}

@test "regions are named, ordered and advised on, with libgomp" { regions_are_named_and_ranked gcc; }
@test "regions are named, ordered and advised on, with libomp" { regions_are_named_and_ranked clang; }

# record_tasks CC MODE [FLAG...]
record_tasks() {
	"$1" -O2 -g -fopenmp "${@:3}" "$WORKLOADS/tasks.c" -o tasks
	OMP_WAIT_POLICY=passive record --off-cpu --save="$1-$2" ./tasks "$2"
	opreport --openmp=regions "session:$1-$2" >table 2>notes
	cat table notes
}

@test "tasks that run at a region's end are that region's, with either runtime" {
	for cc in gcc clang; do
		record_tasks "$cc" pair
		is "$(value 'map(select(.region != "[serial]") | .region) | join(",")' --openmp=regions "session:$cc-pair")" \
			"pair (tasks.c:$(line_of 'the region of a pair' tasks.c))"
		value '.[0] | .threads == 2 and .max > 0.15 and .saving < 0.04' --openmp=regions "session:$cc-pair" | grep true
		is "$(opadvise "session:$cc-pair" | grep -c thread-imbalance)" 0
		is "$(grep -c 'cannot be told\|leave out' notes)" 0
	done
	is "$(value 'map(select(.region != "[serial]")) | length' --openmp=regions \
		'{' session:gcc-pair '}' '{' session:clang-pair '}')" 1
}

@test "a static program's pool opens no region" {
	record_tasks gcc pair -static
	is "$(value 'map(select(.region != "[serial]") | .threads) | tojson' --openmp=regions session:gcc-pair)" '[2]'
}

@test "a task is not given to another region, though that is the only one with samples" {
	record_tasks gcc apart
	is "$(value 'map(select(.region != "[serial]") | [.region[:4], (.max * 10 | round)]) | tojson' \
		--openmp=regions session:gcc-apart event:cpu-clock)" '[["pair",2],["apar",1]]'
}

@test "a task of no known region, and sleep outside the runtime, are noted" {
	record_tasks gcc twice
	grep 'tasks that ran at the end of a region that cannot be told' notes
	grep 'leave out 0.[34]. s of sleep' notes
	is "$(opadvise session:gcc-twice | grep -c thread-imbalance)" 0
}

@test "a team that omp_set_num_threads makes smaller is not taken for idle threads" {
	cat >resized.c <<-END
		#include <omp.h>
		#include "burn.h"
		static KEEP void team(void)
		{
		#pragma omp parallel
			BURN(50000);
		}
		static KEEP void single(void)
		{
		#pragma omp parallel
			BURN(200000);
		}
		int main(void)
		{
			team();
			omp_set_num_threads(1);
			single();
		}
	END
	gcc -O2 -g -fopenmp -I"$WORKLOADS" resized.c -o resized
	OMP_NUM_THREADS=2 record -g ./resized
	is "$(of_region team threads) $(of_region single threads)" '2 1'
}

@test "advice on a region says if its team may be larger than was seen" {
	cat >partial.c <<-END
		#include <omp.h>
		#include "burn.h"
		static KEEP void all(void)
		{
		#pragma omp parallel num_threads(4)
			BURN(30000);
		}
		static KEEP void some(void)
		{
		#pragma omp parallel num_threads(2)
			BURN(omp_get_thread_num() ? 50000 : 300000);
		}
		int main(void)
		{
			all();
			some();
		}
	END
	gcc -O2 -g -fopenmp -I"$WORKLOADS" partial.c -o partial
	OMP_WAIT_POLICY=passive record -g ./partial
	opadvise | grep 'Of 2 threads, the slowest in the region some.* mean\.$'
	rm partial.c
	opadvise | grep 'Of 2 threads, the slowest in the region some.*team is unknown'
}

@test "regions compare across a program's names, and threads of two runs do not" {
	local both=('{' session:previous '}' '{' session:current '}')
	cat >one.c <<-END
		#include "burn.h"
		int main(void)
		{
		#pragma omp parallel num_threads(2)
			BURN(100000);
		}
	END
	gcc -O2 -g -fopenmp -I"$WORKLOADS" one.c -o old
	cp old new
	record -g ./old
	record -g ./new
	is "$(value 'map(select(.region != "[serial]") | .baseline_max > 0 and .max > 0) | tostring' \
		--openmp=regions "${both[@]}")" '[true]'
	run -1 opreport --openmp=threads "${both[@]}"
	[[ $output == *'no thread in common'* ]]
}

@test "a balance says when it sums jobs of different sizes, and needs members that were kept apart" {
	local job rank
	for job in 2 3; do
		for ((rank = 0; rank < job; rank++)); do
			printf '%s\n' "meta|job|j$job" "meta|rank|$rank" "meta|rank.count|$job" \
				'event|cpu-clock|1000000|8' 'sample|100|/app=solve' | session jobs
		done
	done
	opreport --balance=rank session:jobs 2>&1 | grep 'jobs of different sizes are summed'
	run -1 opreport --balance=thread session:jobs
	[[ $output == *'has no threads'* ]]
	run -1 opreport
	[[ $output == *'The only one there is session:jobs'* ]]
}

@test "a Fortran directive gives its team, also over two lines" {
	need gfortran
	cat >team.f90 <<-'END'
		program team
		  use omp_lib
		  real(8), volatile :: sum
		  integer :: i
		  !$OMP PARALLEL PRIVATE(i, sum) &
		  !$OMP NUM_THREADS(3)
		  sum = 0
		  if (omp_get_thread_num() == 0) then
		    do i = 1, 100000000
		      sum = sum + i
		    end do
		  end if
		  !$OMP END PARALLEL
		end program
	END
	# shellcheck disable=SC2016 # OpenMP's sentinel
	sed -e 's/^/      /' -e 's/ *!$OMP NUM/C$OMP+NUM/' -e 's/ *!$OMP/C$OMP/' -e 's/&//' team.f90 >fixed.f
	for source in team.f90 fixed.f; do
		gfortran -O1 -g -fopenmp $source -o team
		OMP_WAIT_POLICY=passive record -g ./team
		is "$(value '.[0].threads' --openmp=regions)" 3
	done
}

@test "the wait for a critical section is counted, or said not to be" {
	record_teams gcc critical
	grep 'lacks the time that they sleep.*--off-cpu' notes
	record_teams gcc critical --off-cpu
	between "$(of_region critical 'runtime * 1000 | round')" 150 60000
	opadvise | grep -A2 contended-lock | grep 'critical._omp_fn'
}

one_call_region_is_found() {
	local region='.[] | select(.region != "[serial]")'
	"$1" -O2 -g -fopenmp "$WORKLOADS/one_call_region.c" -o openmp
	OMP_WAIT_POLICY=passive record -g ./openmp
	opreport --openmp=regions
	is "$(value "$region | .threads" --openmp=regions)" 2
	about "$(value "$region | .max" --openmp=regions)" 0.4 10
	about "$(value "$region | .min" --openmp=regions)" 0.2 10
}

@test "a region whose body is one call, with libgomp" { one_call_region_is_found gcc; }
@test "a region whose body is one call, with libomp" { one_call_region_is_found clang; }

@test "MPI's helper threads are no members of a balance" {
	session current <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|1|1|app|/app
		sample|300|/app=main|/app=f
		thread|1|2|app|/app
		sample|100|/usr/lib/libc.so.6=start_thread|/app=f
		thread|1|3|app|/app
		sample|2|/usr/lib/libc.so.6=start_thread|/usr/lib/libopen-pal.so.40=progress_engine
	END
	is "$(value '.[] | select(.symbol == "f") | "\(.min) \(.mean) \(.max)"' --balance=thread)" '0.1 0.2 0.3'
	run -0 opreport --balance=thread
	[[ $output == *"leaves out 1 of MPI's own"* ]]
}

@test "threads and CPUs can be balanced too" {
	session current <<-END
		event|cpu-clock|1000000|8
		thread|1|1|app|/app
		sample|300|/app=f
		cpu|1
		thread|1|2|app|/app
		sample|100|/app=f
		sample|50|/app=g
	END
	for members in thread cpu; do
		is "$(value '.[1:][] | "\(.symbol) \(.min) \(.mean) \(.max) \(.saving)"' --balance=$members)" \
			$'f 0.1 0.2 0.3 0.1\ng 0 0.025 0.05 0.025'
	done
	run -1 opreport --balance=rank
	[[ $output == *'has no ranks'* ]]
}

@test "chosen symbols leave a balance all its members, and a filter of code says that it does not" {
	session current <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|1|1|app|/app
		sample|300|/app=f
		thread|1|2|app|/app
		sample|100|/app=f
		sample|50|/app=g
	END
	of_g='.[] | select(.symbol == "g") | "\(.min) \(.mean) \(.max) \(.saving)"'
	is "$(value "$of_g" --balance=thread -i g)" '0 0.025 0.05 0.025'
	for filter in --focus=g --where=symbol=g; do
		opreport --balance=thread $filter 2>&1 | grep 'members that have none'
	done
	run -0 opreport --balance=thread --where=tid=2
	[[ $output != *'members that have none'* ]]
}

@test "a time range says that it leaves out the threads that slept" {
	session current <<-END
		meta|stack.depth|64
		meta|time.start|1900000000000000000
		meta|time.duration|200000000
		meta|time.slice-ms|100
		event|cpu-clock|1000000|8
		slice|0
		thread|1|2|app|/app
		sample|50|/app=f._omp_fn.0
		thread|1|1|app|/app
		sample|100|/app=f._omp_fn.0
		slice|1
		sample|100|/app=f._omp_fn.0
	END
	for view in --balance=thread --openmp=regions; do
		run -0 opreport $view --since=+0.1s
		[[ $output == *'are left out, so'* ]]
		run -0 opreport $view
		[[ $output != *'are left out, so'* ]]
	done
}

# two_regions PROGRAM COMPILER [OPTION...]: the first is uneven. -DMORE adds one that never runs.
two_regions() {
	cat >two.c <<-'EOF'
		#include <omp.h>
		#include <time.h>
		__attribute__((noinline)) void work(int ms) {
			struct timespec now, start;
			clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
			do {
				for (volatile int i = 0; i < 100000; i++);
				clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
			} while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < ms);
		}
		int main(int argc, char **argv) {
		#ifdef MORE
			if (argc > 1)
		#pragma omp parallel num_threads(2)
				work(1);
		#endif
		#pragma omp parallel num_threads(2)
			work(50 + 250 * omp_get_thread_num());
		#pragma omp parallel num_threads(2)
			work(100);
		#ifdef MORE
			if (argc > 1)
		#pragma omp parallel num_threads(2)
				work(1);
		#endif
		}
	EOF
	"$2" -O1 -g -fopenmp "${@:3}" two.c -o "$1"
}

@test "regions are paired across builds whose compilers numbered them otherwise" {
	two_regions app gcc
	operf -g --save=before ./app
	for compiler in gcc clang; do
		two_regions app "$compiler" -DMORE || skip "$compiler has no OpenMP"
		operf -g --save="$compiler" ./app
		is "$(value 'map(select(.region != "[serial]") | [.max, .baseline_max] | map(. > 0.2)) | tojson' \
			--openmp=regions '{' session:before '}' '{' "session:$compiler" '}')" '[[true,true],[false,false]]'
	done
}

@test "an imbalance that every process has is one finding, and such runs' teams are not pooled" {
	two_regions app gcc
	OMP_WAIT_POLICY=passive operf -g sh -c './app; ./app; ./app; ./app; ./app'
	is "$(opadvise --format=json | jq '[.findings[] | select(.rule == "thread-imbalance")] | length')" 1
	run -1 opreport --openmp=regions '{' session:current '}' '{' session:current '}'
	[[ $output == *'several processes'* ]]
}

@test "a rank that has no samples counts as idle" {
	for rank in 0 1 2; do
		{
			printf '%s\n' 'meta|job|j' "meta|rank|$rank" 'meta|rank.count|3' 'meta|time.duration|1000000000' \
				'event|cpu-clock|1000000|8' "thread|1$rank|1$rank|app|/app"
			((rank)) || echo 'sample|900|/app=solve'
		} | session current
	done
	is "$(value '.[] | select(.symbol == "solve") | [.min, .mean, .max] | tojson' --balance=rank)" '[0,0.3,0.9]'
	is "$(value '.[] | select(.symbol == "solve") | .min' --balance=rank image:/app)" 0.9
	is "$(opadvise --format=json | jq -r '.findings[] | select(.rule == "rank-imbalance") | .symbol')" solve
}

# staggered_rank RANK START_MS: it has 10 samples in each of its first three ticks.
staggered_rank() {
	session current <<-EOF
		meta|job|one
		meta|rank|$1
		meta|rank.count|3
		meta|time.start|$((1900000000000000000 + $2 * 1000000))
		meta|time.duration|300000000
		event|cpu-clock|1000000|8
		thread|1$1|1$1|app|/app
		sample|30|/app=solve
		tick|0|10
		tick|1|10
		tick|2|10
	EOF
}

@test "ranks that start apart share rows of time, which count from the job's start" {
	local rows='map([.time, .samples]) | sort | tojson'
	staggered_rank 2 200
	staggered_rank 0 0
	staggered_rank 1 2
	is "$(value "$rows" --by=time)" '[[0,20],[0.1,20],[0.2,30],[0.3,10],[0.4,10]]'
	is "$(value "$rows" --by=time rank:2)" '[[0.2,10],[0.3,10],[0.4,10]]'
	is "$(value "$rows" --by=time rank:2 --since=+0.3s)" '[[0.3,10],[0.4,10]]'
	oparchive --pack=late rank:2 2>&1 | grep 'began 0.200 s after its session'
}

@test "a launcher is no member of a balance of threads" {
	session current <<-EOF
		event|cpu-clock|1000000|8
		thread|1|1|mpirun|/usr/bin/orterun
		sample|20|/usr/bin/orterun=main
		thread|2|2|app|/app
		sample|100|/app=solve
		thread|3|3|app|/app
		sample|400|/app=solve
	EOF
	is "$(value '.[] | select(.symbol == "solve") | [.min, .mean, .saving] | tojson' --balance=thread)" '[0.1,0.25,0.15]'
}

# region_notes: those of the table of regions.
region_notes() {
	opreport --openmp=regions --format=json | jq -r '.profile.notes[]'
}

@test "nested regions, and regions that share their last call, are said to be mingled" {
	cat >mingled.c <<-'END'
		#include "burn.h"
		KEEP void work(void) { BURN(30000); }
		KEEP void nest(void) {
			#pragma omp parallel num_threads(2)
			{
				#pragma omp parallel num_threads(2)
				BURN(30000);
				BURN(1000);
			}
		}
		int main(int argc, char **argv) {
			if (argc > 1) { nest(); return 0; }
			#pragma omp parallel num_threads(2)
			work();
			#pragma omp parallel num_threads(2)
			work();
		}
	END
	gcc -O2 -g -fopenmp -I "$WORKLOADS" mingled.c -o mingled
	OMP_MAX_ACTIVE_LEVELS=2 record -g ./mingled nested
	[[ $(region_notes) == *'is nested'* ]]
	OMP_MAX_ACTIVE_LEVELS=1 record -g ./mingled nested
	[[ $(region_notes) != *'is nested'* ]]
	record -g ./mingled
	[[ $(region_notes) == *'sums several'* ]]
	gcc -O2 -g -fopenmp -fno-optimize-sibling-calls -I "$WORKLOADS" mingled.c -o mingled
	record -g ./mingled
	[[ $(region_notes) != *'sums several'* ]]
}

@test "the serial share is of the thread that opens the regions, and MPI within one earns no advice" {
	local region='/app=run|/lib/libgomp.so.1=GOMP_parallel|/app=run._omp_fn.0'
	session current <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|1|2|app|/app
		sample|400|/app=run
		sample|100|$region
		sample|500|$region|/lib/libmpi.so.40=PMPI_Barrier
		thread|1|3|app|/app
		sample|100|/lib/libgomp.so.1=gomp_thread_start|/app=run._omp_fn.0
	END
	is "$(value 'map("\(.max) \(.saving)") | join(",")' --openmp=regions)" '0.6 0.25,0.4 0'
	[[ $(region_notes) == *"45% of these threads' time is in MPI"* ]]
	opadvise --format=json | jq -e 'all(.findings[]; .rule != "thread-imbalance")'
	printf '%s\n' 'meta|stack.depth|64' 'event|cpu-clock|1000000|8' 'thread|1|1|app|/app' 'sample|900|/app=main' | session current
	is "$(value '.[-1].max' --openmp=regions)" 0.9
}

@test "the rank that failed is told from those that were cancelled, and wrappers from workers" {
	local rank statuses=(143 139 143)
	for rank in 0 1 2; do
		session current <<-END
			meta|rank|$rank
			meta|job|one
			meta|time.duration|1000000000
			meta|command.status|${statuses[rank]}
			event|cpu-clock|1000000|8
			thread|1$rank|1$rank|app|/app
			sample|$((100 + 100 * rank))|/app=solve
			sample|1|/lib/libmpi.so.40=PMPI_Barrier
			thread|2$rank|2$rank|cat|/bin/cat
			sample|1|/bin/cat=main
		END
	done
	opreport 2>&1 | grep 'failed or were killed.*: 1$'
	opreport 2>&1 | grep 'were cancelled.*: 0,2$'
	is "$(value '.[] | select(.symbol == "solve").min' --balance=thread)" 0.1
}
