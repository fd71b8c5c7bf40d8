/* ocount: counts events for a command, tasks or CPUs, without sampling. */
#include "control/ocount/ocount.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "control/launch.h"
#include "libutil/cli.h"
#include "libutil/file.h"

/* Counters always miss the time before the command's exec, and the last of each exit. */
#define LEAST_FOLLOWED 0.67
#define LEAST_FOLLOWED_IF_BRIEF 0.1
#define BRIEF_NS (30 * NS_PER_MS)

struct job {
	struct ocount_plan plan;
	struct launch launch;
	struct ocount_result total;
	struct ocount_start start;
	uint64_t runs_begun; /* one more than the total's, if the last is left out */
	FILE *out;
	bool has_printed;
	bool has_noted_detachment;
};

/* Late, so that a mistake on the command line leaves an earlier result in place. */
static int open_output(struct job *job, struct error *err)
{
	const char *path = job->plan.output_path;

	if (!job->out)
		job->out = path ? cli_named_stream(path) : stdout;
	if (job->out)
		return 0;
	if (file_check_replaceable(path, err))
		return -EEXIST;
	job->out = fopen(path, "we");
	return job->out ? 0 : error_sys(err, "cannot write to %s", path);
}

static int print(struct job *job, const struct ocount_result *result, struct error *err)
{
	bool is_first = !job->has_printed;
	int ret = open_output(job, err);

	if (ret)
		return ret;
	job->has_printed = true;
	return ocount_print(job->out, &job->plan, result, is_first, err);
}

/* False if the run ended before @deadline. */
static bool wait_until(struct job *job, uint64_t deadline)
{
	bool watch = job->plan.target == OCOUNT_PROCESSES || job->plan.target == OCOUNT_THREADS;

	return launch_wait(&job->launch, watch ? &job->plan.ids : NULL, deadline);
}

/* The first multiple of @step after @start that is still to come: a stopped ocount skips some. */
static uint64_t next_tick(uint64_t start, uint64_t step)
{
	return start + ((clock_ns(CLOCK_MONOTONIC) - start) / step + 1) * step;
}

static int count_intervals(struct job *job, struct ocount_counters *counters, struct error *err)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC), done = 0;
	bool goes_on;
	int ret;

	do {
		struct ocount_result result = { 0 };

		goes_on = wait_until(job, next_tick(start, job->plan.interval_ns));
		ret = ocount_counters_read(counters, &result, err);
		if (!ret)
			ret = print(job, &result, err);
		vec_free(&result.rows);
		done++;
	} while (!ret && goes_on && done != job->plan.intervals);
	return ret;
}

static int count_to_end(struct job *job, struct ocount_counters *counters, struct error *err)
{
	struct ocount_result result = { 0 };
	int ret;

	wait_until(job, LAUNCH_NO_DEADLINE);
	if (job->total.runs && (job->launch.status || job->launch.was_interrupted))
		return 0;
	ret = ocount_counters_read(counters, &result, err);
	if (!ret && ocount_result_merge(&job->total, &result))
		ret = error_nomem(err);
	vec_free(&result.rows);
	return ret;
}

static bool lacks_program(const struct ocount_plan *plan)
{
	AUTO_FREE char *program = plan->command ? file_find_program(plan->command[0]) : NULL;

	return plan->command && !program;
}

static uint64_t children_cpu_ns(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_CHILDREN, &usage);
	return timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
}

/* The kernel says nothing when it takes the counters from a process, but it still times it. */
static void note_detachment(struct job *job, const struct ocount_counters *counters, uint64_t used)
{
	uint64_t followed = ocount_counters_followed_ns(counters);
	double least = used < BRIEF_NS ? LEAST_FOLLOWED_IF_BRIEF : LEAST_FOLLOWED;

	if (job->has_noted_detachment || followed >= least * used)
		return;
	job->has_noted_detachment = true;
	cli_note(
		"the counters followed only %.1f ms of the command's %.1f ms of CPU time. The kernel "
		"detaches them at the exec of a setuid, setgid, privileged or unreadable program: "
		"count a plain, readable copy, or count as root",
		(double)followed / NS_PER_MS, (double)used / NS_PER_MS);
}

static int run_once(struct job *job, struct error *err)
{
	struct ocount_counters *counters = NULL;
	uint64_t used_before = children_cpu_ns();
	int ret = launch_prepare(&job->launch, job->plan.command, NULL, err);

	if (ret)
		return ret;
	ret = ocount_counters_open(&counters, &job->plan, job->launch.pid, err);
	if (!ret && !lacks_program(&job->plan))
		ret = open_output(job, err);
	if (ret)
		launch_abandon(&job->launch);
	else
		ret = launch_release(&job->launch, err);
	if (!ret && job->plan.interval_ns)
		ret = count_intervals(job, counters, err);
	else if (!ret)
		ret = count_to_end(job, counters, err);
	if (!ret && job->launch.pid && job->launch.ended)
		note_detachment(job, counters, children_cpu_ns() - used_before);
	ocount_counters_close(counters);
	/* The command outlives its last interval. */
	if (job->launch.pid)
		launch_wait(&job->launch, NULL, LAUNCH_NO_DEADLINE);
	close(job->launch.signals);
	return ret;
}

/* In a parallel job only rank 0 writes to the terminal. */
static int finish(struct job *job, struct error *err)
{
	const struct ocount_plan *plan = &job->plan;
	int ret = 0;

	if (!plan->job.rank || plan->output_path)
		ret = print(job, &job->total, err);
	if (ret || !plan->session_dir)
		return ret;
	ret = ocount_store(plan, &job->total, job->start, launch_shell_status(&job->launch), err);
	if (!ret && *plan->job.name && !plan->job.rank)
		cli_note(
			"these are rank 0's counts; for the job's, run `opreport --session-dir=%s --balance=rank --by=event`",
			plan->session_dir);
	return ret;
}

static int run(struct job *job, struct error *err)
{
	off_t input_start = launch_mark_input(job->plan.runs);
	struct sigaction on_child;
	sigset_t mask;
	int ret;

	job->start = ocount_start_now(&job->plan);
	sigprocmask(SIG_SETMASK, NULL, &mask);
	sigaction(SIGCHLD, NULL, &on_child);
	do {
		/* Each run inherits the signals as the first did. */
		sigprocmask(SIG_SETMASK, &mask, NULL);
		sigaction(SIGCHLD, &on_child, NULL);
		launch_rewind_input(input_start);
		job->runs_begun++;
		ret = run_once(job, err);
	} while (!ret && job->total.runs && job->total.runs < job->plan.runs &&
		 !job->launch.status && !job->launch.was_interrupted);
	if (ret || !job->total.runs)
		return ret;
	if (!job->launch.status && job->total.runs < job->plan.runs)
		cli_note("interrupted: these are the counts of the runs so far");
	return finish(job, err);
}

static void mention_failure(const struct job *job)
{
	bool is_left_out = job->total.runs < job->runs_begun;
	int status = job->launch.status;
	char which[96] = "";

	if (job->plan.runs > 1)
		snprintf(which, sizeof(which),
			 "run %" PRIu64 " failed%s, which ended the series: ", job->runs_begun,
			 is_left_out ? " and is left out" : "");
	if (WIFSIGNALED(status))
		cli_note("%sthe command was ended by a signal: %s", which,
			 strsignal(WTERMSIG(status)));
	else
		cli_note("%sthe command exited with status %d", which, WEXITSTATUS(status));
}

int main(int argc, const char **argv)
{
	struct job job = { 0 };
	struct error err;
	int ret = ocount_plan_parse(&job.plan, argc, argv, &err);

	cli_survive_size_limit();
	if (!ret)
		ret = run(&job, &err);
	if (job.out && job.out != stdout && job.out != stderr && fclose(job.out) && !ret)
		ret = error_sys(&err, "cannot write to %s", job.plan.output_path);
	if (!ret && job.launch.status)
		mention_failure(&job);
	vec_free(&job.total.rows);
	ocount_plan_free(&job.plan);
	if (ret || !job.launch.status)
		return cli_exit_status(MIN(ret, 0), &err);
	launch_exit_likewise(&job.launch);
}
