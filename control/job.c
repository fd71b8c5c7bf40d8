/* Finds the job and the rank in the environment, with one row for each kind of launcher. */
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
	bool names_its_own_jobs; /* several may run in one step of Slurm */
	bool may_be_hydra;
	bool needs_slurm_step; /* a batch script has the variables too */
} launchers[] = {
	{
		.rank = "OMPI_COMM_WORLD_RANK",
		.count = "OMPI_COMM_WORLD_SIZE",
		.name = "PMIX_NAMESPACE",
		.salt = "OMPI_MCA_orte_precondition_transports",
		.names_its_own_jobs = true,
	},
	{
		.rank = "PMI_RANK",
		.count = "PMI_SIZE",
		.name = "PMI_JOBID",
		.salt = "PMI_KVSNAME",
		.may_be_hydra = true,
	},
	{
		.rank = "PMIX_RANK",
		.count = "SLURM_STEP_NUM_TASKS",
		.name = "PMIX_NAMESPACE",
		.salt = "PMIX_NAMESPACE",
	},
	{
		.rank = "SLURM_PROCID",
		.count = "SLURM_STEP_NUM_TASKS",
		.name = "SLURM_JOB_ID",
		.salt = "SLURM_STEP_ID",
		.needs_slurm_step = true,
	},
};

static bool is_in_slurm_step(void)
{
	const char *step = getenv("SLURM_STEP_ID");

	return getenv("SLURM_JOB_ID") && step && isdigit((unsigned char)*step) &&
	       strtoul(step, NULL, 10) < FIRST_SPECIAL_STEP;
}

static void set_name(struct db_job *job, const char *name)
{
	snprintf(job->name, sizeof(job->name), "%s", name);
}

/* MPICH's Hydra names no job, but every proxy of one is told the same address of mpiexec. */
static void name_by_hydra(struct db_job *job)
{
	pid_t pid = getppid();

	for (int up = 0; up < MOST_ANCESTORS && pid > 1; up++) {
		size_t size = 0;
		AUTO_FREE char *words = proc_read(pid, "cmdline", &size);

		for (size_t at = 0, next; at < size; at = next) {
			next = at + strlen(words + at) + 1;
			if (next < size && !strcmp(words + at, "--control-port")) {
				set_name(job, words + next);
				return;
			}
		}
		pid = proc_stat(pid, PROC_STAT_PARENT);
	}
}

/* Leaves the name empty if there is none to be had. */
static void choose_name(struct db_job *job, const struct launcher *launcher)
{
	const char *name = getenv(launcher->name);
	const char *salt = getenv(launcher->salt) ?: "";

	if (getenv(OVERRIDE)) {
		set_name(job, getenv(OVERRIDE));
		return;
	}
	if (launcher->may_be_hydra && !name)
		name_by_hydra(job);
	if (*job->name)
		return;
	if (is_in_slurm_step() && !launcher->names_its_own_jobs)
		snprintf(job->name, sizeof(job->name), "%s.%s", getenv("SLURM_JOB_ID"),
			 getenv("SLURM_STEP_ID"));
	else if (name)
		snprintf(job->name, sizeof(job->name), "%.48s.%08x", name,
			 XXH32(salt, strlen(salt), 0));
}

static const struct launcher *find_launcher(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++)
		if (getenv(launchers[i].rank) &&
		    (!launchers[i].needs_slurm_step || is_in_slurm_step()))
			return &launchers[i];
	return NULL;
}

int job_find(struct db_job *job, struct error *err)
{
	const struct launcher *launcher = find_launcher();
	const char *override = getenv(OVERRIDE) ?: "";
	uint64_t rank = 0, count = 0;
	int ret;

	*job = (struct db_job){ 0 };
	if (!launcher || !strcmp(override, "none"))
		return 0;
	ret = parse_u64(getenv(launcher->rank), 10, 0, DB_MAX_RANKS - 1, launcher->rank, &rank,
			err);
	if (!ret)
		ret = parse_u64(getenv(launcher->count) ?: "0", 10, 0, DB_MAX_RANKS,
				launcher->count, &count, err);
	if (ret)
		return ret;
	choose_name(job, launcher);
	if (!*job->name) {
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
