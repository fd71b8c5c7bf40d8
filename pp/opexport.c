/* opexport: writes a profile in another tool's format. */
#include "libpp/export/export.h"
#include "libpp/query/trace.h"
#include "libutil/cli.h"
#include "pp/front.h"
#include "pp/listen/listen.h"

#define LINKER_IS_FOR_ORDER "--linker is only for --to=symbol-order"

static char *to, *event, *by, *output;
static const struct pp_export_format *format;
static char *linker;
static struct pp_export export;

static int check(const struct options *options, struct error *err)
{
	if (by && !format->takes_keys)
		return error_set(err, EINVAL, "--to=%s has no room for the keys of --by",
				 format->name);
	if (linker && !format->takes_linker)
		return error_set(err, EINVAL, LINKER_IS_FOR_ORDER);
	if (linker && strcmp(linker, "lld") && strcmp(linker, "gold"))
		return error_set(err, EINVAL, "--linker: '%s' is neither lld nor gold", linker);
	if (event && options->input.spec.values[PP_TAG_EVENT].count)
		return error_set(err, EINVAL, "give either --event or event:, not both");
	if (format->medium == PP_EXPORT_FOLDER && (!output || !strcmp(output, "-")))
		return error_set(err, EINVAL, "--to=%s writes a folder: name it with -o",
				 format->name);
	if (format->medium == PP_EXPORT_BINARY && !output && isatty(STDOUT_FILENO))
		return error_set(err, EINVAL, "--to=%s is binary: name a file with -o",
				 format->name);
	return by ? pp_keys_parse(&export.keys, by, err) : 0;
}

static int prepare(struct options *options, struct pp_needs *needs, struct error *err)
{
	int ret = pp_export_format_find(to, &format, err);

	if (!ret)
		ret = check(options, err);
	if (ret)
		return ret;
	if (event) {
		pp_words_add(&options->input.spec.values[PP_TAG_EVENT], event);
		pp_words_add(&options->input.spec.words, event);
	}
	*needs = format->needs;
	pp_trace_add_needs(needs->traced, needs);
	needs->only_chosen_symbols = true;
	pp_keys_add_needs(&export.keys, needs);
	return 0;
}

/* Opens the output only once there is something to put in it. */
static int write_when_whole(struct error *err)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	int ret;

	export.linker = linker;
	export.out = must(open_memstream(&text, &size));
	ret = format->write(&export, err);
	must(fclose(export.out));
	if (!ret)
		ret = cli_redirect_output(output, err);
	if (!ret)
		fwrite(text, 1, size, stdout);
	return ret;
}

static int write_export(const struct options *options, const struct pp_selection *selection,
			struct error *err)
{
	int ret;

	export.selection = selection;
	if (format->may_refuse)
		return write_when_whole(err);
	ret = format->check ? format->check(&export, err) : 0;
	if (ret)
		return ret;
	if (format->medium != PP_EXPORT_FOLDER) {
		ret = cli_redirect_output(output, err);
		if (ret)
			return ret;
		if (selection->arcs.count)
			pp_note(selection->notes, "OProfile kept no whole stacks, so only the "
						  "sampled functions are exported");
	}
	export.out = stdout;
	export.folder = output;
	return format->write(&export, err);
}

static int serve(struct options *options, struct error *err)
{
	const struct listen_export asked = {
		.format = to, .output = output, .event = event, .keys = by
	};

	if (linker)
		return error_set(err, EINVAL, LINKER_IS_FOR_ORDER);
	return listen_run(options, &asked, err);
}

int main(int argc, const char **argv)
{
	AUTO_FREE char *formats = pp_export_format_names();
	const struct poptOption table[] = {
		{ .longName = "to",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &to,
		  .descrip = formats,
		  .argDescrip = "FORMAT" },
		{ .longName = "event",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &event,
		  .descrip = "export only this event",
		  .argDescrip = "NAME" },
		{ .longName = "by",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &by,
		  .descrip = "keep stacks apart by opreport's keys, such as process,thread",
		  .argDescrip = "KEYS" },
		{ .longName = "linker",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &linker,
		  .descrip = "write symbol-order for this linker: lld or gold",
		  .argDescrip = "NAME" },
		{ .longName = "output-file",
		  .shortName = 'o',
		  .argInfo = POPT_ARG_STRING,
		  .arg = &output,
		  .descrip = "write to FILE; for oprofile, a new session folder",
		  .argDescrip = "FILE" },
		{ .argInfo = POPT_ARG_INCLUDE_TABLE,
		  .arg = (void *)listen_options,
		  .descrip = "Serving the daemon's samples:" },
		POPT_TABLEEND
	};
	const struct front front = {
		.own_options = table,
		.groups = ~(OPTIONS_THRESHOLD | OPTIONS_DIFFERENCE),
		.prepare = prepare,
		.write = write_export,
		.answers_at_once = listen_is_asked,
		.answer = serve,
	};
	int status = front_main(&front, argc, argv);

	free(to);
	free(event);
	free(by);
	free(linker);
	free(output);
	return status;
}
