/* opadvise: what a profile suggests doing, with the most time at stake first. */
#include "libpp/advice/port/port.h"
#include "libutil/cli.h"
#include "pp/draw/advice.h"
#include "pp/front.h"

static char *format, *output_file, *port_to;
static int lists_rules;
static struct pp_source_options sources;
static struct pp_port *port; /* with --port-to */

static const struct poptOption table[] = {
	{ .longName = "format",
	  .argInfo = POPT_ARG_STRING,
	  .arg = &format,
	  .descrip = "text or json",
	  .argDescrip = "FORMAT" },
	{ .longName = "output-file",
	  .shortName = 'o',
	  .argInfo = POPT_ARG_STRING,
	  .arg = &output_file,
	  .descrip = "write to FILE",
	  .argDescrip = "FILE" },
	{ .longName = "list-rules",
	  .arg = &lists_rules,
	  .descrip = "list the rules and their thresholds" },
	{ .longName = "port-to",
	  .argInfo = POPT_ARG_STRING,
	  .arg = &port_to,
	  .descrip = "list the code that has no branch for x86_64, arm64 or ppc64le",
	  .argDescrip = "ARCH" },
	{ .longName = "search-dirs",
	  .shortName = 'd',
	  .argInfo = POPT_ARG_ARGV,
	  .arg = &sources.search_dirs,
	  .descrip = "where the sources are now; --port-to scans all of them",
	  .argDescrip = "DIRS" },
	{ .longName = "base-dirs",
	  .shortName = 'b',
	  .argInfo = POPT_ARG_ARGV,
	  .arg = &sources.base_dirs,
	  .descrip = "where they were when compiled",
	  .argDescrip = "DIRS" },
	POPT_TABLEEND
};

static void list_table(const struct pp_rule *rule)
{
	for (; rule->name; rule++)
		printf("%-18s %3g%%  %s\n", rule->name, rule->threshold, rule->title);
}

static bool is_list_asked(void)
{
	return lists_rules;
}

static int list_rules(struct options *options, struct error *err)
{
	int ret = cli_redirect_output(output_file, err);

	if (ret)
		return ret;
	list_table(pp_rules);
	list_table(pp_port_rules);
	return 0;
}

static int prepare(struct options *options, struct pp_needs *needs, struct error *err)
{
	int ret = pp_source_options_check(&sources, err);

	if (ret)
		return ret;
	if (format && strcmp(format, "json") && strcmp(format, "text"))
		return error_set(err, EINVAL, "--format takes text or json, not '%s'", format);
	pp_advice_add_needs(needs);
	return port_to ? pp_port_create(&port, port_to, &sources, err) : 0;
}

static void write_json(const struct pp_advice *advice, const struct pp_selection *selection)
{
	json_object *root = pp_json_new_report("advice", selection);

	json_add_real(root, "seconds", advice->seconds);
	pp_advice_add_json(advice, root);
	json_write(root, stdout, true);
}

/* With --port-to, @selection may be NULL. */
static int write_advice(const struct options *options, const struct pp_selection *selection,
			struct error *err)
{
	const struct pp_advice_options asked = {
		.threshold = options->has_threshold ? &options->threshold : NULL,
		.sources = sources,
	};
	struct pp_advice advice;
	int ret = cli_redirect_output(output_file, err);

	if (ret)
		return ret;
	advice = port ? pp_port_advise(port, selection, asked) : pp_advise(selection, &asked);
	if (format && !strcmp(format, "json"))
		write_json(&advice, selection);
	else if (port && !advice.findings.count)
		printf("Nothing was found that lacks a branch for %s.\n", port_to);
	else
		pp_advice_write_text(&advice, stdout);
	pp_advice_free(&advice);
	return 0;
}

static int write_scan(const struct options *options, struct error *err)
{
	int ret;

	if (!port || !sources.search_dirs) {
		if (port || sources.search_dirs)
			error_remedy(err,
				     "Record one with `operf COMMAND`, or scan sources without "
				     "one by giving both --port-to and --search-dirs.");
		return -ENODATA;
	}
	cli_note("%s; so the findings are not ranked by time", err->text);
	ret = write_advice(options, NULL, err);
	fflush(stdout);
	for (size_t i = 0; i < pp_notes_count(pp_port_notes(port)); i++)
		cli_note("%s", pp_notes_at(pp_port_notes(port), i));
	return ret;
}

int main(int argc, const char **argv)
{
	const struct front front = {
		.own_options = table,
		.groups = OPTIONS_SYMBOLS | OPTIONS_THRESHOLD,
		.answers_at_once = is_list_asked,
		.answer = list_rules,
		.prepare = prepare,
		.write = write_advice,
		.write_without_profile = write_scan,
	};
	int status = front_main(&front, argc, argv);

	pp_port_free(port);
	pp_source_options_free(&sources);
	free(port_to);
	free(format);
	free(output_file);
	return status;
}
