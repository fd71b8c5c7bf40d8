/* opexport: writes a profile in another tool's format. */
#include "libpp/export.h"
#include "libutil/cli.h"
#include "pp/front.h"

/* What popt fills in. The strings are ours to free. */
struct request {
	char *to;
	char *event;
	char *by;
	char *output;
};

static int parse(struct pp_options *options, struct request *request, int argc, const char **argv,
		 struct error *err)
{
	const struct poptOption table[] = {
		{ "to", 0, POPT_ARG_STRING, &request->to, 0,
		  "folded, pprof, speedscope, callgrind or oprofile", "FORMAT" },
		{ "event", 0, POPT_ARG_STRING, &request->event, 0, "export only this event",
		  "NAME" },
		{ "by", 0, POPT_ARG_STRING, &request->by, 0,
		  "keep stacks apart by opreport's keys, such as process,thread", "KEYS" },
		{ "output-file", 'o', POPT_ARG_STRING, &request->output, 0,
		  "write to FILE; for oprofile, a new session folder", "FILE" },
		POPT_TABLEEND
	};

	return pp_options_parse(options, argc, argv, table,
				~(PP_OPTIONS_THRESHOLD | PP_OPTIONS_DIFFERENCE), err);
}

static int check(const struct pp_options *options, const struct request *request,
		 const struct pp_export_format *format, struct error *err)
{
	if (request->by && !format->takes_keys)
		return error_set(err, EINVAL, "--to=%s has no place for the keys of --by",
				 format->name);
	if (request->event && options->spec.values[PP_TAG_EVENT].count)
		return error_set(err, EINVAL, "give either --event or event:, not both");
	if (format->medium == PP_EXPORT_FOLDER &&
	    (!request->output || !strcmp(request->output, "-")))
		return error_set(err, EINVAL, "--to=%s writes a folder: name it with -o",
				 format->name);
	if (format->medium == PP_EXPORT_BINARY && !request->output && isatty(STDOUT_FILENO))
		return error_set(err, EINVAL, "--to=%s is binary: name a file with -o",
				 format->name);
	return 0;
}

static int run(struct pp_options *options, const struct request *request, struct pp_export *export,
	       struct error *err)
{
	const struct pp_export_format *format;
	unsigned int flags;
	int ret = pp_export_format_find(request->to, &format, err) ?:
			  check(options, request, format, err);

	if (!ret && request->by)
		ret = pp_key_list_parse(&export->keys, request->by, err);
	if (ret)
		return ret;
	if (request->event && (pp_words_add(&options->spec.values[PP_TAG_EVENT], request->event) ||
			       pp_words_add(&options->spec.words, request->event)))
		return error_nomem(err);
	options->progress = front_show_progress;
	flags = format->flags | PP_LOAD_SELECTED | pp_key_list_flags(&export->keys);
	ret = pp_profile_load(&export->profile, options, &options->spec, flags, err);
	if (!ret && format->medium != PP_EXPORT_FOLDER) {
		if (export->profile->arcs.count &&
		    pp_profile_note(export->profile, "OProfile kept no whole stacks, so only the "
						     "sampled functions are exported"))
			return error_nomem(err);
		ret = front_redirect_output(request->output, err);
	}
	export->out = stdout;
	export->folder = request->output;
	return ret ?: format->write(export, err);
}

int main(int argc, const char **argv)
{
	struct pp_export export = { 0 };
	struct request request = { 0 };
	struct pp_options options;
	struct error err;
	int ret = parse(&options, &request, argc, argv, &err);

	if (!ret && options.version)
		cli_print_version();
	else if (!ret)
		ret = run(&options, &request, &export, &err);
	front_print_notes(export.profile);
	pp_profile_free(export.profile);
	pp_options_free(&options);
	free(request.to);
	free(request.event);
	free(request.by);
	free(request.output);
	return cli_exit_status(ret, &err);
}
