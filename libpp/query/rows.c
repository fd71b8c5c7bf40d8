/* Builds trees of rows from samples. */
#include "libpp/query/rows.h"

#include "libpp/query/keys.h"

struct grouper {
	struct pp_profile *profile;
	struct intern keys; /* a parent row and the values of a level's keys */
	VEC(struct pp_row *) rows; /* by key */
};

static struct pp_row *new_row(const struct pp_profile *profile, const struct pp_sample *sample)
{
	struct pp_row *row =
		calloc(1, sizeof(*row) + profile->columns.count * sizeof(row->counts[0]));

	if (row)
		row->sample = sample;
	return row;
}

static struct pp_row *inner_row(struct grouper *grouper, struct pp_row *parent, unsigned int level,
				const struct pp_sample *sample)
{
	struct pp_key_value key[PP_KEY_END + 1];
	struct pp_row *row;
	size_t count = 1;
	uint32_t index;
	int added;

	key[0] = (struct pp_key_value){ .number = (uintptr_t)parent };
	for (; level; level &= level - 1)
		if (pp_key_value(ffs(level) - 1, grouper->profile, sample, &key[count++]))
			return NULL;
	added = intern_add(&grouper->keys, key, count * sizeof(*key), &index);
	if (added <= 0)
		return added ? NULL : grouper->rows.items[index];
	row = new_row(grouper->profile, sample);
	if (!row || vec_push(&parent->rows, row)) {
		free(row);
		return NULL;
	}
	return vec_push(&grouper->rows, row) ? NULL : row;
}

static int add_sample(struct grouper *grouper, struct pp_row *row, const unsigned int *levels,
		      const struct pp_sample *sample)
{
	const struct pp_symbol *symbol = sample->frame->location->symbol;

	if (symbol && !symbol->is_selected)
		return 0;
	for (; row; row = inner_row(grouper, row, *levels++, sample)) {
		pp_count_add(&row->counts[sample->context->column], sample->count);
		if (!*levels)
			return 0;
	}
	return -ENOMEM;
}

int pp_rows_group(struct pp_row **root, struct pp_profile *profile, const unsigned int *levels,
		  struct error *err)
{
	struct grouper grouper = { .profile = profile };
	struct pp_row *tree = new_row(profile, NULL);
	int ret = tree ? 0 : -ENOMEM;

	for (size_t i = 0; !ret && i < profile->samples.count; i++)
		ret = add_sample(&grouper, tree, levels, &profile->samples.items[i]);
	intern_free(&grouper.keys);
	vec_free(&grouper.rows);
	if (ret) {
		pp_row_free(tree);
		return error_nomem(err);
	}
	*root = tree;
	return 0;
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

int pp_row_compare_address(const void *a, const void *b)
{
	const struct pp_location *x = pp_row_location(*(struct pp_row **)a);
	const struct pp_location *y = pp_row_location(*(struct pp_row **)b);

	return COMPARE(x->address, y->address) ?: strcmp(x->image->name, y->image->name);
}

int pp_row_compare_samples(const void *a, const void *b)
{
	const struct pp_row *x = *(struct pp_row **)a, *y = *(struct pp_row **)b;

	return COMPARE(y->counts[0].weight, x->counts[0].weight)				?:
		       strcmp(pp_row_location(x)->image->name, pp_row_location(y)->image->name) ?:
		       pp_row_compare_address(a, b);
}

double pp_share(struct pp_count part, struct pp_count whole)
{
	return whole.weight ? 100 * ((double)part.weight / whole.weight) : 0;
}

bool pp_counts_reach(const struct pp_count *counts, const struct pp_count *totals, size_t columns,
		     double percent)
{
	for (size_t i = 0; i < columns; i++)
		if (100.0 * counts[i].weight >= percent * totals[i].weight &&
		    (totals[i].weight || percent <= 0))
			return true;
	return false;
}

bool pp_row_reaches(const struct pp_row *row, const struct pp_row *whole, size_t columns,
		    double percent)
{
	return pp_counts_reach(row->counts, whole->counts, columns, percent);
}
