/* The rules about kinds of work that take too much of the time. */
#include "libpp/advice/rules.h"
#include "libutil/text.h"

/* Every program takes some as it starts. */
#define LEAST_FAULTS 10000

struct work {
	enum pp_routine routine; /* of any frame of the stack; PP_ROUTINE_NONE for every sample */
	const char *name;
	const char *remedy;
	const char *remedy_in_language; /* for a line of Python or Java */
	struct pp_adviser *adviser;
};

static bool is_work(const struct pp_selection *run, const struct pp_sample *sample, void *ctx)
{
	const struct work *work = ctx;
	struct pp_routines *routines = &work->adviser->routines;
	const struct pp_frame *frame;

	if (sample->context->event != work->adviser->clock)
		return false;
	if (!work->routine)
		return true;
	/* A fault beneath malloc() is the cost of new memory, whoever touches that first. */
	frame = pp_routine_find(routines, sample->frame, 1U << work->routine | PP_ROUTINES(FAULT));
	return frame && pp_routine_of(routines, frame->location->symbol) == work->routine;
}

static struct pp_row *group_work(struct work *work)
{
	return pp_group(&(struct pp_query){ .selection = work->adviser->selection,
					    .levels = { PP_KEYS("own-place") },
					    .accepts = is_work,
					    .ctx = work });
}

static void add_work(const struct work *work, double weight, struct pp_finding finding)
{
	finding.remedy =
		pp_finding_is_in_language(&finding) ? work->remedy_in_language : work->remedy;
	pp_adviser_add(work->adviser, weight, finding);
}

static void check_work(struct work *work)
{
	const struct pp_profile *profile = work->adviser->profile;
	AUTO_ROWS struct pp_row *root = group_work(work);
	double weight = pp_adviser_weight(work->adviser, root->counts), of_line = 0;
	struct pp_finding finding = { 0 };

	if (profile->has_stacks)
		finding = pp_finding_at_heaviest(root, &of_line);
	if (finding.symbol)
		finding.evidence =
			pp_format(profile, "This much is in %s, and %.0f%% of it comes from here.",
				  work->name, 100 * of_line / weight);
	else if (profile->has_stacks)
		finding.evidence = pp_format(profile, "This much is in %s.", work->name);
	else
		finding.evidence = pp_format(
			profile,
			"At least this much is in %s. `operf -g` would show all of it, and the callers.",
			work->name);
	add_work(work, weight, finding);
}

void pp_check_allocator(struct pp_adviser *adviser)
{
	struct work work = {
		.routine = PP_ROUTINE_ALLOCATOR,
		.name = "malloc(), free() and their kin",
		.remedy = "Reuse objects, allocate them in batches or from an arena, or put small "
			  "ones on the stack.",
		.remedy_in_language = "Make fewer temporary objects, and reuse large buffers.",
		.adviser = adviser,
	};

	/* A page faults wherever it is first touched, which says nothing against that code. */
	if (!pp_adviser_counts_faults(adviser))
		check_work(&work);
}

static void check_sampled_faults(struct work *work)
{
	AUTO_ROWS struct pp_row *root = group_work(work);
	double weight;
	struct pp_finding finding = pp_finding_at_heaviest(root, &weight);

	if (weight < LEAST_FAULTS)
		return;
	finding.evidence = "Each is the first touch of a page, or of one that was given back.";
	add_work(work, weight, finding);
}

void pp_check_page_faults(struct pp_adviser *adviser)
{
	struct work work = {
		.name = "the kernel's handling of page faults",
		.remedy =
			"Keep memory mapped and reuse it; for glibc, raise MALLOC_TRIM_THRESHOLD_ "
			"and MALLOC_MMAP_THRESHOLD_. For large arrays, use madvise(MADV_HUGEPAGE).",
		.remedy_in_language =
			"Reuse large buffers and arrays, in place of making new ones.",
		.adviser = adviser,
	};

	if (pp_adviser_counts_faults(adviser)) {
		check_sampled_faults(&work);
		return;
	}
	work.routine = PP_ROUTINE_FAULT;
	if (!adviser->advice.event)
		check_work(&work);
}

void pp_check_plt(struct pp_adviser *adviser)
{
	struct pp_finding finding = {
		.evidence = "This much is in the linker's stub alone, so the function is called "
			    "very often and does little.",
		.remedy =
			"Link it statically or inline it. Build with -fno-plt; within one library, "
			"with -fvisibility=hidden.",
	};

	vec_for_each(row, &adviser->root->rows) {
		finding.symbol = pp_row_symbol(*row);
		if (adviser->clock && !pp_image_is_runtime(finding.symbol->image) &&
		    !pp_row_is_of_mpi(*row) &&
		    (*row)->counts[adviser->column].samples >= PP_LEAST_CODE_SAMPLES &&
		    text_ends_with(finding.symbol->mangled, "@plt"))
			pp_adviser_add(adviser, pp_adviser_weight(adviser, (*row)->counts),
				       finding);
	}
}
