/* opreport: loads what the chosen view needs, and writes it. */
#include "libpp/query/compare.h"
#include "libpp/compat/describe.h"
#include "libutil/cli.h"
#include "pp/front.h"
#include "pp/opreport/opreport.h"

#define EXIT_REGRESSION 2

static int check_stacks(struct pp_profile *profile, const struct view *view, struct error *err)
{
	if (profile->has_stacks || !(view->flags & PP_LOAD_STACKS) ||
	    (view->flags & PP_LOAD_ACTIVITY) == PP_LOAD_ACTIVITY || view->flags & PP_LOAD_WAITS)
		return 0;
	if (view->needs_stacks) {
		error_format(err, 0, "%s has no whole stacks", profile->sessions.items[0]);
		error_remedy(err,
			     profile->arcs.count ?
				     "OProfile kept only single calls: --callgraph shows them." :
				     "Record with `operf -g` or `opctl --callgraph=DEPTH`.");
		return -ENOTSUP;
	}
	if (!profile->arcs.count &&
	    pp_profile_note(profile, "no calls were recorded; use `operf -g` for a call graph"))
		return error_nomem(err);
	return 0;
}

static int load(struct pp_report *report, const struct view *view, struct error *err)
{
	const struct pp_options *options = report->options;
	int ret = pp_profile_load(&report->profile, options, &options->spec, view->flags, err) ?:
			  check_stacks(report->profile, view, err);

	if (ret || !options->is_difference)
		return ret;
	return pp_profile_load(&report->baseline, options, &options->baseline, view->flags, err) ?:
		       check_stacks(report->baseline, view, err)				 ?:
		       pp_compare_prepare(report, err);
}

static int write_report(const struct request *request, struct pp_report *report,
			const struct view *view, struct error *err)
{
	bool is_described = !request->xml && request_writes_text(report) && !request->no_header;
	int ret = front_redirect_output(request->output_file, err);

	if (ret)
		return ret;
	report->output = (struct pp_output){ .no_header = request->no_header,
					     .long_filenames = request->long_filenames,
					     .profile = report->profile,
					     .baseline = report->baseline };
	pp_terminal_init(&report->output.terminal, stdout);
	if (request->long_filenames)
		report->output.terminal.width = 0;
	if (is_described)
		pp_describe(stdout, report->profile, "");
	ret = view->write(report, err);
	if (ret || !is_described)
		return ret;
	putchar('\n');
	if (report->baseline)
		pp_describe_totals(stdout, report->baseline, "Baseline: ");
	pp_describe_totals(stdout, report->profile, "");
	if (view->flags & PP_LOAD_STACKS)
		pp_describe_stacks(stdout, report->profile);
	return 0;
}

static int run(struct pp_options *options, struct request *request, struct pp_report *report,
	       struct error *err)
{
	struct view view;
	int ret = request_choose_view(request, report, &view, err);

	if (ret)
		return ret;
	if (request->xml && request->sort)
		cli_note("--xml has its own order, so --sort is ignored");
	/* The schema has no call graph for each thread. */
	if (request->xml && report->callgraph)
		options->merge |= PP_SPLIT_PROCESS | PP_SPLIT_THREAD;
	if (!request->xml)
		options->progress = front_show_progress;
	ret = load(report, &view, err) ?: write_report(request, report, &view, err);
	if (!request->xml) {
		front_print_notes(report->baseline);
		front_print_notes(report->profile);
	}
	return ret;
}

int main(int argc, const char **argv)
{
	struct pp_options options;
	struct pp_report report = { .options = &options };
	struct request request = { 0 };
	struct error err;
	int status, ret = request_parse(&options, &request, &report, argc, argv, &err);
	char *strings[] = {
		request.by,	 request.format,  request.sort,		  request.tree,
		request.metrics, request.compare, request.allowed_growth, request.output_file,
		request.balance, request.openmp
	};

	if (!ret && options.version)
		cli_print_version();
	else if (!ret)
		ret = run(&options, &request, &report, &err);
	status = cli_exit_status(ret, &err);
	if (!status && report.regression) {
		cli_note("regression: %s grew by %.2f%% of the baseline's total; %g%% is allowed",
			 report.regression, report.regression_growth, report.allowed_growth);
		status = EXIT_REGRESSION;
	}
	pp_profile_free(report.profile);
	pp_profile_free(report.baseline);
	pp_options_free(&options);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		free(strings[i]);
	return status;
}
