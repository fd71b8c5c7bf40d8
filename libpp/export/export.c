/* The formats of opexport --to. */
#include "libpp/export/export.h"

#define STACKS (PP_LOAD_STACKS | PP_LOAD_SYMBOLS | PP_LOAD_EVENT_COLUMNS)

int pp_export_format_find(const char *name, const struct pp_export_format **format,
			  struct error *err)
{
	static const struct pp_export_format formats[] = {
		{ "folded", pp_export_folded, STACKS, PP_EXPORT_TEXT, true },
		{ "pprof", pp_export_pprof, STACKS, PP_EXPORT_BINARY, true },
		{ "speedscope", pp_export_speedscope, STACKS, PP_EXPORT_TEXT, true },
		{ "callgrind", pp_export_callgrind, STACKS, PP_EXPORT_TEXT, false },
		/* Its files keep threads and CPUs apart at once, as XML does. */
		{ "oprofile", pp_export_oprofile, PP_LOAD_STACKS | PP_LOAD_XML_COLUMNS,
		  PP_EXPORT_FOLDER, false },
	};

	for (*format = formats; name && *format < formats + ARRAY_SIZE(formats); (*format)++)
		if (!strcmp((*format)->name, name))
			return 0;
	if (name)
		error_format(err, 0, "--to: unknown format '%s'", name);
	else
		error_format(err, 0, "no format was chosen");
	error_remedy(err, "Give --to=folded, pprof, speedscope, callgrind or oprofile.");
	return -EINVAL;
}

const struct pp_column *pp_export_one_event(struct pp_profile *profile)
{
	const struct pp_column *chosen = profile->columns.items;
	bool has_others = false;

	vec_for_each(column, &profile->columns)
		has_others |= column->event != chosen->event;
	if (has_others && pp_profile_note(profile, "only %s is exported; --event chooses another",
					  chosen->event->label))
		return NULL;
	return chosen;
}
