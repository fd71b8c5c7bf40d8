/* The rules about the profile itself. */
#include <inttypes.h>
#include <math.h>

#include "libdb/loss.h"
#include "libpp/advice/rules.h"
#include "libpp/query/cuts.h"
#include "opscope_heap.h"

#define ENOUGH_SAMPLES 200
#define FAST_HZ 10000

/* The recorded command, as far as it can be typed again: its words have lost their quotes. */
static const char *typed_command(const struct pp_profile *profile)
{
	const char *command = profile->machine.command;

	if (!profile->launched || !*command)
		return "...";
	if (strpbrk(command, "\"'`$&|;<>(){}*?\\#") || strstr(command, " -c ") ||
	    *profile->machine.command_splits)
		return pp_format(profile, "%.*s ...", (int)strcspn(command, " "), command);
	return command;
}

/* The command that records the same again, with @flags. */
static const char *record_again(const struct pp_adviser *adviser, const char *flags)
{
	const struct pp_profile *profile = adviser->profile;
	const char *kind = profile->has_stacks ? " -g" : "";

	if (pp_selection_waits(adviser->selection))
		kind = " --off-cpu";
	return pp_format(profile, "operf%s %s %s", kind, flags, typed_command(profile));
}

/* The samples a second that were asked for; 0 if that is not known. */
static double recorded_hz(const struct pp_adviser *adviser)
{
	const struct pp_event *clock = adviser->clock;

	if (!clock || !clock->count)
		return 0;
	if (clock->flags & DB_EVENT_FREQUENCY)
		return clock->count;
	return adviser->ns_per_weight ? NS_PER_SEC / (clock->count * adviser->ns_per_weight) : 0;
}

/* NULL if it has a sample of every event. */
static const char *faster_flag(const struct pp_adviser *adviser)
{
	const struct pp_event *event = adviser->advice.event;

	if (!event)
		return pp_format(adviser->profile, "--frequency=%d", FAST_HZ);
	if (event->flags & DB_EVENT_FREQUENCY)
		return pp_format(adviser->profile, "-e %s --frequency=%d", event->name, FAST_HZ);
	if (event->count <= 1)
		return NULL;
	return pp_format(adviser->profile, "-e %s:%" PRIu64, event->name,
			 MAX(event->count / 10, (uint64_t)1));
}

void pp_check_sample_count(struct pp_adviser *adviser)
{
	uint64_t samples = pp_adviser_clock_count(adviser).samples;
	const char *flag = faster_flag(adviser);
	struct pp_finding finding = { .remedy = "Profile a longer run." };

	if (samples >= ENOUGH_SAMPLES || !flag)
		return;
	if (recorded_hz(adviser) < FAST_HZ)
		finding.remedy = pp_format(adviser->profile,
					   "Profile a longer run, or sample more often: `%s`.",
					   record_again(adviser, flag));
	finding.evidence =
		pp_format(adviser->profile,
			  "With %" PRIu64 " samples, a share of 50%% may be off by %.0f points.",
			  samples, fmin(50, 98 / sqrt(samples)));
	pp_adviser_add(adviser, 0, finding);
}

void pp_check_losses(struct pp_adviser *adviser)
{
	const struct pp_profile *profile = adviser->profile;
	/* Losses are known only for the whole recording. */
	uint64_t kept = pp_selection_is_of_all_code(adviser->selection) ?
				pp_selection_busy_samples(adviser->selection) :
				pp_profile_kept_samples(profile);
	uint64_t taken = kept + pp_profile_lost_samples(profile);

	for (enum db_loss cause = 0; cause < DB_LOSS_END; cause++) {
		const struct db_loss_name *name = db_loss_name(cause);
		uint64_t lost = pp_profile_losses(profile, cause);
		struct pp_finding finding = { .remedy = name->remedy };
		double missing;

		if (!lost || !name->counts_samples)
			continue;
		finding.evidence =
			pp_format(profile, "There were %" PRIu64 " %s, and %" PRIu64 " kept.", lost,
				  name->text, kept);
		/* The share is of all that were taken, but the total is only of those that were kept. */
		missing = adviser->total * lost / MAX(kept, 1);
		finding.seconds = missing * adviser->ns_per_weight / NS_PER_SEC;
		if (adviser->advice.event)
			finding.events = missing * pp_event_scale(adviser->advice.event);
		pp_adviser_add(adviser, adviser->total * lost / taken, finding);
	}
}

/* Its percentage is of all the CPU time, and not of the samples. */
void pp_check_coverage(struct pp_adviser *adviser)
{
	const struct db_coverage *coverage = &adviser->profile->coverage;
	double missing = db_coverage_unsampled_ns(coverage);
	struct pp_finding finding = { .seconds = missing / NS_PER_SEC };
	struct error flaw;

	if (adviser->advice.event || !db_coverage_explain(coverage, &flaw))
		return;
	finding.evidence = pp_format(adviser->profile, "%s.", flaw.text);
	finding.remedy = pp_string(adviser->profile, flaw.remedy);
	pp_adviser_add(adviser, adviser->total * db_coverage_unsampled_share(coverage), finding);
}

void pp_check_throttling(struct pp_adviser *adviser)
{
	uint64_t times = pp_profile_losses(adviser->profile, DB_LOSS_THROTTLED);
	struct pp_finding finding = { .remedy = db_loss_name(DB_LOSS_THROTTLED)->remedy };

	if (!times)
		return;
	finding.evidence = pp_format(adviser->profile,
				     "It stopped the counters %" PRIu64
				     " times, so totals are low and shares may be skewed.",
				     times);
	pp_adviser_add(adviser, 0, finding);
}

/* Its percentage is of the time that is judged and this together. */
void pp_check_unknown_waits(struct pp_adviser *adviser)
{
	double unknown = pp_delay_weight(adviser, PP_DELAY_UNKNOWN);
	struct pp_finding finding = {
		.seconds = unknown * adviser->ns_per_weight / NS_PER_SEC,
		.evidence =
			"Working threads waited this long, and no rule can tell for what. Short "
			"waits get a stack only with privilege, and up to a rate.",
	};

	if (!unknown)
		return;
	finding.percent = 100 * unknown / (adviser->total + unknown);
	finding.remedy = pp_format(adviser->profile, "Record as root, at a higher rate: `sudo %s`.",
				   record_again(adviser, "--off-cpu-rate=20000"));
	pp_adviser_add(adviser, adviser->total * unknown / (adviser->total + unknown), finding);
}

bool pp_symbol_is_heap_overhead(const struct pp_symbol *symbol)
{
	return symbol && !strcmp(symbol->mangled, HEAP_SEND_SYMBOL);
}

/* Its percentage is of the CPU time and its own waits together. */
void pp_check_heap_overhead(struct pp_adviser *adviser)
{
	struct pp_finding finding = {
		.evidence = "This much is in " HEAP_SEND_SYMBOL
			    ", which only --heap adds to the program.",
		.remedy = "Record the time without --heap, or raise --heap-interval.",
	};
	double running = 0, waiting = 0, whole;

	vec_for_each(sample, &adviser->selection->samples) {
		const struct pp_event *event = sample->context->event;

		if (!pp_symbol_is_heap_overhead(sample->frame->location->symbol))
			continue;
		if (event == adviser->clock)
			running += sample->count.weight;
		else if (pp_event_is_waits(event) && adviser->ns_per_weight)
			waiting += sample->count.weight / adviser->ns_per_weight;
	}
	if (!running && !waiting)
		return;
	whole = pp_adviser_clock_count(adviser).weight + waiting;
	finding.seconds = (running + waiting) * adviser->ns_per_weight / NS_PER_SEC;
	pp_adviser_add(adviser, adviser->total * (running + waiting) / whole, finding);
}

static const char *remedy_for_lines(const struct pp_profile *profile, const struct pp_image *image)
{
	const char *remedy;

	if (pp_image_is_lost(image))
		return "The binary that was profiled was not found. Name its folder with --image-path=DIR, or record again.";
	remedy = pp_debug_package_remedy(profile, image);
	if (remedy)
		return remedy;
	return "Build it with -g, as by `make CFLAGS='-O2 -g'` or with Cargo's `debug = true`; do not strip it, and record again; or set DEBUGINFOD_URLS.";
}

void pp_check_debug_info(struct pp_adviser *adviser)
{
	const struct pp_profile *profile = adviser->profile;
	AUTO_FREE double *weights = must_allocate(double, profile->images.count);
	AUTO_FREE double *with_lines = must_allocate(double, profile->images.count);

	if (!adviser->clock)
		return;
	vec_for_each(function, &adviser->root->rows) {
		const struct pp_location *location = pp_row_location(*function);
		double weight = pp_adviser_weight(adviser, (*function)->counts);

		if (!weight || location->image->record.kind != DB_IMAGE_FILE ||
		    strstr(location->symbol->mangled, "@plt"))
			continue;
		if (pp_location_line(location).file)
			with_lines[location->image->index] += weight;
		else
			weights[location->image->index] += weight;
	}
	for (size_t i = 0; i < profile->images.count; i++) {
		const struct pp_image *image = profile->images.items[i];
		struct pp_finding finding = { 0 };

		/* If most of it has lines, the rest is a library that was linked in. */
		if (weights[i] <= with_lines[i] || !pp_adviser_matters(adviser, weights[i]))
			continue;
		finding.evidence =
			pp_format(profile, "These samples of %s have no source line.", image->name);
		finding.remedy = remedy_for_lines(profile, image);
		pp_adviser_add(adviser, weights[i], finding);
	}
}

void pp_check_cuts(struct pp_adviser *adviser)
{
	struct pp_cut_reasons reasons = pp_cuts_explain(adviser->selection);

	vec_for_each(reason, &reasons)
		pp_adviser_add(adviser,
			       pp_adviser_clock_count(adviser).weight * reason->percent / 100,
			       (struct pp_finding){
				       .evidence = pp_format(adviser->profile, "%s.", reason->text),
				       .remedy = reason->remedy });
	vec_free(&reasons);
}
