/* The rule about false sharing, from the data addresses of samples. */
#include "libpp/advice/rules.h"
#include "libpp/profile/memory.h"

#define LEAST_SAMPLES 10
/* An address is one thread's if that has this share of its samples. */
#define OWNER_SHARE 0.9
/* Longer than a hit in a core's own caches. */
#define SLOW_CYCLES 30

/* The addresses of one cache line that each belong to one thread. */
struct owned {
	const struct pp_row *heaviest;
	const struct pp_row *other; /* the heaviest of another thread */
	struct pp_sums sums;
};

static bool has_address(const struct pp_selection *run, const struct pp_sample *sample, void *ctx)
{
	const struct pp_event *event = sample->context->event;

	return sample->context->data && !pp_event_is_waits(event) && !pp_event_is_heap(event);
}

static uint64_t weight_of(const struct pp_row *row)
{
	return row ? row->sums[PP_NOW].count.weight : 0;
}

static struct owned find_owned(const struct pp_row *line)
{
	struct owned owned = { 0 };

	vec_for_each(address, &line->rows) {
		const struct pp_row *thread = pp_row_heaviest(*address, PP_NOW);
		const struct pp_sums *sums = &thread->sums[PP_NOW];
		bool is_same_thread = owned.heaviest && owned.heaviest->sample->context->tid ==
								thread->sample->context->tid;

		if (sums->count.samples < LEAST_SAMPLES ||
		    weight_of(thread) < OWNER_SHARE * weight_of(*address))
			continue;
		pp_count_add(&owned.sums.count, sums->count);
		owned.sums.timed += sums->timed;
		owned.sums.cycles += sums->cycles;
		if (weight_of(thread) > weight_of(owned.heaviest)) {
			if (!is_same_thread)
				owned.other = owned.heaviest;
			owned.heaviest = thread;
		} else if (!is_same_thread && weight_of(thread) > weight_of(owned.other)) {
			owned.other = thread;
		}
	}
	return owned;
}

/* Whether the sampled instruction, or the next, writes to memory, as `counter++` does. */
static bool writes(const struct pp_adviser *adviser, const struct pp_row *thread)
{
	const struct pp_location *location = pp_row_location(pp_row_heaviest(thread, PP_NOW));
	bool is_found = false;
	struct error ignored;
	struct pp_flow flow;

	if (!pp_flow_build_uncounted(&flow, adviser->selection, location->symbol, &ignored))
		is_found = pp_flow_writes_operand(&flow, pp_flow_find(&flow, location->address));
	pp_flow_free(&flow);
	return is_found;
}

/* Threads that only read a line each keep a copy of it, and are quick. */
static bool is_fought_over(const struct pp_adviser *adviser, const struct owned *owned)
{
	if (owned->sums.timed)
		return owned->sums.cycles >= SLOW_CYCLES * owned->sums.timed;
	return writes(adviser, owned->heaviest) || writes(adviser, owned->other);
}

/* If another event gave the addresses, all the time of the functions that touch them. */
static double at_stake(const struct pp_adviser *adviser, const struct owned *owned)
{
	const struct pp_symbol *one = pp_row_symbol(pp_row_heaviest(owned->heaviest, PP_NOW));
	const struct pp_symbol *other = pp_row_symbol(pp_row_heaviest(owned->other, PP_NOW));
	double weight = 0;

	if (owned->heaviest->sample->context->event == adviser->clock)
		return owned->sums.count.weight;
	vec_for_each(function, &adviser->root->rows)
		if (pp_row_symbol(*function) == one || pp_row_symbol(*function) == other)
			weight += pp_adviser_weight(adviser, (*function)->counts);
	return weight;
}

static void add_line(struct pp_adviser *adviser, const struct owned *owned)
{
	const struct pp_profile *profile = adviser->profile;
	const struct pp_context *one = owned->heaviest->sample->context;
	const struct pp_context *other = owned->other->sample->context;
	struct pp_finding finding = pp_finding_at(pp_row_heaviest(owned->heaviest, PP_NOW)->sample);

	finding.evidence = pp_format(
		profile, "Thread %u uses %s, and thread %u uses %s, on one cache line.", one->tid,
		pp_data_name(profile, one->data), other->tid, pp_data_name(profile, other->data));
	if (owned->sums.timed)
		finding.evidence =
			pp_format(profile, "%s An access takes %.0f cycles on average.",
				  finding.evidence, (double)owned->sums.cycles / owned->sums.timed);
	finding.remedy = "Give each thread's data a line of its own, as with alignas(128), or work "
			 "in a local variable and store it once.";
	pp_adviser_add(adviser, at_stake(adviser, owned), finding);
}

void pp_check_false_sharing(struct pp_adviser *adviser)
{
	AUTO_ROWS struct pp_row *root = pp_group(&(struct pp_query){
		.selection = adviser->selection,
		.levels = { PP_KEYS("event,host,pid,cache-line"), PP_KEYS("variable"),
			    PP_KEYS("tid"), PP_KEYS("function,address") },
		.accepts = has_address });

	vec_for_each(line, &root->rows) {
		const struct pp_event *event = (*line)->sample->context->event;
		struct owned owned = find_owned(*line);

		if (owned.other &&
		    pp_share(owned.sums.count, adviser->selection->event_counts[event->index]) >=
			    pp_adviser_threshold(adviser) &&
		    is_fought_over(adviser, &owned))
			add_line(adviser, &owned);
	}
}
