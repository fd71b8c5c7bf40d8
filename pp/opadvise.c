/* opadvise: what a profile suggests doing, with the most time at stake first. */
#include "pp/draw/advice.h"
#include "pp/front.h"

static char *format, *output_file;
static int lists_rules;

static const struct poptOption table[] = {
	{ "format", 0, POPT_ARG_STRING, &format, 0, "text or json", "FORMAT" },
	{ "output-file", 'o', POPT_ARG_STRING, &output_file, 0, "write to FILE", "FILE" },
	{ "list-rules", 0, POPT_ARG_NONE, &lists_rules, 0, "list the rules and their thresholds",
	  NULL },
	POPT_TABLEEND
};

static bool list_rules(void)
{
	for (const struct pp_rule *rule = pp_rules; lists_rules && rule->name; rule++)
		printf("%-18s %3g%%  %s\n", rule->name, rule->threshold, rule->title);
	return lists_rules;
}

static int prepare(struct options *options, struct pp_needs *needs, struct error *err)
{
	if (format && strcmp(format, "json") && strcmp(format, "text"))
		return error_set(err, EINVAL, "--format takes text or json, not '%s'", format);
	pp_advice_add_needs(needs);
	return 0;
}

static void write_json(const struct pp_advice *advice, const struct pp_selection *selection)
{
	json_object *root = pp_json_new_report("advice", selection);

	json_add_real(root, "seconds", advice->seconds);
	pp_advice_add_json(advice, root);
	json_write(root, stdout, true);
}

static int write_advice(const struct options *options, const struct pp_selection *selection,
			struct error *err)
{
	const struct pp_advice_options asked = {
		.threshold = options->has_threshold ? &options->threshold : NULL,
	};
	struct pp_advice advice;
	int ret = front_redirect_output(output_file, err);

	if (ret)
		return ret;
	advice = pp_advise(selection, &asked);
	if (format && !strcmp(format, "json"))
		write_json(&advice, selection);
	else
		pp_advice_write_text(&advice, stdout);
	pp_advice_free(&advice);
	return 0;
}

int main(int argc, const char **argv)
{
	const struct front front = {
		.own_options = table,
		.groups = OPTIONS_SYMBOLS | OPTIONS_THRESHOLD,
		.answers_at_once = list_rules,
		.prepare = prepare,
		.write = write_advice,
	};
	int status = front_main(&front, argc, argv);

	free(format);
	free(output_file);
	return status;
}
