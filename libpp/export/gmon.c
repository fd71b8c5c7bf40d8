/* Writes GNU gmon version 1, in the byte order and word size of the profiled binary. */
#include "libpp/export/gmon.h"

#include <gelf.h>
#include <sys/gmon_out.h>

#include "libpp/query/rows.h"

/* gprof's unit of address. A wider bucket could hold the ends of two functions. */
#define BUCKET_SIZE 2
#define MAX_HISTOGRAM_SPAN (1ULL << 31)

struct hit {
	uint64_t address;
	uint64_t count;
};

struct arc {
	uint64_t from, to;
	uint64_t count;
};

struct gmon {
	const struct pp_profile *profile;
	const struct pp_image *image;
	bool *is_omitted; /* by symbol */
	VEC(struct hit) hits;
	VEC(struct arc) arcs;
	FILE *out;
	size_t word_size;
	bool is_big_endian;
};

static int check_one_event(const struct pp_profile *profile, struct error *err)
{
	const struct pp_event *first = profile->samples.items[0].context->event;

	vec_for_each(sample, &profile->samples) {
		if (sample->context->event == first)
			continue;
		error_format(err, 0, "the profile has several events, and gprof shows one");
		error_remedy(err, "Choose it, as in event:%s.", first->name);
		return -EINVAL;
	}
	return 0;
}

static bool is_named_by_spec(const struct pp_spec *spec, const struct pp_image *image)
{
	return pp_spec_names_image(spec, PP_TAG_PATH, image->name) ||
	       pp_spec_names_image(spec, PP_TAG_IMAGE, image->name) ||
	       pp_spec_names_image(spec, PP_TAG_LIB_IMAGE, image->name);
}

/* How strongly the user has pointed at an image. Naming a program also chooses its libraries'
 * samples, so the profile alone does not tell.
 */
static int preference(const struct pp_profile *profile, const struct pp_image *image)
{
	if (pp_spec_names_image(profile->spec, PP_TAG_LIB_IMAGE, image->name))
		return 3;
	return is_named_by_spec(profile->spec, image) ? 2 : image == profile->launched;
}

static int choose_image(struct gmon *gmon, struct error *err)
{
	const struct pp_profile *profile = gmon->profile;
	const struct pp_image *rival = NULL;
	int best = -1;

	vec_for_each(location, &profile->locations) {
		const struct pp_image *image = (*location)->image;
		int rank = image == gmon->image ? -1 : preference(profile, image);

		if (rank > best) {
			gmon->image = image;
			rival = NULL;
			best = rank;
		} else if (rank == best) {
			rival = image;
		}
	}
	if (rival) {
		error_format(err, 0, "the profile has several binaries, such as %s and %s",
			     gmon->image->name, rival->name);
		error_remedy(err, "gprof shows one: name it, as in `opgprof ./program`.");
		return -EINVAL;
	}
	if (gmon->image && gmon->image->binary)
		return 0;
	error_format(err, 0, "cannot find the build of %s that was profiled",
		     gmon->image ? gmon->image->name : "the binary");
	error_remedy(err, "Name the folder that holds it with --image-path=DIR.");
	return -ENOENT;
}

static bool is_shown(const struct gmon *gmon, const struct pp_location *location)
{
	return location->image == gmon->image && location->has_address &&
	       !gmon->is_omitted[location->symbol->index];
}

static int apply_threshold(struct gmon *gmon)
{
	const struct pp_profile *profile = gmon->profile;
	AUTO_FREE struct pp_count *counts = calloc(profile->symbols.count, sizeof(*counts));
	struct pp_count total = { 0 };

	gmon->is_omitted = calloc(profile->symbols.count, sizeof(*gmon->is_omitted));
	if (!counts || !gmon->is_omitted)
		return -ENOMEM;
	vec_for_each(sample, &profile->samples) {
		const struct pp_location *location = sample->frame->location;

		if (location->image != gmon->image)
			continue;
		counts[location->symbol->index].weight += sample->count.weight;
		total.weight += sample->count.weight;
	}
	/* A function that only calls others stays, for the sake of its arcs. */
	for (size_t i = 0; i < profile->symbols.count; i++)
		gmon->is_omitted[i] = counts[i].weight &&
				      pp_share(counts[i], total) < profile->options->threshold;
	return 0;
}

/* After a call that never returns, the return address can be the next function's. */
static uint64_t address_within_symbol(const struct pp_location *location)
{
	const struct pp_symbol *symbol = location->symbol;

	return location->address - (location->address == symbol->address + symbol->size);
}

static int add_arc(struct gmon *gmon, const struct pp_frame *callee, uint64_t count)
{
	if (!count || !callee->caller || !is_shown(gmon, callee->location) ||
	    !is_shown(gmon, callee->caller->location))
		return 0;
	return vec_push(&gmon->arcs,
			(struct arc){ address_within_symbol(callee->caller->location),
				      address_within_symbol(callee->location), count });
}

static int gather(struct gmon *gmon)
{
	const struct pp_profile *profile = gmon->profile;
	AUTO_FREE uint64_t *through = calloc(profile->frames.count, sizeof(*through));

	if (!through || apply_threshold(gmon))
		return -ENOMEM;
	vec_for_each(sample, &profile->samples) {
		const struct pp_location *location = sample->frame->location;

		through[sample->frame->index] += sample->count.samples;
		if (is_shown(gmon, location) &&
		    vec_push(&gmon->hits, (struct hit){ location->address, sample->count.samples }))
			return -ENOMEM;
	}
	/* Callees come after their callers, so each frame's count is whole when it is reached. */
	for (size_t i = profile->frames.count; i--;) {
		const struct pp_frame *frame = profile->frames.items[i];

		if (frame->caller)
			through[frame->caller->index] += through[i];
		if (add_arc(gmon, frame, through[i]))
			return -ENOMEM;
	}
	vec_for_each(arc, &profile->arcs)
		if (add_arc(gmon, arc->frame, arc->count.samples))
			return -ENOMEM;
	return 0;
}

static int compare_hits(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

static int compare_arcs(const void *left, const void *right)
{
	const struct arc *a = left, *b = right;

	return COMPARE(a->from, b->from) ?: COMPARE(a->to, b->to);
}

static void put_number(const struct gmon *gmon, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		putc_unlocked(value >> 8 * (gmon->is_big_endian ? size - 1 - i : i) & 0xff,
			      gmon->out);
}

/* A bucket holds 16 bits. What does not fit stays in the hits, and the result tells if any did:
 * gprof adds up the histograms of one range.
 */
static bool put_histogram(struct gmon *gmon)
{
	static const char unit[15] = "samples";
	struct hit *hit = gmon->hits.items, *end = hit + gmon->hits.count;
	uint64_t low = hit->address / BUCKET_SIZE, high = end[-1].address / BUCKET_SIZE + 1;
	bool more = false;

	put_number(gmon, GMON_TAG_TIME_HIST, 1);
	put_number(gmon, low * BUCKET_SIZE, gmon->word_size);
	put_number(gmon, high * BUCKET_SIZE, gmon->word_size);
	put_number(gmon, high - low, 4);
	put_number(gmon, 1, 4); /* samples for each unit */
	fwrite(unit, sizeof(unit), 1, gmon->out);
	put_number(gmon, '1', 1); /* the unit's abbreviation */
	for (uint64_t bucket = low; bucket < high; bucket++) {
		uint64_t count = 0;

		for (; hit < end && hit->address / BUCKET_SIZE == bucket; hit++) {
			uint64_t taken = MIN(hit->count, UINT16_MAX - count);

			count += taken;
			hit->count -= taken;
			more |= hit->count != 0;
		}
		put_number(gmon, count, 2);
	}
	return more;
}

static void put_arcs(const struct gmon *gmon)
{
	const struct arc *end = gmon->arcs.items + gmon->arcs.count;
	uint64_t count = 0;

	vec_for_each(arc, &gmon->arcs) {
		count += arc->count;
		if (arc + 1 < end && !compare_arcs(arc, arc + 1))
			continue;
		put_number(gmon, GMON_TAG_CG_ARC, 1);
		put_number(gmon, arc->from, gmon->word_size);
		put_number(gmon, arc->to, gmon->word_size);
		put_number(gmon, MIN(count, UINT32_MAX), 4);
		count = 0;
	}
}

/* The histogram is written once for each 65,535 samples of its fullest bucket. */
static int check_size(const struct gmon *gmon, struct error *err)
{
	const struct hit *hits = gmon->hits.items;
	uint64_t span, most = 0;

	if (!gmon->hits.count)
		return error_set(err, ENODATA, "no samples are left in the code of %s",
				 gmon->image->name);
	span = hits[gmon->hits.count - 1].address - hits[0].address + 64;
	vec_for_each(hit, &gmon->hits)
		most = MAX(most, hit->count);
	if (most / UINT16_MAX < MAX_HISTOGRAM_SPAN / span)
		return 0;
	error_format(err, 0, "the histogram of %s would take over %llu GB", gmon->image->name,
		     MAX_HISTOGRAM_SPAN >> 30);
	error_remedy(err, "Use opreport, or leave out functions with --threshold.");
	return -EFBIG;
}

static int write_file(struct gmon *gmon, const char *path, struct error *err)
{
	const char *ident = elf_getident(image_elf(sym_image_binary(gmon->image->binary)), NULL);

	gmon->word_size = ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	gmon->is_big_endian = ident[EI_DATA] == ELFDATA2MSB;
	gmon->out = fopen(path, "we");
	if (!gmon->out)
		return error_sys(err, "cannot create %s", path);
	fputs(GMON_MAGIC, gmon->out);
	put_number(gmon, GMON_VERSION, 4);
	for (int spare = 0; spare < 3; spare++)
		put_number(gmon, 0, 4);
	while (put_histogram(gmon))
		;
	put_arcs(gmon);
	return ferror(gmon->out) | fclose(gmon->out) ? error_sys(err, "cannot write %s", path) : 0;
}

int pp_gmon_write(const char *path, struct pp_profile *profile, struct error *err)
{
	struct gmon gmon = { .profile = profile };
	int ret = check_one_event(profile, err) ?: choose_image(&gmon, err);

	if (!ret && gather(&gmon))
		ret = error_nomem(err);
	vec_sort(&gmon.hits, compare_hits);
	vec_sort(&gmon.arcs, compare_arcs);
	ret = ret ?: check_size(&gmon, err) ?: write_file(&gmon, path, err);
	free(gmon.is_omitted);
	vec_free(&gmon.hits);
	vec_free(&gmon.arcs);
	return ret;
}
