/* Builds trees of rows from samples. In a comparison, values are matched before they are grouped. */
#include "libpp/query/rows.h"

#include <xxhash.h>

#include "libpp/profile/progress.h"
#include "libpp/query/match.h"

/* Only as many values count as its level has keys. */
struct row_key {
	const void *scope; /* the parent row; or among rivals, the level */
	struct {
		const char *text;
		uint64_t number;
	} values[PP_MOST_LABELS];
};

struct grouper {
	const struct pp_query *query;
	struct pp_matcher *matcher; /* NULL without a baseline */
	struct pp_rivals rivals; /* for the rows whose images are matched loosely */
	struct intern keys;
	VEC(struct pp_row *) rows; /* by key */
};

static struct pp_row *new_row(const struct pp_selection *selection)
{
	return must(calloc(1, sizeof(struct pp_row) +
				      pp_selection_width(selection) * sizeof(struct pp_count)));
}

static const struct pp_samples *samples_of(const struct pp_query *query,
					   const struct pp_selection *run)
{
	return query->of_wakers ? &run->wakers : &run->samples;
}

/* A function, a file or a line can pair images of other names, as dgemm does two builds of BLAS. */
static bool has_images_and_code(const struct pp_keys *keys)
{
	bool has_images = false, has_code = false;

	for (size_t i = 0; i < keys->count; i++) {
		enum pp_key_form form = keys->items[i]->form;

		has_images |= form == PP_FORM_IMAGE;
		has_code |=
			form == PP_FORM_FUNCTION || form == PP_FORM_FILE || form == PP_FORM_LINE;
	}
	return has_images && has_code;
}

/* Returns the size of what counts. */
static size_t fill_key(struct row_key *key, const struct grouper *grouper,
		       const struct pp_keys *level, const struct pp_selection *run,
		       const struct pp_sample *sample, enum pp_image_match images)
{
	for (size_t i = 0; i < level->count; i++) {
		struct pp_value value = pp_key_value(level->items[i], run->profile, sample);

		if (grouper->matcher)
			value = pp_match_value(grouper->matcher, level->items[i], value, images);
		key->values[i].text = value.text;
		key->values[i].number = value.number;
	}
	return offsetof(struct row_key, values) + level->count * sizeof(*key->values);
}

/* Stands for the images that @sample has at @level. */
static uint64_t holder_of(const struct grouper *grouper, const struct pp_keys *level,
			  const struct pp_selection *run, const struct pp_sample *sample)
{
	uint64_t holder = 1;

	for (size_t i = 0; i < level->count; i++) {
		const struct pp_image *image;
		const char *name;

		if (level->items[i]->form != PP_FORM_IMAGE)
			continue;
		image = pp_key_value(level->items[i], run->profile, sample).object;
		name = image ? pp_match_holder(grouper->matcher, image) : NULL;
		holder = XXH3_64bits_withSeed(&name, sizeof(name), holder);
	}
	return holder;
}

static void find_rivals(struct grouper *grouper, const struct pp_keys *level, enum pp_run which)
{
	const struct pp_selection *run = pp_selection_run(grouper->query->selection, which);
	struct row_key key = { .scope = level };

	vec_for_each(sample, samples_of(grouper->query, run)) {
		size_t size = fill_key(&key, grouper, level, run, sample, PP_MATCH_IMAGES_LOOSELY);

		pp_rivals_add(&grouper->rivals, which, &key, size,
			      holder_of(grouper, level, run, sample));
	}
}

static struct pp_row *inner_row(struct grouper *grouper, struct pp_row *parent,
				const struct pp_keys *level, const struct pp_selection *run,
				const struct pp_sample *sample)
{
	bool is_loose = grouper->matcher && has_images_and_code(level);
	struct row_key key;
	struct pp_row *row;
	uint32_t index;
	size_t size;

	key.scope = level;
	size = fill_key(&key, grouper, level, run, sample,
			is_loose ? PP_MATCH_IMAGES_LOOSELY : PP_MATCH_WHOLE_IMAGES);
	if (is_loose && pp_rivals_can_part(&grouper->rivals, &key, size))
		fill_key(&key, grouper, level, run, sample, PP_MATCH_WHOLE_IMAGES);
	key.scope = parent;
	if (!must(intern_add(&grouper->keys, &key, size, &index)))
		return grouper->rows.items[index];
	row = new_row(grouper->query->selection);
	row->sample = sample;
	row->run = run;
	row->order = index;
	must_push(&parent->rows, row);
	must_push(&grouper->rows, row);
	return row;
}

void pp_counts_add_sample(struct pp_count *counts, const struct pp_selection *selection,
			  enum pp_run run, const struct pp_sample *sample)
{
	const struct pp_selection *side = pp_selection_run(selection, run);
	size_t column = pp_sample_column(side, sample);

	pp_count_add(&counts[pp_selection_slot(selection, run, column)], sample->count);
	if (selection->compared_repeats) {
		size_t repeat = side->repeat_places[sample->context->repeat];

		pp_count_add(&counts[pp_selection_repeat_slot(selection, run, repeat, column)],
			     sample->count);
	}
}

static void add_sample(struct pp_row *row, const struct pp_selection *selection, enum pp_run run,
		       const struct pp_sample *sample)
{
	struct pp_sums *sums = &row->sums[run];

	pp_counts_add_sample(row->counts, selection, run, sample);
	pp_count_add(&sums->count, sample->count);
	pp_waits_add(&sums->waits, sample->waits);
	if (sample->context->latency) {
		sums->timed += sample->count.samples;
		sums->cycles += sample->context->latency * sample->count.samples;
	}
}

static void add_run(struct grouper *grouper, struct pp_row *root, enum pp_run which)
{
	const struct pp_query *query = grouper->query;
	const struct pp_selection *run = pp_selection_run(query->selection, which);
	const struct pp_samples *samples = samples_of(query, run);

	vec_for_each(sample, samples) {
		struct pp_row *row = root;

		pp_progress(run->profile, "grouping samples", sample - samples->items + 1,
			    samples->count);
		if (!pp_selection_has_function(run, sample) ||
		    (query->accepts && !query->accepts(run, sample, query->ctx)))
			continue;
		add_sample(row, query->selection, which, sample);
		for (const struct pp_keys *const *level = query->levels; *level; level++) {
			row = inner_row(grouper, row, *level, run, sample);
			add_sample(row, query->selection, which, sample);
		}
	}
}

static void prepare_to_match(struct grouper *grouper)
{
	grouper->matcher = pp_matcher_create(grouper->query->selection);
	for (const struct pp_keys *const *level = grouper->query->levels; *level; level++)
		if (has_images_and_code(*level))
			for (enum pp_run run = PP_NOW; run < PP_RUNS; run++)
				find_rivals(grouper, *level, run);
	pp_match_note_rivals(grouper->query->selection, &grouper->rivals);
}

struct pp_row *pp_group(const struct pp_query *query)
{
	const struct pp_selection *selection = query->selection;
	struct grouper grouper = { .query = query };
	struct pp_row *root = new_row(selection);

	if (selection->baseline)
		prepare_to_match(&grouper);
	for (enum pp_run run = PP_NOW; run < pp_selection_run_count(selection); run++)
		add_run(&grouper, root, run);
	pp_matcher_free(grouper.matcher);
	pp_rivals_free(&grouper.rivals);
	intern_free(&grouper.keys);
	vec_free(&grouper.rows);
	return root;
}

struct pp_row *pp_group_by_address(const struct pp_selection *selection)
{
	return pp_group(&(struct pp_query){ .selection = selection,
					    .levels = { PP_KEYS("function"), PP_KEYS("detail") } });
}

void pp_row_free(struct pp_row *row)
{
	if (!row)
		return;
	vec_for_each(inner, &row->rows)
		pp_row_free(*inner);
	vec_free(&row->rows);
	free(row);
}

const struct pp_row *pp_row_heaviest(const struct pp_row *row, enum pp_run run)
{
	const struct pp_row *heaviest = NULL;
	uint64_t most = 0;

	vec_for_each(inner, &row->rows) {
		if ((*inner)->sums[run].count.weight > most) {
			heaviest = *inner;
			most = heaviest->sums[run].count.weight;
		}
	}
	return heaviest;
}

int pp_row_compare_address(const void *a, const void *b)
{
	const struct pp_location *x = pp_row_location(*(struct pp_row **)a);
	const struct pp_location *y = pp_row_location(*(struct pp_row **)b);

	if (x->address != y->address)
		return COMPARE(x->address, y->address);
	if (x->image->name != y->image->name)
		return strcmp(x->image->name, y->image->name);
	return COMPARE(x->recorded_line.line, y->recorded_line.line);
}

int pp_row_compare_samples(const void *a, const void *b)
{
	const struct pp_row *x = *(struct pp_row **)a, *y = *(struct pp_row **)b;
	const char *x_image = pp_row_location(x)->image->name;
	const char *y_image = pp_row_location(y)->image->name;

	if (x->counts[0].weight != y->counts[0].weight)
		return COMPARE(y->counts[0].weight, x->counts[0].weight);
	if (x_image != y_image)
		return strcmp(x_image, y_image);
	return pp_row_compare_address(a, b);
}

int pp_row_compare_weight(const void *a, const void *b)
{
	const struct pp_row *x = *(struct pp_row **)a, *y = *(struct pp_row **)b;

	if (x->sums[PP_NOW].count.weight != y->sums[PP_NOW].count.weight)
		return COMPARE(y->sums[PP_NOW].count.weight, x->sums[PP_NOW].count.weight);
	return COMPARE(x->order, y->order);
}

void pp_counts_add(struct pp_count *sums, const struct pp_count *counts, size_t size)
{
	for (size_t i = 0; i < size; i++)
		pp_count_add(&sums[i], counts[i]);
}

bool pp_counts_any(const struct pp_count *counts, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (counts[i].samples)
			return true;
	return false;
}

bool pp_counts_reach(const struct pp_count *counts, const struct pp_count *totals, size_t size,
		     double percent)
{
	for (size_t i = 0; i < size; i++)
		if (100.0 * counts[i].weight >= percent * totals[i].weight &&
		    (totals[i].weight || percent <= 0))
			return true;
	return false;
}

double pp_share(struct pp_count part, struct pp_count whole)
{
	return whole.weight ? 100 * ((double)part.weight / whole.weight) : 0;
}

double pp_largest_share(const struct pp_count *counts, const struct pp_count *totals, size_t size)
{
	double largest = 0;

	for (size_t i = 0; i < size; i++)
		largest = MAX(largest, pp_share(counts[i], totals[i]));
	return largest;
}
