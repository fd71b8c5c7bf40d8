/* One row for each kind of launcher. */
#include "control/job.h"

#include <ctype.h>
#include <xxhash.h>

#include "libutil/proc.h"

#define OVERRIDE "OPSCOPE_JOB"
#define MOST_ANCESTORS 16
/* Slurm's numbers for a batch script and an interactive shell, which are no parallel steps. */
#define FIRST_SPECIAL_STEP 0xfffffff0UL

/* An MPI launcher inside a Slurm job inherits Slurm's variables, so those come last. */
static const struct launcher {
	const char *rank;
	const char *count;
	const char *name; /* may repeat in a later job */
	const char *salt; /* does not */
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE",
	  "OMPI_MCA_orte_precondition_transports" },
	{ "PMI_RANK", "PMI_SIZE", "PMI_JOBID", "PMI_KVSNAME" },
	{ "PMIX_RANK", "SLURM_STEP_NUM_TASKS", "PMIX_NAMESPACE", "PMIX_NAMESPACE" },
	{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID", "SLURM_STEP_ID" },
};

static bool is_in_slurm_step(void)
{
	const char *step = getenv("SLURM_STEP_ID");

	return getenv("SLURM_JOB_ID") && step && isdigit((unsigned char)*step) &&
	       strtoul(step, NULL, 10) < FIRST_SPECIAL_STEP;
}

/* MPICH's Hydra names no job, but every proxy of one is told the same address of mpiexec. */
static bool name_by_hydra(struct db_job *job)
{
	pid_t pid = getppid();

	for (int up = 0; up < MOST_ANCESTORS && pid > 1; up++) {
		size_t size = 0;
		AUTO_FREE char *words = proc_read(pid, "cmdline", &size);

		for (size_t at = 0, next; at < size; at = next) {
			next = at + strlen(words + at) + 1;
			if (next < size && !strcmp(words + at, "--control-port"))
				return snprintf(job->name, sizeof(job->name), "%s", words + next);
		}
		pid = proc_stat(pid, PROC_STAT_PARENT);
	}
	return false;
}

static bool choose_name(struct db_job *job, const struct launcher *launcher)
{
	const char *name = getenv(launcher->name), *salt = getenv(launcher->salt) ?: "";
	bool is_sruns = is_in_slurm_step() && launcher != launchers;

	if (getenv(OVERRIDE))
		return snprintf(job->name, sizeof(job->name), "%s", getenv(OVERRIDE));
	if (!strcmp(launcher->rank, "PMI_RANK") && !name && name_by_hydra(job))
		return true;
	if (is_sruns)
		return snprintf(job->name, sizeof(job->name), "%s.%s", getenv("SLURM_JOB_ID"),
				getenv("SLURM_STEP_ID"));
	return name && snprintf(job->name, sizeof(job->name), "%.48s.%08x", name,
				XXH32(salt, strlen(salt), 0));
}

int job_find(struct db_job *job, struct error *err)
{
	const struct launcher *launcher = launchers, *slurm = &launchers[ARRAY_SIZE(launchers) - 1];
	uint64_t rank = 0, count = 0;
	int ret;

	*job = (struct db_job){ 0 };
	while (launcher < slurm && !getenv(launcher->rank))
		launcher++;
	if (!getenv(launcher->rank) || (launcher == slurm && !is_in_slurm_step()) ||
	    !strcmp(getenv(OVERRIDE) ?: "", "none"))
		return 0;
	ret = parse_u64(getenv(launcher->rank), 10, 0, DB_MAX_RANKS - 1, launcher->rank, &rank, err) ?:
		      parse_u64(getenv(launcher->count) ?: "0", 10, 0, DB_MAX_RANKS,
				launcher->count, &count, err);
	if (ret)
		return ret;
	if (!choose_name(job, launcher)) {
		error_format(err, 0, "%s gives a rank, but the launcher does not say of which job",
			     launcher->rank);
		error_remedy(err, "Export " OVERRIDE
				  "=NAME to every rank, with a new name for each job.");
		return -EINVAL;
	}
	for (char *at = job->name; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("._", *at))
			*at = '-';
	job->rank = rank;
	job->count = count;
	return 0;
}
