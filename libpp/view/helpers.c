/* A helper is a thread of a process that uses MPI, other than its first, in which no code of the
 * program's own was ever seen; or any thread of MPI's launcher, or of a script around a rank. The
 * whole profile is asked, so that a filter makes no thread one.
 */
#include "libpp/view/helpers.h"

#include "libutil/text.h"

struct task {
	const char *host;
	uint64_t id;
};

static void add_task(struct intern *tasks, const char *host, uint32_t id)
{
	const struct task task = { .host = host, .id = id };

	must(intern_add(tasks, &task, sizeof(task), &(uint32_t){ 0 }));
}

static bool has_task(const struct intern *tasks, const char *host, uint32_t id)
{
	const struct task task = { .host = host, .id = id };

	return intern_find(tasks, &task, sizeof(task), &(uint32_t){ 0 });
}

static bool is_programs_own(const struct pp_frame *frame)
{
	/* On a cut stack, these may be all that shows of MPI. */
	const char *const *beneath_mpi = TEXT_GLOBS("libevent*", "libhwloc*", "libibverbs*");
	const struct pp_image *image = frame->location->image;

	return frame->activity != PP_MPI && !image->is_system &&
	       image->record.kind != DB_IMAGE_UNKNOWN &&
	       !text_matches(beneath_mpi, image->short_name);
}

bool pp_image_is_launcher(const struct pp_image *image)
{
	return text_matches(TEXT_GLOBS("mpirun", "mpirun.*", "mpiexec", "mpiexec.*", "orterun",
				       "orted", "prte", "prterun", "prted", "hydra_pmi_proxy"),
			    image->short_name);
}

/* Of a script that starts a rank's program. */
static bool is_of_wrapper(const struct pp_context *context)
{
	const char *const *wrappers = TEXT_GLOBS("sh", "bash", "dash", "zsh", "tcsh", "cat", "tee",
						 "env", "time", "timeout", "taskset", "numactl");

	return context->rank != DB_ANY && text_matches(wrappers, context->executable->short_name);
}

void pp_helpers_find(struct pp_helpers *helpers, const struct pp_selection *selection)
{
	const struct pp_profile *profile = selection->profile;
	AUTO_FREE bool *has_own_code = must_allocate(bool, profile->frames.count);
	struct intern mpi_processes = { 0 }, workers = { 0 }, found = { 0 };
	bool uses_mpi = false;

	vec_for_each(item, &profile->frames) {
		const struct pp_frame *frame = *item;

		has_own_code[frame->index] =
			(frame->caller && has_own_code[frame->caller->index]) ||
			is_programs_own(frame);
		uses_mpi |= frame->activity == PP_MPI;
	}
	vec_for_each(sample, &profile->samples) {
		const struct pp_context *context = sample->context;
		bool is_launcher = pp_image_is_launcher(context->executable) ||
				   (uses_mpi && is_of_wrapper(context));

		if (sample->frame->activity == PP_MPI || context->rank != DB_ANY || is_launcher)
			add_task(&mpi_processes, context->host, context->pid);
		if (!is_launcher &&
		    (has_own_code[sample->frame->index] || context->tid == context->pid))
			add_task(&workers, context->host, context->tid);
	}
	helpers->is_helper = must_allocate(bool, profile->contexts.count);
	vec_for_each(sample, &profile->samples) {
		const struct pp_context *context = sample->context;

		if (!has_task(&mpi_processes, context->host, context->pid) ||
		    has_task(&workers, context->host, context->tid))
			continue;
		helpers->is_helper[context->index] = true;
		add_task(&found, context->host, context->tid);
	}
	if (intern_count(&found))
		pp_note(selection->notes,
			"the balance of threads leaves out %u of MPI's own, which ran none of the program's code",
			intern_count(&found));
	intern_free(&mpi_processes);
	intern_free(&workers);
	intern_free(&found);
}

bool pp_helpers_have(const struct pp_helpers *helpers, const struct pp_context *context)
{
	return helpers->is_helper && helpers->is_helper[context->index];
}

void pp_helpers_free(struct pp_helpers *helpers)
{
	free(helpers->is_helper);
}
