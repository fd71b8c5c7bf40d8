/* Keeps track of which ranks of each job left a part, and names those that are missing or failed. */
#include "libpp/profile/store.h"

#define MOST_RANGES 16

enum rank_state {
	MISSING,
	UNFINISHED,
	FAILED,
	DONE,
};

int pp_ranks_add(struct pp_profile *profile, const struct db_part *part)
{
	const char *name = pp_store_string(profile, db_part_meta(part, DB_META_JOB));
	uint64_t rank = pp_part_number(part, DB_META_RANK, DB_ANY);
	uint64_t count = MAX(pp_part_number(part, DB_META_RANK_COUNT, 0), rank + 1);
	struct pp_store *store = profile->store;
	struct pp_job *job = NULL;

	if (rank >= DB_MAX_RANKS || count > DB_MAX_RANKS)
		return 0;
	vec_for_each(known, &store->jobs)
		if (known->name == name)
			job = known;
	if (!name || (!job && vec_push(&store->jobs, (struct pp_job){ .name = name })))
		return -ENOMEM;
	job = job ?: &store->jobs.items[store->jobs.count - 1];
	while (job->ranks.count < count)
		if (vec_push(&job->ranks, MISSING))
			return -ENOMEM;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): count is above rank */
	job->ranks.items[rank] = !db_part_meta(part, DB_META_DURATION)	 ? UNFINISHED :
				 pp_part_number(part, DB_META_STATUS, 0) ? FAILED :
									   DONE;
	return 0;
}

static int note_ranks(struct pp_profile *profile, const struct pp_job *job, enum rank_state state,
		      const char *what)
{
	size_t size, ranges = 0, total = 0;
	AUTO_FREE char *list = NULL;
	FILE *out = open_memstream(&list, &size);

	if (!out)
		return -ENOMEM;
	for (size_t first = 0, past; first < job->ranks.count; first = past + 1) {
		for (past = first; past < job->ranks.count && job->ranks.items[past] == state;)
			past++;
		total += past - first;
		if (past == first || ranges++ > MOST_RANGES)
			continue;
		fputs(ranges > 1 ? "," : "", out);
		if (ranges > MOST_RANGES)
			fputs("...", out);
		else
			fprintf(out, past - first > 1 ? "%zu-%zu" : "%zu", first, past - 1);
	}
	if (fclose(out))
		return -ENOMEM;
	return total ? pp_profile_note(profile, "%zu of the %zu ranks of job %s %s: %s", total,
				       job->ranks.count, job->name, what, list) :
		       0;
}

int pp_ranks_note(struct pp_profile *profile)
{
	vec_for_each(job, &profile->store->jobs)
		if (note_ranks(profile, job, MISSING, "are missing") ||
		    note_ranks(profile, job, UNFINISHED,
			       "were killed or still run, and are shown so far") ||
		    note_ranks(profile, job, FAILED,
			       "failed or were cancelled, and are shown up to then"))
			return -ENOMEM;
	return 0;
}
