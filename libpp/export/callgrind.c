/* Callgrind's format: each function's own cost by line, and the whole cost of each call.
 *
 * Its readers take the sum of the calls to a function for its inclusive cost. So only a function's
 * outermost occurrence on a stack counts as a call, and recursion adds nothing twice.
 */
#include <inttypes.h>

#include "libpp/export/export.h"
#include "libpp/profile/stacks.h"
#include "libutil/map.h"
#include "libutil/text.h"

#define NO_FILE "???"

/* A line of a function: its own cost, or that of its calls to one callee. */
struct site {
	const struct pp_symbol *symbol;
	const struct pp_symbol *callee;
	const char *file;
	uint64_t line;
};

struct writer {
	FILE *out;
	struct pp_profile *profile;
	struct intern sites;
	VEC(struct pp_count) counts; /* for each site, one for each column */
	struct map homes; /* a symbol's index to its source file */
	struct map last_seen; /* a symbol's index to the latest sample that had it */
	struct intern names[3]; /* of each kind below */
};

enum name_kind {
	OBJECT,
	SOURCE,
	FUNCTION
};

static int add_cost(struct writer *writer, const struct pp_call *call,
		    const struct pp_symbol *callee, const struct pp_sample *sample)
{
	const struct site site = { call->symbol, callee, call->line.file ?: NO_FILE,
				   call->line.line };
	size_t columns = writer->profile->columns.count;
	uint32_t index;
	int ret = intern_add(&writer->sites, &site, sizeof(site), &index);

	for (size_t i = 0; ret > 0 && i < columns; i++)
		if (vec_push(&writer->counts, (struct pp_count){ 0 }))
			return -ENOMEM;
	if (ret < 0)
		return ret;
	pp_count_add(&writer->counts.items[index * columns + sample->context->column],
		     sample->count);
	return 0;
}

static int add_stack(struct writer *writer, const struct pp_calls *calls,
		     const struct pp_sample *sample)
{
	for (size_t i = calls->count; i--;) {
		const struct pp_call *call = &calls->items[i];
		uint32_t index = call->symbol->index;

		if (map_get(&writer->last_seen, index) == sample)
			continue;
		if (!map_get(&writer->homes, index) &&
		    map_put(&writer->homes, index,
			    (void *)(pp_symbol_line(call->symbol).file ?:
					     call->line.file	       ?:
									 NO_FILE)))
			return -ENOMEM;
		if (map_put(&writer->last_seen, index, (void *)sample) ||
		    (i + 1 < calls->count && add_cost(writer, call + 1, call->symbol, sample)))
			return -ENOMEM;
	}
	return add_cost(writer, calls->items, NULL, sample);
}

static int add_samples(struct writer *writer)
{
	struct pp_calls calls = { 0 };
	int ret = 0;

	for (size_t i = 0; !ret && i < writer->profile->samples.count; i++) {
		const struct pp_sample *sample = &writer->profile->samples.items[i];

		calls.count = 0;
		ret = pp_stack_expand(writer->profile, sample->frame, true, &calls) ?:
			      add_stack(writer, &calls, sample);
	}
	vec_free(&calls);
	return ret;
}

/* A name is spelled out once and numbered, so one that starts with a bracket stays a name. */
static int put_name(struct writer *writer, const char *tag, enum name_kind kind, const char *name)
{
	uint32_t id;
	int added = intern_add(&writer->names[kind], name, strlen(name) + 1, &id);

	if (added < 0)
		return added;
	fprintf(writer->out, "%s=(%u)%s", tag, id + 1, added ? " " : "");
	text_put(writer->out, added ? name : "");
	fputc('\n', writer->out);
	return 0;
}

static int put_function(struct writer *writer, const struct pp_symbol *symbol, bool is_callee)
{
	return put_name(writer, is_callee ? "cob" : "ob", OBJECT, symbol->image->name) ?:
		       put_name(writer, is_callee ? "cfi" : "fl", SOURCE, map_get(&writer->homes, symbol->index)) ?:
		       put_name(writer, is_callee ? "cfn" : "fn", FUNCTION, symbol->name);
}

static int put_site(struct writer *writer, uint32_t index, struct site *current)
{
	const struct site *site = intern_key(&writer->sites, index);
	size_t columns = writer->profile->columns.count;
	const struct pp_count *counts = &writer->counts.items[index * columns];
	uint64_t samples = 0;

	if (site->symbol != current->symbol) {
		fputc('\n', writer->out);
		if (put_function(writer, site->symbol, false))
			return -ENOMEM;
		current->file = map_get(&writer->homes, site->symbol->index);
	}
	if (strcmp(site->file, current->file) && put_name(writer, "fi", SOURCE, site->file))
		return -ENOMEM;
	*current = *site;
	if (site->callee) {
		if (put_function(writer, site->callee, true))
			return -ENOMEM;
		for (size_t i = 0; i < columns; i++)
			samples += counts[i].samples;
		fprintf(writer->out, "calls=%" PRIu64 " %u\n", samples,
			pp_symbol_line(site->callee).line);
	}
	fprintf(writer->out, "%" PRIu64, site->line);
	for (size_t i = 0; i < columns; i++)
		fprintf(writer->out, " %" PRIu64, counts[i].weight);
	fputc('\n', writer->out);
	return 0;
}

static void put_header(const struct writer *writer)
{
	FILE *out = writer->out;

	fputs("# callgrind format\nversion: 1\ncreator: opscope " OPSCOPE_VERSION "\ncmd: ", out);
	text_put(out, writer->profile->machine.command);
	fputs("\npositions: line\nevents:", out);
	vec_for_each(column, &writer->profile->columns) {
		fputc(' ', out);
		for (const char *at = column->event->label; *at; at++)
			fputc(*at > ' ' && *at <= '~' ? *at : '_', out);
	}
	fputs("\nsummary:", out);
	vec_for_each(column, &writer->profile->columns)
		fprintf(out, " %" PRIu64, column->total.weight);
	fputc('\n', out);
}

static int compare_sites(const void *a, const void *b, void *sites)
{
	const struct site *x = intern_key(sites, *(const uint32_t *)a);
	const struct site *y = intern_key(sites, *(const uint32_t *)b);

	return COMPARE(x->symbol->index, y->symbol->index) ?:
		       strcmp(x->file, y->file)		   ?:
							     COMPARE(x->line, y->line);
}

static int put_sites(struct writer *writer)
{
	uint32_t count = intern_count(&writer->sites);
	AUTO_FREE uint32_t *order = calloc(count + 1, sizeof(*order));
	struct site current = { .file = NO_FILE };
	int ret = 0;

	if (!order)
		return -ENOMEM;
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), compare_sites, &writer->sites);
	put_header(writer);
	for (uint32_t i = 0; !ret && i < count; i++)
		ret = put_site(writer, order[i], &current);
	return ret;
}

int pp_export_callgrind(const struct pp_export *export, struct error *err)
{
	struct writer writer = { .out = export->out, .profile = export->profile };
	int ret = add_samples(&writer) ?: put_sites(&writer);

	intern_free(&writer.sites);
	vec_free(&writer.counts);
	map_free(&writer.homes);
	map_free(&writer.last_seen);
	for (size_t i = 0; i < ARRAY_SIZE(writer.names); i++)
		intern_free(&writer.names[i]);
	return ret ? error_nomem(err) : 0;
}
