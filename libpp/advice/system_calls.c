/* The rules about system calls.
 *
 * A sample does not say how many bytes a call moved. But entering the kernel costs about as much as
 * copying a kilobyte, so the ratio of the two tells small calls from large ones.
 */
#include "libpp/advice/rules.h"
#include "libutil/text.h"

#define SMALL_ENTRY_RATIO 2
/* With less, what the calls do outweighs their number. */
#define LEAST_ENTRY_SHARE 0.1
#define LEAST_ENTRY_SAMPLES 8
/* Of the unsampled time in the kernel. A write of one byte to a file spends 6% of that in user code. */
#define LEAST_USER_SHARE 0.02

/* For the C library's functions whose cost no buffer or batch would cut. */
static const struct call_remedy {
	const char *const *calls;
	const char *remedy;
} call_remedies[] = {
	{ .calls = TEXT_GLOBS("*pthread_create*"),
	  .remedy = "Start fewer threads: keep a pool of them, and give it the work." },
	{ .calls = TEXT_GLOBS("*fork", "_Fork", "*posix_spawn*", "system", "*popen*", "*exec[lv]*"),
	  .remedy = "Start fewer processes: do the work in this one, or give each more to do. "
		    "posix_spawn() costs less than fork() in a large process." },
	{ .calls = TEXT_GLOBS("*sched_yield"),
	  .remedy = "Idle threads spin here. Start fewer, as with OPENBLAS_NUM_THREADS or "
		    "OMP_NUM_THREADS, or let them sleep." },
};

/* The reads and writes that one place in the program makes. */
struct transfers {
	const struct pp_sample *sample;
	const struct pp_symbol *call;
	double weight;
	struct pp_count entry;
	double copying;
};

struct sites {
	struct pp_adviser *adviser;
	struct map transfers; /* by the own location's index plus one, or by 0 */
};

static uint64_t site_key(const struct pp_sample *sample)
{
	const struct pp_location *own = pp_stack_own_location(sample);

	return own ? own->index + 1 : 0;
}

static const struct pp_frame *transfer_frame(struct pp_adviser *adviser,
					     const struct pp_sample *sample)
{
	if (sample->context->event != adviser->clock)
		return NULL;
	return pp_routine_find(&adviser->routines, sample->frame, PP_ROUTINES(TRANSFER));
}

static void add_sample(struct sites *sites, const struct pp_sample *sample,
		       const struct pp_frame *call)
{
	struct pp_routines *routines = &sites->adviser->routines;
	struct transfers *site = map_get(&sites->transfers, site_key(sample));
	enum pp_routine routine = pp_routine_of(routines, sample->frame->location->symbol);

	if (!site) {
		site = must_allocate(struct transfers, 1);
		site->sample = sample;
		site->call = call->location->symbol;
		must(map_put(&sites->transfers, site_key(sample), site));
	}
	site->weight += sample->count.weight;
	if (routine == PP_ROUTINE_TRANSFER || routine == PP_ROUTINE_ENTRY)
		pp_count_add(&site->entry, sample->count);
	else if (pp_routine_find(routines, sample->frame, PP_ROUTINES(USER_COPY)))
		site->copying += sample->count.weight;
}

static void find_sites(struct sites *sites)
{
	const struct pp_selection *selection = sites->adviser->selection;

	vec_for_each(sample, &selection->samples) {
		const struct pp_frame *call = transfer_frame(sites->adviser, sample);

		if (call && pp_selection_has_function(selection, sample))
			add_sample(sites, sample, call);
	}
}

static void free_sites(struct sites *sites)
{
	map_for_each(slot, &sites->transfers)
		free(slot->value);
	map_free(&sites->transfers);
}

static bool is_small(const struct transfers *site)
{
	return site->entry.weight >= SMALL_ENTRY_RATIO * site->copying &&
	       site->entry.weight >= LEAST_ENTRY_SHARE * site->weight;
}

static void add_small(struct pp_adviser *adviser, const struct transfers *site)
{
	struct pp_finding finding = pp_finding_at(site->sample);

	finding.evidence = pp_format(
		adviser->profile,
		"%.0f%% of the time in %s only enters and leaves the kernel, and %.0f%% copies data.",
		100 * site->entry.weight / site->weight, site->call->name,
		100 * site->copying / site->weight);
	if (site->entry.weight == site->weight)
		finding.evidence = pp_format(
			adviser->profile,
			"This much is in %s itself, which only enters and leaves the kernel.",
			site->call->name);
	if (!(adviser->clock->flags & DB_EVENT_KERNEL))
		finding.evidence = pp_format(
			adviser->profile,
			"%s The kernel was not sampled, so the calls may be large already: strace shows their sizes.",
			finding.evidence);
	finding.remedy =
		"Move some tens of kilobytes a call: use a buffered stream and do not flush "
		"it each time, or gather the pieces with readv() or writev().";
	if (pp_finding_is_in_language(&finding))
		finding.remedy = "Use a buffered stream, and do not flush it each time.";
	pp_adviser_add(adviser, site->weight, finding);
}

static bool can_tell_size(const struct pp_adviser *adviser, const struct transfers *site)
{
	/* Without stacks, the kernel's copying is not beneath the call. */
	if (adviser->clock->flags & DB_EVENT_KERNEL)
		return adviser->profile->has_stacks;
	/* All of the time in the kernel may be this call's copying. */
	return site->entry.weight * adviser->ns_per_weight >=
	       LEAST_USER_SHARE * adviser->profile->coverage.kernel_ns;
}

void pp_check_small_transfers(struct pp_adviser *adviser)
{
	struct sites sites = { .adviser = adviser };

	find_sites(&sites);
	map_for_each(slot, &sites.transfers) {
		const struct transfers *site = slot->value;

		if (can_tell_size(adviser, site) && site->entry.samples >= LEAST_ENTRY_SAMPLES &&
		    is_small(site))
			add_small(adviser, site);
	}
	free_sites(&sites);
}

/* Fewer calls would not shorten large reads and writes, and MPI makes its own. Both are left out. */
static bool is_under_call(const struct pp_selection *run, const struct pp_sample *sample, void *ctx)
{
	const unsigned int calls = PP_ROUTINES(ENTRY) | PP_ROUTINES(SYSTEM_CALL);
	struct sites *sites = ctx;
	struct pp_routines *routines = &sites->adviser->routines;
	const struct pp_frame *frame;

	if (sample->context->event != sites->adviser->clock || sample->frame->activity == PP_MPI)
		return false;
	frame = pp_routine_find(routines, sample->frame, calls | PP_ROUTINES(FAULT));
	if (!frame || pp_routine_of(routines, frame->location->symbol) == PP_ROUTINE_FAULT)
		return false;
	return !transfer_frame(sites->adviser, sample) ||
	       is_small(map_get(&sites->transfers, site_key(sample)));
}

/* One line may make several calls. NULL if none is the C library's. */
static const struct pp_symbol *heaviest_wrapper(struct sites *sites, const struct pp_row *place)
{
	const struct pp_selection *selection = sites->adviser->selection;
	const struct pp_profile *profile = selection->profile;
	const struct pp_key *key = pp_key_find("own-place");
	const struct pp_value wanted = pp_key_value(key, profile, place->sample);
	AUTO_FREE uint64_t *weights = must_allocate(uint64_t, pp_symbol_count(profile));
	const struct pp_symbol *heaviest = NULL;

	vec_for_each(sample, &selection->samples) {
		const struct pp_symbol *wrapper = pp_library_call(sample->frame);
		struct pp_value own;

		if (!wrapper || !pp_selection_has_function(selection, sample) ||
		    !is_under_call(selection, sample, sites))
			continue;
		own = pp_key_value(key, profile, sample);
		if (own.text != wanted.text || own.number != wanted.number)
			continue;
		weights[wrapper->index] += sample->count.weight;
		if (!heaviest || weights[wrapper->index] > weights[heaviest->index])
			heaviest = wrapper;
	}
	return heaviest;
}

static const char *describe_calls(const struct pp_adviser *adviser,
				  const struct pp_finding *finding, double share_of_line,
				  const struct pp_symbol *wrapper)
{
	if (!adviser->profile->has_stacks)
		return "At least this much is in the kernel, under system calls. `operf -g` would "
		       "show all of it, and the callers.";
	if (!finding->symbol)
		return "This much is in the kernel, under system calls.";
	return pp_format(
		adviser->profile,
		"This much is in the kernel, under system calls, and %.0f%% of it comes from here%s%s.",
		100 * share_of_line, wrapper ? ", through " : "", wrapper ? wrapper->name : "");
}

static const char *find_remedy(const struct pp_finding *finding, const struct pp_symbol *wrapper)
{
	for (size_t i = 0; wrapper && i < ARRAY_SIZE(call_remedies); i++)
		if (text_matches(call_remedies[i].calls, wrapper->mangled))
			return call_remedies[i].remedy;
	if (pp_finding_is_in_language(finding))
		return "Make fewer and larger calls: buffer small reads and writes, and keep files open.";
	return "Make fewer calls: keep what they return, keep files open, buffer small "
	       "reads and writes, or batch them with sendmmsg() or io_uring.";
}

void pp_check_system_calls(struct pp_adviser *adviser)
{
	struct sites sites = { .adviser = adviser };
	const struct pp_symbol *wrapper = NULL;
	AUTO_ROWS struct pp_row *root = NULL;
	struct pp_finding finding = { 0 };
	double weight, of_line = 0;

	find_sites(&sites);
	root = pp_group(&(struct pp_query){ .selection = adviser->selection,
					    .levels = { PP_KEYS("own-place") },
					    .accepts = is_under_call,
					    .ctx = &sites });
	weight = pp_adviser_weight(adviser, root->counts);
	if (adviser->profile->has_stacks)
		finding = pp_finding_at_heaviest(root, &of_line);
	vec_for_each(row, &root->rows)
		if (finding.symbol && (*row)->sums[PP_NOW].count.weight == of_line)
			wrapper = heaviest_wrapper(&sites, *row);
	free_sites(&sites);
	finding.evidence = describe_calls(adviser, &finding, of_line / MAX(weight, 1), wrapper);
	finding.remedy = find_remedy(&finding, wrapper);
	pp_adviser_add(adviser, weight, finding);
}
