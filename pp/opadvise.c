/* opadvise: what a profile suggests doing, with the most time at stake first. */
#include "libpp/advice/advice.h"
#include "pp/front.h"

static char *format, *output_file;
static int list_rules;

static const struct poptOption table[] = {
	{ "format", 0, POPT_ARG_STRING, &format, 0, "text or json", "FORMAT" },
	{ "output-file", 'o', POPT_ARG_STRING, &output_file, 0, "write to FILE", "FILE" },
	{ "list-rules", 0, POPT_ARG_NONE, &list_rules, 0, "list the rules and their thresholds",
	  NULL },
	POPT_TABLEEND
};

static int write_json(const struct pp_advice *advice, struct error *err)
{
	struct pp_json json;

	pp_json_begin(&json, "advice", advice->profile);
	pp_json_add_real(&json, json.root, "seconds", advice->seconds);
	pp_advice_add_json(advice, &json, json.root);
	return pp_json_finish(&json, stdout, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED) ?
		       error_nomem(err) :
		       0;
}

static int run(struct pp_options *options, struct error *err)
{
	bool as_json = format && !strcmp(format, "json");
	struct pp_profile *profile = NULL;
	struct pp_advice advice = { 0 };
	int ret;

	for (const struct pp_rule *rule = pp_rules; list_rules && rule->name; rule++)
		printf("%-18s %3g%%  %s\n", rule->name, rule->threshold, rule->title);
	if (list_rules)
		return 0;
	if (format && !as_json && strcmp(format, "text"))
		return error_set(err, EINVAL, "--format takes text or json, not '%s'", format);
	ret = pp_profile_load(&profile, options, &options->spec, PP_ADVICE_LOAD, err) ?:
		      pp_advise(&advice, profile, err);
	ret = ret ?: front_redirect_output(output_file, err);
	if (!ret && as_json)
		ret = write_json(&advice, err);
	else if (!ret)
		pp_advice_write_text(&advice, stdout);
	front_print_notes(profile);
	pp_advice_free(&advice);
	pp_profile_free(profile);
	return ret;
}

int main(int argc, const char **argv)
{
	int status = front_main(argc, argv, table, PP_OPTIONS_SYMBOLS | PP_OPTIONS_THRESHOLD, run);

	free(format);
	free(output_file);
	return status;
}
