/* Sums unsampled CPU time by cause and program, and puts it into words. */
#include "libdb/coverage.h"

#include <string.h>

#include "libdb/part.h"

#define PERCENT_WORTH_A_WARNING 10
/* Starting any program costs a little that is never sampled. */
#define NS_WORTH_A_WARNING (20 * NS_PER_MS)
/* Every program spends some time there, and a note says anyway that it is not sampled. */
#define KERNEL_PERCENT_WORTH_A_WARNING 25
#define KERNEL_NS_WORTH_A_WARNING (100 * NS_PER_MS)
/* Of the unsampled time, for a cause or a program to be named. */
#define PERCENT_WORTH_A_MENTION 10
#define PROGRAMS_NAMED 4

static const struct cause {
	const char *reason;
	const char *remedy;
} causes[DB_UNSAMPLED_END] = {
	[DB_UNSAMPLED_OTHER] = {
		.reason = "the counters did not fire, as in a brief setuid program, with interrupts off, or while a hypervisor holds the CPU back",
		.remedy = "Record as root. If you did, sample cycles in place of a clock, or use a less busy host.",
	},
	[DB_UNSAMPLED_BRIEF] = {
		.reason = "short-lived threads or processes ran for less than a period, or little more",
		.remedy = "Sample more often, as with --frequency=10000; or record as root, with --cgroup or --system-wide if that is not enough.",
	},
	[DB_UNSAMPLED_DETACHED] = {
		.reason = "the kernel detached the counters at the exec of a setuid, setgid, privileged or unreadable program",
		.remedy = "Profile a plain, readable copy of that program, or record as root.",
	},
	[DB_UNSAMPLED_THROTTLED] = {
		.reason = "the kernel throttled sampling",
		.remedy = "Sample less often, or raise kernel.perf_event_max_sample_rate.",
	},
};

/* Its own entry, or else the last: one that is empty or has the least. */
static struct db_unsampled_program *find_program(struct db_coverage *coverage,
						 enum db_unsampled cause, const char *name)
{
	struct db_unsampled_program *program = coverage->programs;

	for (; program < &coverage->programs[DB_COVERAGE_PROGRAMS - 1]; program++)
		if (program->cause == cause && !strcmp(program->name, name))
			break;
	return program;
}

/* A newcomer to a full list takes over the time of the entry that it replaces. So one that comes
 * late and often still rises to its place.
 */
static void add_program(struct db_coverage *coverage, struct db_unsampled_program added)
{
	struct db_unsampled_program *program = find_program(coverage, added.cause, added.name);

	if (!added.ns)
		return;
	added.ns += program->ns;
	for (; program > coverage->programs && program[-1].ns < added.ns; program--)
		*program = program[-1];
	*program = added;
}

void db_coverage_add_unsampled(struct db_coverage *coverage, enum db_unsampled cause,
			       const char *program, uint64_t ns)
{
	struct db_unsampled_program added = { .cause = cause, .ns = ns };

	coverage->unsampled_ns[cause] += ns;
	snprintf(added.name, sizeof(added.name), "%s", program);
	if (*program)
		add_program(coverage, added);
}

void db_coverage_add_part(struct db_coverage *coverage, const struct db_part *part)
{
	db_part_for_each(id, part, DB_TOTAL) {
		const struct db_counter *total = db_part_get(part, counter, id);

		if (total->item == DB_TOTAL_COUNTED_NS)
			coverage->counted_ns += total->count;
		else if (total->item == DB_TOTAL_SAMPLED_NS)
			coverage->sampled_ns += total->count;
		else if (total->item == DB_TOTAL_KERNEL_NS)
			coverage->kernel_ns += total->count;
	}
	db_part_for_each(id, part, DB_UNSAMPLED) {
		const struct db_counter *time = db_part_get(part, counter, id);
		uint32_t cause = time->item < DB_UNSAMPLED_END ? time->item : DB_UNSAMPLED_OTHER;

		db_coverage_add_unsampled(coverage, cause, db_part_string(part, time->subject),
					  time->count);
	}
}

void db_coverage_add(struct db_coverage *sum, const struct db_coverage *coverage)
{
	sum->counted_ns += coverage->counted_ns;
	sum->sampled_ns += coverage->sampled_ns;
	sum->kernel_ns += coverage->kernel_ns;
	for (enum db_unsampled cause = 0; cause < DB_UNSAMPLED_END; cause++)
		sum->unsampled_ns[cause] += coverage->unsampled_ns[cause];
	for (size_t i = 0; i < DB_COVERAGE_PROGRAMS && coverage->programs[i].ns; i++)
		add_program(sum, coverage->programs[i]);
}

uint64_t db_coverage_unsampled_ns(const struct db_coverage *coverage)
{
	uint64_t ns = 0;

	for (enum db_unsampled cause = 0; cause < DB_UNSAMPLED_END; cause++)
		ns += coverage->unsampled_ns[cause];
	return ns;
}

double db_coverage_unsampled_share(const struct db_coverage *coverage)
{
	double missing = db_coverage_unsampled_ns(coverage);

	return missing ? missing / (missing + coverage->sampled_ns) : 0;
}

static bool is_worth_a_mention(const struct db_coverage *coverage, uint64_t ns)
{
	return 100.0 * ns >= PERCENT_WORTH_A_MENTION * (double)db_coverage_unsampled_ns(coverage);
}

/* The first is named however small its share, as in a script that runs many programs. */
static void put_programs(FILE *out, const struct db_coverage *coverage, enum db_unsampled cause)
{
	size_t named = 0;

	for (size_t i = 0; i < DB_COVERAGE_PROGRAMS; i++) {
		const struct db_unsampled_program *program = &coverage->programs[i];

		if (!program->ns || program->cause != cause)
			continue;
		if (named == PROGRAMS_NAMED ||
		    (named && !is_worth_a_mention(coverage, program->ns))) {
			fputs(" and others", out);
			break;
		}
		fprintf(out, "%s%s", named ? ", " : " (in ", program->name);
		named++;
	}
	if (named)
		fputc(')', out);
}

/* Returns the largest cause. */
static enum db_unsampled put_causes(FILE *out, const struct db_coverage *coverage)
{
	enum db_unsampled largest = DB_UNSAMPLED_OTHER;

	for (enum db_unsampled cause = 0; cause < DB_UNSAMPLED_END; cause++)
		if (coverage->unsampled_ns[cause] > coverage->unsampled_ns[largest])
			largest = cause;
	fputs(causes[largest].reason, out);
	put_programs(out, coverage, largest);
	for (enum db_unsampled cause = 0; cause < DB_UNSAMPLED_END; cause++) {
		if (cause == largest || cause == DB_UNSAMPLED_OTHER ||
		    !is_worth_a_mention(coverage, coverage->unsampled_ns[cause]))
			continue;
		fprintf(out, ", and %s", causes[cause].reason);
		put_programs(out, coverage, cause);
	}
	return largest;
}

bool db_coverage_explain(const struct db_coverage *coverage, struct error *flaw)
{
	double missing = db_coverage_unsampled_ns(coverage);
	double whole = missing + coverage->sampled_ns;
	double percent = 100 * db_coverage_unsampled_share(coverage);
	enum db_unsampled largest = DB_UNSAMPLED_OTHER;
	char why[sizeof(flaw->text)] = "";
	FILE *out;

	if (missing < NS_WORTH_A_WARNING || percent <= PERCENT_WORTH_A_WARNING)
		return false;
	out = fmemopen(why, sizeof(why), "w");
	if (out) {
		largest = put_causes(out, coverage);
		fclose(out);
	}
	error_format(flaw, 0, "%.0f%% of the CPU time (%.2f s of %.2f s) was not sampled: %s",
		     percent, missing / NS_PER_SEC, whole / NS_PER_SEC, why);
	error_remedy(flaw, "%s", causes[largest].remedy);
	return true;
}

bool db_coverage_explain_kernel(const struct db_coverage *coverage, struct error *flaw)
{
	double kernel = coverage->kernel_ns, on_cpu = kernel + coverage->counted_ns;

	if (kernel < KERNEL_NS_WORTH_A_WARNING ||
	    100 * kernel <= KERNEL_PERCENT_WORTH_A_WARNING * on_cpu)
		return false;
	error_format(
		flaw, 0,
		"in the whole recording, %.2f s of the %.2f s on a CPU were in the kernel, and are in no row",
		kernel / NS_PER_SEC, on_cpu / NS_PER_SEC);
	error_remedy(flaw, "To see them, let the event include the kernel, and record as root "
			   "or with kernel.perf_event_paranoid=1.");
	return true;
}
