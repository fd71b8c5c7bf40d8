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

enum name_kind {
	OBJECT,
	SOURCE,
	FUNCTION,
	NAME_KINDS
};

struct writer {
	FILE *out;
	const struct pp_selection *selection;
	struct intern sites;
	VEC(struct pp_count) counts; /* for each site, one for each column */
	struct map homes; /* a symbol's index to its source file */
	struct map homeless; /* the title of a function without one, to the first that has it */
	struct map shared_titles; /* those of them that several images have */
	struct map written_as; /* a symbol's index to the first of its identity */
	struct intern identities; /* an image, a file and a title */
	VEC(const struct pp_symbol *) firsts; /* by identity */
	struct map last_seen; /* a symbol's index to the latest sample that had it */
	struct intern names[NAME_KINDS];
};

static void add_cost(struct writer *writer, const struct pp_call *call,
		     const struct pp_symbol *callee, const struct pp_sample *sample)
{
	const struct site site = {
		.symbol = call->symbol,
		.callee = callee,
		.file = call->line.file ?: NO_FILE,
		.line = call->line.line,
	};
	size_t columns = writer->selection->columns.count;
	size_t column = pp_sample_column(writer->selection, sample);
	uint32_t index;

	if (must(intern_add(&writer->sites, &site, sizeof(site), &index)))
		for (size_t i = 0; i < columns; i++)
			must_push(&writer->counts, (struct pp_count){ 0 });
	pp_count_add(&writer->counts.items[index * columns + column], sample->count);
}

static void note_homeless(struct writer *writer, const struct pp_symbol *symbol)
{
	const char *title = pp_selection_title(writer->selection, symbol);
	const struct pp_symbol *first = map_get(&writer->homeless, (uintptr_t)title);

	if (!first)
		must(map_put(&writer->homeless, (uintptr_t)title, (void *)symbol));
	else if (first->image->name != symbol->image->name)
		must(map_put(&writer->shared_titles, (uintptr_t)title, (void *)title));
}

/* callgrind_annotate knows a function by its file and its name, and not by its image. */
static const char *title_of(const struct writer *writer, const struct pp_symbol *symbol)
{
	const char *title = pp_selection_title(writer->selection, symbol);

	if (!map_get(&writer->shared_titles, (uintptr_t)title) ||
	    strcmp(map_get(&writer->homes, symbol->index), NO_FILE))
		return title;
	return pp_format(writer->selection->profile, "%s (%s)", title, symbol->image->name);
}

static void note_home(struct writer *writer, const struct pp_call *call)
{
	const char *file = pp_symbol_line(call->symbol).file ?: call->line.file;

	must(map_put(&writer->homes, call->symbol->index, (void *)(file ?: NO_FILE)));
	if (!file)
		note_homeless(writer, call->symbol);
}

/* A function and its inlined copies are one to a reader. */
static const struct pp_symbol *written_as(struct writer *writer, const struct pp_call *call)
{
	const struct pp_symbol *symbol = call->symbol,
			       *first = map_get(&writer->written_as, symbol->index);
	const struct pp_profile *profile = writer->selection->profile;
	const char *identity[3];
	uint32_t index;

	if (first)
		return first;
	note_home(writer, call);
	identity[0] = symbol->image->name;
	identity[1] = pp_string(profile, map_get(&writer->homes, symbol->index));
	identity[2] = pp_string(profile, pp_selection_title(writer->selection, symbol));
	if (must(intern_add(&writer->identities, identity, sizeof(identity), &index)))
		must_push(&writer->firsts, symbol);
	first = writer->firsts.items[index];
	must(map_put(&writer->written_as, symbol->index, (void *)first));
	return first;
}

static void add_stack(struct writer *writer, struct pp_calls *calls, const struct pp_sample *sample)
{
	for (size_t i = calls->count; i--;) {
		struct pp_call *call = &calls->items[i];

		call->symbol = written_as(writer, call);
		if (map_get(&writer->last_seen, call->symbol->index) == sample)
			continue;
		must(map_put(&writer->last_seen, call->symbol->index, (void *)sample));
		if (i + 1 < calls->count)
			add_cost(writer, call + 1, call->symbol, sample);
	}
	add_cost(writer, calls->items, NULL, sample);
}

static void add_samples(struct writer *writer)
{
	struct pp_calls calls = { 0 };

	/* Titles are settled only once every namesake has been met. */
	pp_profile_meet_inlined(writer->selection->profile);
	vec_for_each(sample, &writer->selection->samples) {
		calls.count = 0;
		pp_stack_expand(writer->selection->profile, sample->frame, true, &calls);
		add_stack(writer, &calls, sample);
	}
	vec_free(&calls);
}

/* A name is spelled out once and numbered, so one that starts with a bracket stays a name. */
static void put_name(struct writer *writer, const char *tag, enum name_kind kind, const char *name)
{
	uint32_t id;
	bool is_new = must(intern_add(&writer->names[kind], name, strlen(name) + 1, &id));

	fprintf(writer->out, "%s=(%u)", tag, id + 1);
	if (is_new) {
		fputc(' ', writer->out);
		text_put(writer->out, name);
	}
	fputc('\n', writer->out);
}

static void put_function(struct writer *writer, const struct pp_symbol *symbol)
{
	put_name(writer, "ob", OBJECT, symbol->image->name);
	put_name(writer, "fl", SOURCE, map_get(&writer->homes, symbol->index));
	put_name(writer, "fn", FUNCTION, title_of(writer, symbol));
}

/* callgrind_annotate drops its own folder from every file's name but a callee's, and would then
 * take one function for two. So, as in Valgrind's own output, the caller's file is not repeated.
 */
static void put_callee(struct writer *writer, const struct site *site)
{
	const char *home = map_get(&writer->homes, site->callee->index);

	put_name(writer, "cob", OBJECT, site->callee->image->name);
	if (strcmp(home, site->file))
		put_name(writer, "cfi", SOURCE, home);
	put_name(writer, "cfn", FUNCTION, title_of(writer, site->callee));
}

static void put_site(struct writer *writer, uint32_t index, struct site *current)
{
	const struct site *site = intern_key(&writer->sites, index);
	size_t columns = writer->selection->columns.count;
	const struct pp_count *counts = &writer->counts.items[index * columns];
	uint64_t samples = 0;

	if (site->symbol != current->symbol) {
		fputc('\n', writer->out);
		put_function(writer, site->symbol);
		current->file = map_get(&writer->homes, site->symbol->index);
	}
	if (strcmp(site->file, current->file))
		put_name(writer, "fi", SOURCE, site->file);
	*current = *site;
	if (site->callee) {
		put_callee(writer, site);
		for (size_t i = 0; i < columns; i++)
			samples += counts[i].samples;
		fprintf(writer->out, "calls=%" PRIu64 " %u\n", samples,
			pp_symbol_line(site->callee).line);
	}
	fprintf(writer->out, "%" PRIu64, site->line);
	for (size_t i = 0; i < columns; i++)
		fprintf(writer->out, " %" PRIu64, counts[i].weight);
	fputc('\n', writer->out);
}

static void put_header(const struct writer *writer)
{
	FILE *out = writer->out;

	fputs("# callgrind format\nversion: 1\ncreator: opscope " OPSCOPE_VERSION "\ncmd: ", out);
	text_put(out, writer->selection->profile->machine.command);
	fputs("\npositions: line\nevents:", out);
	vec_for_each(column, &writer->selection->columns) {
		fputc(' ', out);
		for (const char *at = column->event->label; *at; at++)
			fputc(*at > ' ' && *at <= '~' ? *at : '_', out);
	}
	fputs("\nsummary:", out);
	vec_for_each(column, &writer->selection->columns)
		fprintf(out, " %" PRIu64, column->total.weight);
	fputc('\n', out);
}

static int compare_sites(const void *a, const void *b, void *sites)
{
	const struct site *x = intern_key(sites, *(const uint32_t *)a);
	const struct site *y = intern_key(sites, *(const uint32_t *)b);

	if (x->symbol != y->symbol)
		return COMPARE(x->symbol->index, y->symbol->index);
	if (strcmp(x->file, y->file))
		return strcmp(x->file, y->file);
	return COMPARE(x->line, y->line);
}

static void put_sites(struct writer *writer)
{
	uint32_t count = intern_count(&writer->sites);
	AUTO_FREE uint32_t *order = must_allocate(uint32_t, count);
	struct site current = { .file = NO_FILE };

	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), compare_sites, &writer->sites);
	for (uint32_t i = 0; i < count; i++)
		put_site(writer, order[i], &current);
}

int pp_export_callgrind(const struct pp_export *export, struct error *err)
{
	struct writer writer = { .out = export->out, .selection = export->selection };

	add_samples(&writer);
	put_header(&writer);
	put_sites(&writer);
	intern_free(&writer.sites);
	vec_free(&writer.counts);
	map_free(&writer.homes);
	map_free(&writer.homeless);
	map_free(&writer.shared_titles);
	map_free(&writer.written_as);
	intern_free(&writer.identities);
	vec_free(&writer.firsts);
	map_free(&writer.last_seen);
	for (size_t i = 0; i < ARRAY_SIZE(writer.names); i++)
		intern_free(&writer.names[i]);
	return 0;
}
