/* The rules about kinds of work that take too much of the time. */
#include "libpp/advice/rules.h"
#include "libpp/view/metrics.h"
#include "libutil/text.h"

/* With fewer, a ratio of events is mostly noise. */
#define LEAST_RATIO_SAMPLES 30

struct work {
	const char *const *functions; /* any frame of the stack */
	const char *const *others; /* these, nearer the sample, make it another kind of work */
	bool in_kernel;
	const char *name;
	const char *remedy;
	const char *remedy_in_language; /* for a line of Python or Java */
};

static const char *const *const fault_functions =
	TEXT_GLOBS("*page_fault*", "do_mem_abort", "*handle_mm_fault", "do_user_addr_fault",
		   "do_anonymous_page", "clear_page*", "do_wp_page", "filemap_map_pages");

enum verdict {
	UNJUDGED,
	NEITHER,
	MATCHES,
	IS_OTHER
};

struct search {
	const struct pp_adviser *adviser;
	const struct work *work;
	uint8_t *verdicts; /* by symbol */
};

static enum verdict judge(const struct work *work, const struct pp_symbol *symbol)
{
	if (symbol->image->is_kernel != work->in_kernel)
		return NEITHER;
	if (text_matches(work->functions, symbol->mangled))
		return MATCHES;
	return work->others && text_matches(work->others, symbol->mangled) ? IS_OTHER : NEITHER;
}

static bool is_work(const struct pp_selection *run, const struct pp_sample *sample, void *ctx)
{
	const struct search *search = ctx;

	if (sample->context->event != search->adviser->clock)
		return false;
	for (const struct pp_frame *frame = sample->frame; frame; frame = frame->caller) {
		const struct pp_symbol *symbol = frame->location->symbol;
		uint8_t *verdict = &search->verdicts[symbol->index];

		if (*verdict == UNJUDGED)
			*verdict = judge(search->work, symbol);
		if (*verdict != NEITHER)
			return *verdict == MATCHES;
	}
	return false;
}

static void check_work(struct pp_adviser *adviser, const struct work *work)
{
	const struct pp_profile *profile = adviser->profile;
	AUTO_FREE uint8_t *verdicts = must_allocate(uint8_t, pp_symbol_count(profile));
	struct search search = { .adviser = adviser, .work = work, .verdicts = verdicts };
	AUTO_ROWS struct pp_row *root =
		pp_group(&(struct pp_query){ .selection = adviser->selection,
					     .levels = { PP_KEYS("own-address") },
					     .accepts = is_work,
					     .ctx = &search });
	double weight = pp_adviser_weight(adviser, root->counts), of_line = 0;
	struct pp_finding finding = { 0 };

	if (profile->has_stacks)
		finding = pp_finding_at_heaviest(root, &of_line);
	if (finding.symbol)
		finding.evidence = pp_format(
			profile, "The time is in %s, and %.0f%% of it comes from this line.",
			work->name, 100 * of_line / weight);
	else
		finding.evidence = pp_format(
			profile,
			"At least this much is in %s. `operf -g` would show all of it, and the callers.",
			work->name);
	finding.remedy =
		pp_finding_is_in_language(&finding) ? work->remedy_in_language : work->remedy;
	pp_adviser_add(adviser, weight, finding);
}

void pp_check_allocator(struct pp_adviser *adviser)
{
	const struct work work = {
		.functions = TEXT_GLOBS("malloc*", "calloc*", "realloc*", "free", "free@plt",
					"cfree", "aligned_alloc", "posix_memalign", "_int_*alloc",
					"_int_free*", "__libc_*alloc*", "__libc_free", "_Zn[wa]m*",
					"_Zd[la]Pv*", "je_*", "tc_*"),
		.name = "malloc(), free() and their kin",
		.remedy = "Reuse objects, allocate them in batches or from an arena, or put small "
			  "ones on the stack.",
		.remedy_in_language = "Make fewer temporary objects, and reuse large buffers.",
	};

	check_work(adviser, &work);
}

void pp_check_system_calls(struct pp_adviser *adviser)
{
	const struct work work = {
		.functions =
			TEXT_GLOBS("do_syscall_*", "entry_SYSCALL*", "el0_svc*", "system_call*",
				   "__*_sys_*", "ksys_*", "vfs_*", "syscall_*"),
		.others = fault_functions,
		.in_kernel = true,
		.name = "the kernel, under system calls",
		.remedy = "Make fewer and larger calls: buffer small reads and writes, or batch "
			  "them with readv(), sendmmsg() or io_uring.",
		.remedy_in_language =
			"Make fewer and larger calls: buffer small reads and writes, and keep files open.",
	};

	check_work(adviser, &work);
}

void pp_check_page_faults(struct pp_adviser *adviser)
{
	const struct work work = {
		.functions = fault_functions,
		.in_kernel = true,
		.name = "the kernel's handling of page faults",
		.remedy =
			"Keep memory mapped and reuse it; for glibc, raise MALLOC_TRIM_THRESHOLD_ "
			"and MALLOC_MMAP_THRESHOLD_. For large arrays, use madvise(MADV_HUGEPAGE).",
		.remedy_in_language =
			"Reuse large buffers and arrays, in place of making new ones.",
	};

	check_work(adviser, &work);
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
		if (adviser->clock && text_ends_with(finding.symbol->mangled, "@plt"))
			pp_adviser_add(adviser, pp_adviser_weight(adviser, (*row)->counts),
				       finding);
	}
}

static const struct ratio {
	const char *metric; /* of events/data/metrics.txt */
	double limit;
	const char *remedy;
} ratios[] = {
	{ .metric = "cache-miss-rate",
	  .limit = 30,
	  .remedy =
		  "Walk memory in order, block the loops to fit the cache, or pack the hot fields together." },
	{ .metric = "llc-miss-rate",
	  .limit = 30,
	  .remedy = "Walk memory in order, block the loops to fit the cache, or prefetch." },
	{ .metric = "l1d-miss-rate",
	  .limit = 10,
	  .remedy = "Walk memory in order, or pack the hot fields together." },
	{ .metric = "dtlb-miss-rate",
	  .limit = 1,
	  .remedy = "Use huge pages, as with madvise(MADV_HUGEPAGE)." },
	{ .metric = "branch-miss-rate",
	  .limit = 5,
	  .remedy =
		  "Sort the data, or replace the branch with arithmetic, a table or a conditional move." },
	{ .metric = "stalls-backend",
	  .limit = 50,
	  .remedy =
		  "Look for cache misses and long chains of dependent instructions; `opannotate -a --pipeline` shows the chains." },
	{ .metric = "stalls-frontend",
	  .limit = 30,
	  .remedy = "Shrink the hot code, or lay it out with -fprofile-use." },
};

static bool has_enough_samples(const struct pp_selection *selection, const struct metric *metric,
			       const struct pp_row *function)
{
	for (size_t i = 0; i < selection->columns.count; i++)
		vec_for_each(name, &metric->events)
			if (metric_same_event(*name, selection->columns.items[i].event->label) &&
			    function->counts[i].samples < LEAST_RATIO_SAMPLES)
				return false;
	return true;
}

static void check_ratio(struct pp_adviser *adviser, const struct ratio *ratio,
			const struct metric *metric)
{
	vec_for_each(function, &adviser->root->rows) {
		double value = pp_metric_value(metric, adviser->selection, *function, PP_NOW);
		struct pp_finding finding = { .symbol = pp_row_symbol(*function),
					      .remedy = ratio->remedy };

		/* The layout of its code and data is the runtime's choice. */
		if (pp_finding_is_in_language(&finding))
			continue;
		if (!(value > ratio->limit) ||
		    !has_enough_samples(adviser->selection, metric, *function))
			continue;
		finding.evidence =
			pp_format(adviser->profile, "Its %s is %.1f%%; over %g%% is high.",
				  ratio->metric, value, ratio->limit);
		pp_adviser_add(adviser, pp_adviser_weight(adviser, (*function)->counts), finding);
	}
}

void pp_check_ratios(struct pp_adviser *adviser)
{
	for (size_t i = 0; adviser->selection->columns.count > 1 && i < ARRAY_SIZE(ratios); i++) {
		struct metric_list metrics = { 0 };
		struct error not_sampled;

		if (!pp_metrics_parse(&metrics, adviser->selection, ratios[i].metric, &not_sampled))
			check_ratio(adviser, &ratios[i], metrics.items);
		metric_list_free(&metrics);
	}
}
