/* The formats of opexport --to. */
#include "libpp/export/export.h"

#include <inttypes.h>
#include <math.h>

#include "libpp/profile/names.h"
#include "libpp/query/trace.h"

#define NAMED_STACKS .needs = { .stacks = true, .symbols = true }
#define OF_ONE_BINARY \
	.needs = { .stacks = true, .symbols = true, .machine_code = true }, .may_refuse = true

static const struct pp_export_format formats[] = {
	{ .name = "folded", .write = pp_export_folded, NAMED_STACKS, .takes_keys = true },
	{ .name = "pprof",
	  .write = pp_export_pprof,
	  NAMED_STACKS,
	  .medium = PP_EXPORT_BINARY,
	  .takes_keys = true },
	{ .name = "speedscope", .write = pp_export_speedscope, NAMED_STACKS, .takes_keys = true },
	{ .name = "callgrind", .write = pp_export_callgrind, NAMED_STACKS },
	{ .name = "trace",
	  .write = pp_export_trace,
	  .check = pp_export_check_trace,
	  .needs = { .traced = PP_ALL_TRACED } },
	/* Its files keep threads and CPUs apart at once, as XML does. */
	{ .name = "oprofile",
	  .write = pp_export_oprofile,
	  .needs = { .stacks = true, .columns = PP_COLUMNS_OF_XML },
	  .medium = PP_EXPORT_FOLDER },
	{ .name = "autofdo", .write = pp_export_autofdo, OF_ONE_BINARY },
	{ .name = "bolt", .write = pp_export_bolt, OF_ONE_BINARY },
	{ .name = "symbol-order",
	  .write = pp_export_symbol_order,
	  OF_ONE_BINARY,
	  .takes_linker = true },
};

char *pp_export_format_names(void)
{
	struct pp_words names = { 0 };
	char *text;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		pp_words_add(&names, formats[i].name);
	text = pp_words_join(&names, ", ");
	pp_words_free(&names);
	return text;
}

int pp_export_format_find(const char *name, const struct pp_export_format **format,
			  struct error *err)
{
	AUTO_FREE char *names = pp_export_format_names();

	for (*format = formats; name && *format < formats + ARRAY_SIZE(formats); (*format)++)
		if (!strcmp((*format)->name, name))
			return 0;
	if (name)
		error_format(err, 0, "--to: unknown format '%s'", name);
	else
		error_format(err, 0, "no format was chosen");
	error_remedy(err, "Give --to=FORMAT, one of %s.", names);
	return -EINVAL;
}

const struct pp_column *pp_export_one_event(const struct pp_selection *selection)
{
	const struct pp_column *chosen = selection->columns.items;

	vec_for_each(column, &selection->columns)
		if (column->event->name == chosen->event->name &&
		    column->total.samples > chosen->total.samples)
			chosen = column;
	vec_for_each(column, &selection->columns) {
		if (column->event->name != chosen->event->name)
			pp_note(selection->notes, "only %s is exported; --event chooses another",
				chosen->event->label);
		else if (column->event != chosen->event)
			pp_note(selection->notes, "only %s is exported; %s chooses another",
				chosen->event->label,
				pp_export_choice(selection->profile, column->event, chosen->event));
	}
	return chosen;
}

const char *pp_export_choice(const struct pp_profile *profile, const struct pp_event *chosen,
			     const struct pp_event *other)
{
	if (chosen->name != other->name)
		return pp_format(profile, "event:%s", chosen->name);
	if (chosen->count != other->count)
		return pp_format(profile, "count:%" PRIu64, chosen->count);
	return pp_format(profile, "--where event=%s", chosen->label);
}

/* What rounding takes from one count goes to the next. */
uint64_t pp_evener_take(struct pp_evener *evener, struct pp_count count)
{
	uint64_t before = evener->taken.samples;
	double part;

	evener->taken.weight += count.weight;
	part = (double)evener->taken.weight / MAX(evener->total.weight, 1);
	evener->taken.samples = llround(part * evener->total.samples);
	return evener->taken.samples - before;
}

const char *pp_export_unit(const struct pp_event *event, const char *otherwise)
{
	if (event->flags & DB_EVENT_NANOSECONDS)
		return "nanoseconds";
	return pp_event_is_heap(event) ? "bytes" : otherwise;
}
