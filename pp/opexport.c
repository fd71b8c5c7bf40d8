/* opexport: writes a profile in another tool's format. */
#include "libpp/export/export.h"
#include "pp/front.h"

static char *to, *event, *by, *output;

static const struct poptOption table[] = {
	{ "to", 0, POPT_ARG_STRING, &to, 0, "folded, pprof, speedscope, callgrind or oprofile",
	  "FORMAT" },
	{ "event", 0, POPT_ARG_STRING, &event, 0, "export only this event", "NAME" },
	{ "by", 0, POPT_ARG_STRING, &by, 0,
	  "keep stacks apart by opreport's keys, such as process,thread", "KEYS" },
	{ "output-file", 'o', POPT_ARG_STRING, &output, 0,
	  "write to FILE; for oprofile, a new session folder", "FILE" },
	POPT_TABLEEND
};

static int check(const struct pp_options *options, const struct pp_export_format *format,
		 struct error *err)
{
	if (by && !format->takes_keys)
		return error_set(err, EINVAL, "--to=%s has no place for the keys of --by",
				 format->name);
	if (event && options->spec.values[PP_TAG_EVENT].count)
		return error_set(err, EINVAL, "give either --event or event:, not both");
	if (format->medium == PP_EXPORT_FOLDER && (!output || !strcmp(output, "-")))
		return error_set(err, EINVAL, "--to=%s writes a folder: name it with -o",
				 format->name);
	if (format->medium == PP_EXPORT_BINARY && !output && isatty(STDOUT_FILENO))
		return error_set(err, EINVAL, "--to=%s is binary: name a file with -o",
				 format->name);
	return 0;
}

static int write_export(struct pp_options *options, struct pp_export *export, struct error *err)
{
	const struct pp_export_format *format;
	unsigned int flags;
	int ret = pp_export_format_find(to, &format, err) ?: check(options, format, err);

	if (!ret && by)
		ret = pp_key_list_parse(&export->keys, by, err);
	if (ret)
		return ret;
	if (event && (pp_words_add(&options->spec.values[PP_TAG_EVENT], event) ||
		      pp_words_add(&options->spec.words, event)))
		return error_nomem(err);
	flags = format->flags | PP_LOAD_SELECTED | pp_key_list_flags(&export->keys);
	ret = pp_profile_load(&export->profile, options, &options->spec, flags, err);
	if (!ret && format->medium != PP_EXPORT_FOLDER) {
		if (export->profile->arcs.count &&
		    pp_profile_note(export->profile, "OProfile kept no whole stacks, so only the "
						     "sampled functions are exported"))
			return error_nomem(err);
		ret = front_redirect_output(output, err);
	}
	export->out = stdout;
	export->folder = output;
	return ret ?: format->write(export, err);
}

static int run(struct pp_options *options, struct error *err)
{
	struct pp_export export = { 0 };
	int ret = write_export(options, &export, err);

	front_print_notes(export.profile);
	pp_profile_free(export.profile);
	return ret;
}

int main(int argc, const char **argv)
{
	int status =
		front_main(argc, argv, table, ~(PP_OPTIONS_THRESHOLD | PP_OPTIONS_DIFFERENCE), run);

	free(to);
	free(event);
	free(by);
	free(output);
	return status;
}
