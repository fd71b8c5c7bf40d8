/* Keeps track of which ranks of each job left a part, and names those that are missing or failed. */
#include "libpp/profile/loader.h"

#define MOST_RANGES 16

enum rank_state {
	MISSING,
	UNFINISHED,
	FAILED,
	CANCELLED,
	DONE,
};

static struct pp_job *job_named(struct pp_loader *loader, const char *name)
{
	vec_for_each(job, &loader->jobs)
		if (job->name == name)
			return job;
	must_push(&loader->jobs, (struct pp_job){ .name = name });
	return &loader->jobs.items[loader->jobs.count - 1];
}

static enum rank_state state_of(const struct db_part *part)
{
	uint64_t status = db_part_number(part, DB_META_STATUS, 0);

	if (!db_part_meta(part, DB_META_DURATION))
		return UNFINISHED;
	if (status == PP_STATUS_CANCELLED)
		return CANCELLED;
	return status ? FAILED : DONE;
}

void pp_ranks_add(struct pp_profile *profile, const struct db_part *part)
{
	uint64_t rank = db_part_number(part, DB_META_RANK, DB_ANY);
	uint64_t count = MAX(db_part_number(part, DB_META_RANK_COUNT, 0), rank + 1);
	struct pp_job *job;

	if (rank >= DB_MAX_RANKS || count > DB_MAX_RANKS)
		return;
	job = job_named(profile->loader, pp_string(profile, db_part_meta(part, DB_META_JOB)));
	while (job->ranks.count < count)
		must_push(&job->ranks, MISSING);
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): count is above rank */
	job->ranks.items[rank] = state_of(part);
}

static void note_ranks(struct pp_profile *profile, const struct pp_job *job, enum rank_state state,
		       const char *what)
{
	struct pp_words ranges = { 0 };
	AUTO_FREE char *list = NULL;
	size_t total = 0;

	for (size_t first = 0, past; first < job->ranks.count; first = past + 1) {
		for (past = first; past < job->ranks.count && job->ranks.items[past] == state;)
			past++;
		total += past - first;
		if (past == first || ranges.count > MOST_RANGES)
			continue;
		if (ranges.count == MOST_RANGES)
			pp_words_add(&ranges, "...");
		else if (past - first > 1)
			pp_words_add(&ranges, pp_format(profile, "%zu-%zu", first, past - 1));
		else
			pp_words_add(&ranges, pp_format(profile, "%zu", first));
	}
	list = pp_words_join(&ranges, ",");
	pp_words_free(&ranges);
	if (total)
		pp_note(&profile->notes, "%zu of the %zu ranks of job %s %s: %s", total,
			job->ranks.count, job->name, what, list);
	if (total && state == MISSING && !profile->input->spec.values[PP_TAG_RANK].count)
		profile->notes.are_counts_spoiled = true;
}

void pp_ranks_note(struct pp_profile *profile)
{
	vec_for_each(job, &profile->loader->jobs) {
		if (job->ranks.count != profile->loader->jobs.items->ranks.count &&
		    pp_needs_label(&profile->needs, "rank") && !profile->needs.is_compared)
			pp_note(&profile->notes,
				"jobs of different sizes are summed by rank, which makes the ranks look "
				"uneven; record each in a session of its own");
		note_ranks(profile, job, MISSING, "are missing");
		note_ranks(profile, job, UNFINISHED,
			   "were killed or still run, and are shown so far");
		note_ranks(profile, job, FAILED, "failed or were killed, and are shown up to then");
		note_ranks(profile, job, CANCELLED,
			   "were cancelled by SIGTERM, and are shown up to then");
	}
}
