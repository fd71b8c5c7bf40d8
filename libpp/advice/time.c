/* The rules about kinds of work that take too much of the time. */
#include "events/metric.h"
#include "libpp/advice/rules.h"
#include "libpp/profile/stacks.h"
#include "libutil/text.h"

/* With fewer, a ratio of events is mostly noise. */
#define LEAST_RATIO_SAMPLES 30

struct work {
	const char *const *functions; /* any frame of the stack */
	const char *const *others; /* these, nearer the sample, make it another kind of work */
	bool in_kernel;
	const char *place;
	const char *remedy;
};

static const char *const *const fault_functions =
	TEXT_GLOBS("*page_fault*", "do_mem_abort", "*handle_mm_fault", "do_user_addr_fault",
		   "do_anonymous_page", "clear_page*", "do_wp_page", "filemap_map_pages");

enum {
	UNJUDGED,
	NEITHER,
	MATCHES,
	IS_OTHER
};

static bool is_work(const struct work *work, const struct pp_frame *frame, uint8_t *verdicts)
{
	for (; frame; frame = frame->caller) {
		const struct pp_symbol *symbol = frame->location->symbol;
		uint8_t *verdict = &verdicts[symbol->index];

		if (!*verdict)
			*verdict = pp_image_is_kernel(symbol->image) != work->in_kernel ? NEITHER :
				   text_matches(work->functions, symbol->mangled)	? MATCHES :
				   work->others && text_matches(work->others, symbol->mangled) ?
										    IS_OTHER :
										    NEITHER;
		if (*verdict != NEITHER)
			return *verdict == MATCHES;
	}
	return false;
}

static int check_work(struct pp_adviser *adviser, const struct work *work)
{
	struct pp_profile *profile = adviser->profile;
	AUTO_FREE uint8_t *verdicts = calloc(profile->symbols.count, 1);
	AUTO_FREE double *callers = calloc(profile->locations.count, sizeof(*callers));
	const struct pp_location *busiest = NULL;
	double weight = 0;

	if (!verdicts || !callers)
		return -ENOMEM;
	vec_for_each(sample, &profile->samples) {
		const struct pp_location *caller;

		if (sample->context->event != adviser->clock ||
		    !is_work(work, sample->frame, verdicts))
			continue;
		weight += sample->count.weight;
		caller = profile->has_stacks ? pp_stack_own_location(sample) : NULL;
		if (caller && (callers[caller->index] += sample->count.weight) >
				      (busiest ? callers[busiest->index] : 0))
			busiest = caller;
	}
	if (!busiest)
		return pp_adviser_add(
			adviser, weight,
			(struct pp_finding){
				.evidence = pp_profile_string(
					profile,
					"At least this much is in %s. `operf -g` would show all of it, and the callers.",
					work->place),
				.remedy = work->remedy });
	return pp_adviser_add(
		adviser, weight,
		(struct pp_finding){
			.symbol = busiest->symbol,
			.line = pp_location_line(busiest),
			.evidence = pp_profile_string(
				profile,
				"The time is in %s, and %.0f%% of it comes from this line.",
				work->place, 100 * callers[busiest->index] / weight),
			.remedy = work->remedy });
}

int pp_check_allocator(struct pp_adviser *adviser)
{
	return check_work(
		adviser,
		&(struct work){
			TEXT_GLOBS("malloc*", "calloc*", "realloc*", "free", "free@plt", "cfree",
				   "aligned_alloc", "posix_memalign", "_int_*alloc", "_int_free*",
				   "__libc_*alloc*", "__libc_free", "_Zn[wa]m*", "_Zd[la]Pv*",
				   "je_*", "tc_*"),
			NULL, false, "malloc(), free() and their kin",
			"Reuse objects, allocate them in batches or from an arena, or put small ones on the stack." });
}

int pp_check_system_calls(struct pp_adviser *adviser)
{
	return check_work(
		adviser,
		&(struct work){
			TEXT_GLOBS("do_syscall_*", "entry_SYSCALL*", "el0_svc*", "system_call*",
				   "__*_sys_*", "ksys_*", "vfs_*", "syscall_*"),
			fault_functions, true, "the kernel, under system calls",
			"Make fewer and larger calls: buffer small reads and writes, or batch them with readv(), sendmmsg() or io_uring." });
}

int pp_check_page_faults(struct pp_adviser *adviser)
{
	return check_work(
		adviser,
		&(struct work){
			fault_functions, NULL, true, "the kernel's handling of page faults",
			"Keep memory mapped and reuse it; for glibc, raise MALLOC_TRIM_THRESHOLD_ and MALLOC_MMAP_THRESHOLD_. For large arrays, use madvise(MADV_HUGEPAGE)." });
}

int pp_check_plt(struct pp_adviser *adviser)
{
	int ret = 0;

	vec_for_each(row, &adviser->root->rows) {
		const struct pp_symbol *stub = pp_row_symbol(*row);

		if (!ret && adviser->clock && text_ends_with(stub->mangled, "@plt"))
			ret = pp_adviser_add(
				adviser, pp_adviser_weight(adviser, (*row)->counts),
				(struct pp_finding){
					.symbol = stub,
					.evidence =
						"This much is in the linker's stub alone, so the function is called very often and does little.",
					.remedy =
						"Link it statically or inline it. Build with -fno-plt; within one library, with -fvisibility=hidden." });
	}
	return ret;
}

static const struct ratio {
	const char *metric; /* of events/data/metrics.txt */
	double limit;
	const char *remedy;
} ratios[] = {
	{ "cache-miss-rate", 30,
	  "Walk memory in order, block the loops to fit the cache, or pack the hot fields together." },
	{ "llc-miss-rate", 30,
	  "Walk memory in order, block the loops to fit the cache, or prefetch." },
	{ "l1d-miss-rate", 10, "Walk memory in order, or pack the hot fields together." },
	{ "dtlb-miss-rate", 1, "Use huge pages, as with madvise(MADV_HUGEPAGE)." },
	{ "branch-miss-rate", 5,
	  "Sort the data, or replace the branch with arithmetic, a table or a conditional move." },
	{ "stalls-backend", 50,
	  "Look for cache misses and long chains of dependent instructions; `opannotate -a --pipeline` shows the chains." },
	{ "stalls-frontend", 30, "Shrink the hot code, or lay it out with -fprofile-use." },
};

static int check_ratio(struct pp_adviser *adviser, const struct ratio *ratio,
		       const struct metric *metric, struct metric_inputs *inputs)
{
	int ret = 0;

	for (size_t row = 0; !ret && row < adviser->root->rows.count; row++) {
		const struct pp_row *function = adviser->root->rows.items[row];
		bool is_sure = true;
		double value;

		for (size_t i = 0; i < inputs->count; i++) {
			const struct pp_event *event = adviser->profile->columns.items[i].event;

			inputs->items[i].total = function->counts[i].weight * pp_event_scale(event);
			vec_for_each(name, &metric->events)
				is_sure &= !metric_same_event(*name, event->label) ||
					   function->counts[i].samples >= LEAST_RATIO_SAMPLES;
		}
		value = metric_value(metric, inputs);
		if (is_sure && value > ratio->limit)
			ret = pp_adviser_add(
				adviser, pp_adviser_weight(adviser, function->counts),
				(struct pp_finding){ .symbol = pp_row_symbol(function),
						     .evidence = pp_profile_string(
							     adviser->profile,
							     "Its %s is %.1f%%; over %g%% is high.",
							     ratio->metric, value, ratio->limit),
						     .remedy = ratio->remedy });
	}
	return ret;
}

int pp_check_ratios(struct pp_adviser *adviser)
{
	struct metric_inputs inputs = { 0 };
	int ret = 0;

	vec_for_each(column, &adviser->profile->columns)
		ret = ret ?: vec_push(&inputs, (struct metric_input){ column->event->label, 0 });
	for (size_t i = 0; !ret && inputs.count > 1 && i < ARRAY_SIZE(ratios); i++) {
		struct metric_list metrics = { 0 };
		struct error not_sampled;

		if (!metric_list_parse(&metrics, ratios[i].metric, metric_check_input, &inputs,
				       &not_sampled))
			ret = check_ratio(adviser, &ratios[i], metrics.items, &inputs);
		metric_list_free(&metrics);
	}
	vec_free(&inputs);
	return ret;
}
