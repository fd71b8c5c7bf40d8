/* Writes GNU gmon version 1, in the byte order and word size of the profiled binary. */
#include "libpp/export/gmon.h"

#include <gelf.h>
#include <sys/gmon_out.h>

#include "libpp/export/export.h"
#include "libpp/profile/names.h"
#include "libpp/query/reach.h"
#include "libpp/query/rows.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* gprof's unit of address. A wider bucket could hold the ends of two functions. */
#define BUCKET_SIZE 2
#define MAX_HISTOGRAM_SPAN (1ULL << 31)
#define NAMED 2

struct hit {
	uint64_t address;
	uint64_t count;
};

struct arc {
	uint64_t from, to;
	uint64_t count;
};

struct gmon {
	const struct pp_selection *selection;
	const struct pp_profile *profile;
	const struct pp_image *image;
	bool *is_omitted; /* by symbol */
	VEC(struct hit) hits;
	VEC(struct arc) arcs;
	FILE *out;
	size_t word_size;
	bool is_big_endian;
};

static int check_one_event(const struct pp_selection *selection, struct error *err)
{
	const struct pp_column *columns = selection->columns.items;

	if (selection->columns.count == 1)
		return 0;
	error_format(err, 0, "the profile has several events, and gprof shows one");
	error_remedy(err, "Choose it, as in %s.",
		     pp_export_choice(selection->profile, columns[0].event, columns[1].event));
	return -EINVAL;
}

/* How strongly the user has pointed at an image: NAMED or more, if by name. */
static int preference(const struct pp_profile *profile, const struct pp_image *image)
{
	int named = pp_spec_image_rank(&profile->input->spec, image->name);

	if (named)
		return NAMED + named - 1;
	return profile->launched && image->name == profile->launched->name ? 1 : 0;
}

static int choose_image(struct gmon *gmon, struct error *err)
{
	const struct pp_profile *profile = gmon->profile;
	AUTO_FREE bool *is_on_stacks = pp_reached_images(gmon->selection);
	const struct pp_image *rival = NULL, *named = NULL;
	int best = -1;

	vec_for_each(item, &profile->images) {
		const struct pp_image *image = *item;
		int rank = preference(profile, image);

		if (rank >= NAMED)
			named = image;
		if (!is_on_stacks[image->index])
			continue;
		if (!gmon->image || rank > best) {
			gmon->image = image;
			rival = NULL;
			best = rank;
		} else if (rank == best) {
			rival = image;
		}
	}
	if (named && best < NAMED) {
		error_format(err, 0, "no samples are in the code of %s itself", named->name);
		error_remedy(err, "`opreport --by=image` lists the binaries that have some. "
				  "Choose a library with lib-image:PATH.");
		return -ENODATA;
	}
	if (rival && rival->name == gmon->image->name) {
		error_format(err, 0, "the profile has several builds of %s", rival->name);
		error_remedy(err, "gprof shows one: record it again without --append.");
		return -EINVAL;
	}
	if (rival) {
		error_format(err, 0, "the profile has several binaries, such as %s and %s",
			     gmon->image->name, rival->name);
		error_remedy(err, "gprof shows one: name it, as in `opgprof ./program`.");
		return -EINVAL;
	}
	if (gmon->image && gmon->image->binary)
		return 0;
	if (gmon->image && !gmon->image->recorded.path) {
		error_format(err, 0, "gprof shows the code of a binary, and %s has none",
			     gmon->image->name);
		error_remedy(err, "Use `opreport --callgraph`.");
		return -ENOTSUP;
	}
	error_format(err, 0, "cannot find the build of %s that was profiled",
		     gmon->image ? gmon->image->name : "the binary");
	error_remedy(err, "Name the folder that holds it with --image-path=DIR.");
	return -ENOENT;
}

/* 0 if the file cannot be read. */
static uint64_t digest_of(const char *path)
{
	struct image_digest digest = { 0 };
	struct error ignored;
	struct image *image;

	if (image_open(&image, path, &ignored))
		return 0;
	image_digest_body(image, &digest, &ignored);
	image_close(image);
	return digest.body;
}

/* gprof cannot tell that it was given another build than the kept copy, and shows wrong names. */
static void note_other_build(const struct gmon *gmon)
{
	const char *used = image_path(sym_image_binary(gmon->image->binary));
	const char *known = sym_image_path(gmon->image->binary);

	if (strcmp(used, known) && digest_of(used) != digest_of(known))
		pp_note(gmon->selection->notes, "%s is gone or is another build; give gprof %s",
			known, used);
}

static bool is_shown(const struct gmon *gmon, const struct pp_location *location)
{
	return location->image == gmon->image && location->has_address &&
	       !gmon->is_omitted[location->symbol->index];
}

static bool is_in_image(const struct pp_selection *run, const struct pp_sample *sample, void *image)
{
	return sample->frame->location->image == image;
}

/* A function that only calls others has no row, and stays for the sake of its arcs. */
static void apply_threshold(struct gmon *gmon, double threshold)
{
	AUTO_ROWS struct pp_row *root =
		pp_group(&(struct pp_query){ .selection = gmon->selection,
					     .levels = { PP_KEYS("function") },
					     .accepts = is_in_image,
					     .ctx = (void *)gmon->image });

	gmon->is_omitted = must_allocate(bool, pp_symbol_count(gmon->profile));
	vec_for_each(row, &root->rows)
		gmon->is_omitted[pp_row_symbol(*row)->index] =
			pp_share((*row)->counts[0], root->counts[0]) < threshold;
}

/* gprof 2.40 passes over a local symbol with a dollar or with most suffixes, and so charges its code
 * to the function before it.
 */
static bool is_ignored_by_gprof(const struct pp_symbol *symbol)
{
	const char *const *known = TEXT_GLOBS(".[0-9]*", ".clone.*", ".constprop.*");

	/* Only a local symbol has a unit, but after LTO none has. */
	if (!symbol->function || !symbol->function->unit)
		return text_matches(TEXT_GLOBS("*.cold*", "*.isra.*", "*.part.*", "*.lto_priv.*"),
				    symbol->mangled);
	for (const char *dot = strchr(symbol->mangled, '.'); dot; dot = strchr(dot + 1, '.'))
		if (!text_matches(known, dot))
			return true;
	return strchr(symbol->mangled, '$');
}

static void note_clones(const struct gmon *gmon)
{
	uint64_t all = 0, ignored = 0;

	vec_for_each(sample, &gmon->selection->samples) {
		const struct pp_location *location = sample->frame->location;

		if (!is_shown(gmon, location))
			continue;
		all += sample->count.samples;
		if (is_ignored_by_gprof(location->symbol))
			ignored += sample->count.samples;
	}
	if (ignored > all / 100)
		pp_note(gmon->selection->notes,
			"%.0f%% of these samples are in functions with names such as f.cold and f.avx2, which gprof "
			"may charge to the function before them; `opreport -l` names them",
			100.0 * ignored / all);
}

/* After a call that never returns, the return address can be the next function's. */
static uint64_t address_within_symbol(const struct pp_location *location)
{
	const struct pp_symbol *symbol = location->symbol;

	if (location->address == symbol->address + symbol->size)
		return location->address - 1;
	return location->address;
}

/* A function's last byte shares its bucket with the next one, if that begins at an odd address. */
static uint64_t address_of_hit(const struct pp_location *location)
{
	const struct pp_symbol *symbol = location->symbol;
	bool is_last = symbol->size > 1 && location->address + 1 == symbol->address + symbol->size;

	if (is_last && location->address % BUCKET_SIZE == 0)
		return location->address - 1;
	return location->address;
}

static void add_arc(struct gmon *gmon, const struct pp_frame *callee, uint64_t count)
{
	if (!count || !callee->caller || !is_shown(gmon, callee->location) ||
	    !is_shown(gmon, callee->caller->location))
		return;
	must_push(&gmon->arcs,
		  (struct arc){ .from = address_within_symbol(callee->caller->location),
				.to = address_within_symbol(callee->location),
				.count = count });
}

static void gather(struct gmon *gmon)
{
	const struct pp_profile *profile = gmon->profile;
	AUTO_FREE uint64_t *through = must_allocate(uint64_t, profile->frames.count);
	struct pp_evener evener = { .total = gmon->selection->columns.items->total };

	vec_for_each(sample, &gmon->selection->samples) {
		const struct pp_location *location = sample->frame->location;
		uint64_t count = pp_evener_take(&evener, sample->count);

		through[sample->frame->index] += count;
		if (count && is_shown(gmon, location))
			must_push(&gmon->hits, (struct hit){ .address = address_of_hit(location),
							     .count = count });
	}
	/* Callees come after their callers, so each frame's count is whole when it is reached. */
	for (size_t i = profile->frames.count; i--;) {
		const struct pp_frame *frame = profile->frames.items[i];

		if (frame->caller)
			through[frame->caller->index] += through[i];
		add_arc(gmon, frame, through[i]);
	}
	vec_for_each(arc, &gmon->selection->arcs)
		add_arc(gmon, arc->frame, arc->count.samples);
}

static int compare_hits(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

static int compare_arcs(const void *left, const void *right)
{
	const struct arc *a = left, *b = right;

	if (a->from != b->from)
		return COMPARE(a->from, b->from);
	return COMPARE(a->to, b->to);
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
	int ret = file_check_replaceable(path, err);

	if (ret)
		return ret;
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
	return file_close_written(gmon->out, path, err);
}

int pp_gmon_write(const char *path, const struct pp_selection *selection, double threshold,
		  struct error *err)
{
	struct gmon gmon = { .selection = selection, .profile = selection->profile };
	int ret = check_one_event(selection, err);

	if (!ret)
		ret = choose_image(&gmon, err);
	if (ret)
		return ret;
	note_other_build(&gmon);
	apply_threshold(&gmon, threshold);
	note_clones(&gmon);
	gather(&gmon);
	vec_sort(&gmon.hits, compare_hits);
	vec_sort(&gmon.arcs, compare_arcs);
	ret = check_size(&gmon, err);
	if (!ret)
		ret = write_file(&gmon, path, err);
	free(gmon.is_omitted);
	vec_free(&gmon.hits);
	vec_free(&gmon.arcs);
	return ret;
}
