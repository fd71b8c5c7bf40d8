/* The collector stores which flags a runtime lacks. Whether that did any harm is judged here. */
#include "libpp/query/generated.h"

#include "libpp/profile/names.h"
#include "libutil/text.h"

/* Shares of all samples, in percent: of all runtimes together, and of each that is then named. */
#define WORTH_A_NOTE 5
#define WORTH_NAMING 1

/* What a frame, or a frame above it, is. */
enum {
	UNNAMED = 1 << 0,
	NAMED = 1 << 1,
};

struct tally {
	const struct pp_runtime *runtime;
	uint64_t unnamed;
	uint64_t named;
};

const char *pp_generated_stacks_remedy(const struct pp_profile *profile,
				       const struct pp_runtime *runtime)
{
	if (!runtime)
		return "Have the runtime that made it keep frame pointers, or write unwinding "
		       "records to a jitdump file.";
	if (*runtime->flags_for_stacks)
		return pp_format(profile, "Run %s with %s.", runtime->name,
				 runtime->flags_for_stacks);
	return pp_format(profile, "No further flag of %s is known to help.", runtime->name);
}

static bool has_image(const struct pp_profile *profile, bool (*is_wanted)(const struct pp_image *))
{
	vec_for_each(image, &profile->images)
		if (is_wanted(*image))
			return true;
	return false;
}

static bool is_hotspot(const struct pp_image *image)
{
	return !strcmp(image->short_name, "libjvm.so");
}

static const char *names_remedy(const struct pp_profile *profile, const struct tally *tally)
{
	const struct pp_runtime *runtime = tally->runtime;

	if (!strcmp(profile->machine.source, "perf.data"))
		return "An import has such names only after `perf inject --jit`.";
	if (!runtime && has_image(profile, is_hotspot))
		return "If it is Java's, the JVM ended or unloaded it before the collector came to read it.";
	if (!runtime)
		return "If a JIT made it, have that write a perf map or a jitdump file.";
	/* Names prove the flags on, though they came from a file or the process has hidden them. */
	if (*runtime->flags_for_names && tally->named * 100 <= tally->unnamed)
		return pp_format(profile, "Run %s with %s.", runtime->name,
				 runtime->flags_for_names);
	return pp_format(
		profile,
		"%s was told to write names, but its file lacks these, was not read, or is a perf map "
		"with several for one address, which a jitdump tells apart. A jitdump may be whole only once its writer has exited; a perf map is sooner.",
		runtime->name);
}

/* .NET maps its code twice, through a file in memory. */
static bool is_generated(const struct pp_image *image)
{
	return image->record.kind == DB_IMAGE_ANON || image->record.kind == DB_IMAGE_JIT ||
	       text_starts_with(image->name, "/memfd:doublemapper");
}

static uint8_t mark_of(const struct pp_location *location)
{
	const struct pp_image *image = location->image;
	bool is_named = location->symbol && location->symbol->is_named;

	if (!is_generated(image))
		return 0;
	if (image->record.kind == DB_IMAGE_JIT && !location->symbol)
		return NAMED;
	return is_named ? NAMED : UNNAMED;
}

/* By frame. The caller frees it. */
static uint8_t *mark_frames(const struct pp_profile *profile)
{
	AUTO_FREE uint8_t *own = must_allocate(uint8_t, profile->locations.count);
	uint8_t *marks = must_allocate(uint8_t, profile->frames.count);

	vec_for_each(location, &profile->locations)
		own[(*location)->index] = mark_of(*location);
	vec_for_each(item, &profile->frames) {
		const struct pp_frame *frame = *item;
		struct pp_gap gap = pp_frame_gap(profile, frame);

		marks[frame->index] = own[frame->location->index];
		while (gap.count)
			marks[frame->index] |= own[pp_gap_take(&gap)];
		if (frame->caller)
			marks[frame->index] |= marks[frame->caller->index];
	}
	return marks;
}

/* @tallies has one for the samples of no runtime, and then one for each. Returns all unnamed. */
static uint64_t fill_tallies(const struct pp_selection *selection, struct tally *tallies)
{
	AUTO_FREE uint8_t *marks = mark_frames(selection->profile);
	uint64_t unnamed = 0;

	vec_for_each(sample, &selection->samples) {
		const struct pp_runtime *runtime = sample->context->runtime;
		struct tally *tally = &tallies[runtime ? runtime->index + 1 : 0];
		uint8_t mark = marks[sample->frame->index];

		if (!pp_selection_is_busy(selection, sample->context->event))
			continue;
		tally->runtime = runtime;
		if (mark & NAMED)
			tally->named += sample->count.samples;
		if (mark & UNNAMED) {
			tally->unnamed += sample->count.samples;
			unnamed += sample->count.samples;
		}
	}
	return unnamed;
}

void pp_generated_note_unnamed(const struct pp_selection *selection)
{
	const struct pp_profile *profile = selection->profile;
	double total = MAX(pp_selection_busy_samples(selection), 1);
	size_t size = profile->runtimes.count + 1;
	AUTO_FREE struct tally *tallies = must_allocate(struct tally, size);
	bool has_callers = profile->has_stacks && profile->needs.stacks;
	uint64_t unnamed;

	if (!has_image(profile, is_generated))
		return;
	unnamed = fill_tallies(selection, tallies);
	if (100 * unnamed / total <= WORTH_A_NOTE)
		return;
	for (const struct tally *tally = tallies; tally < tallies + size; tally++)
		if (100 * tally->unnamed / total >= WORTH_NAMING)
			pp_note(selection->notes,
				"%.0f%% of the samples are %s anonymous code with no names. %s",
				100 * tally->unnamed / total, has_callers ? "in or beneath" : "in",
				names_remedy(profile, tally));
}
