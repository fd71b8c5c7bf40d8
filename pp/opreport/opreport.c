/* opreport: loads what the chosen report needs, and writes it. */
#include "pp/opreport/opreport.h"

#include <malloc.h>

#include "libpp/compat/describe.h"
#include "libpp/query/compare.h"
#include "libutil/cli.h"
#include "pp/front.h"

#define EXIT_REGRESSION 2
/* Left to itself malloc() raises this, and arrays that grow then leave their old copies resident. */
#define LEAST_MAPPED (256 << 10)

struct runs {
	struct pp_input baseline_input; /* owns nothing */
	struct pp_selection *now;
	struct pp_selection *baseline;
};

static bool shows_functions_too(const struct request *request)
{
	return request->is_brief && request->choice.layout == pp_report_summary &&
	       !request->report.output.no_header;
}

static int load(struct request *request, struct runs *runs, struct error *err)
{
	const struct options *options = &request->options;
	struct pp_needs needs = request->choice.needs;
	int ret;

	needs.symbols |= shows_functions_too(request);
	needs.is_compared = options->is_difference;
	if (options->is_difference)
		pp_needs_add_label(&needs, "run");
	if (request->choice.view) {
		pp_view_add_needs(request->choice.view, &request->question.keys, &needs);
		needs.only_graph = request->choice.view->only_graph;
	}
	ret = pp_selection_load(&runs->now, &options->input, &options->filter, &needs, err);
	if (ret || !options->is_difference)
		return ret;
	runs->baseline_input = options->input;
	runs->baseline_input.spec = options->baseline;
	ret = pp_selection_load(&runs->baseline, &runs->baseline_input, &options->filter, &needs,
				err);
	if (ret)
		return ret;
	return pp_compare(runs->now, runs->baseline, request->basis, err);
}

static bool is_described(const struct request *request)
{
	return !(request->given & (GIVEN_XML | GIVEN_DATA_FORMAT)) &&
	       !request->report.output.no_header;
}

static int begin_output(struct request *request, const struct pp_selection *selection,
			struct error *err)
{
	struct pp_output *output = &request->report.output;
	int ret = cli_redirect_output(request->output_file, err);

	if (ret)
		return ret;
	terminal_init(&output->terminal, stdout);
	if (output->long_filenames)
		output->terminal.width = 0;
	if (is_described(request) && request->is_brief)
		pp_describe_briefly(stdout, selection, "");
	else if (is_described(request))
		pp_describe(stdout, selection, "");
	return 0;
}

static void end_output(const struct request *request, const struct pp_selection *selection,
		       bool is_of_stacks)
{
	if (!is_described(request))
		return;
	putchar('\n');
	if (selection->compared_repeats)
		pp_describe_means(stdout, selection, &request->report.regression);
	if (selection->baseline)
		pp_describe_totals(stdout, selection->baseline, "Baseline: ");
	pp_describe_totals(stdout, selection, "");
	if (is_of_stacks)
		pp_describe_stacks(stdout, selection);
}

static int write_view(struct request *request, const struct pp_selection *selection,
		      struct error *err)
{
	struct pp_needs own = { 0 };
	struct pp_table table = { 0 };
	int ret;

	request->question.selection = selection;
	ret = pp_view_make(request->choice.view, &request->question, &table, err);
	request->report.regression = table.regression;
	if (!ret)
		ret = begin_output(request, selection, err);
	if (!ret) {
		request->format->draw(&table, selection, &request->report.output);
		pp_view_add_needs(request->choice.view, &request->question.keys, &own);
		end_output(request, selection, own.stacks);
	}
	pp_table_free(&table);
	return ret;
}

static int write_layout(struct request *request, const struct pp_selection *selection,
			struct error *err)
{
	bool is_of_stacks = request->choice.needs.stacks;
	int ret = pp_view_check_stacks(selection,
				       is_of_stacks ? PP_STACKS_OR_ARCS : PP_STACKS_UNUSED, err);

	request->report.selection = selection;
	if (!ret)
		ret = begin_output(request, selection, err);
	if (!ret)
		ret = request->choice.layout(&request->report, err);
	if (ret)
		return ret;
	if (shows_functions_too(request))
		glance_at_functions(&request->report.output.terminal, selection);
	end_output(request, selection, is_of_stacks);
	if (shows_functions_too(request))
		glance_at_next_steps(stdout, selection);
	return 0;
}

static int run(struct request *request, struct runs *runs, struct error *err)
{
	struct pp_input *input = &request->options.input;
	/* Eclipse takes any text on stderr for a failure, so XML holds its own notes. */
	bool is_xml = request->given & GIVEN_XML;
	int ret;

	if (is_xml && request->given & GIVEN_SORT)
		cli_note("--xml has its own order, so --sort is ignored");
	/* The schema has no call graph for each thread. */
	if (is_xml && request->given & GIVEN_CALLGRAPH)
		input->merge |= PP_SPLIT_TASKS;
	/* Work moves between threads and CPUs from run to run, and no column would show its sum. */
	if (request->given & GIVEN_GATE)
		input->merge |= PP_SPLIT_TASKS | PP_SPLIT_CPU;
	if (!is_xml)
		input->progress = front_show_progress;
	ret = load(request, runs, err);
	if (!ret && request->given & GIVEN_GATE)
		ret = gate_check_counts(runs->now, err);
	if (!ret && request->choice.view)
		ret = write_view(request, runs->now, err);
	else if (!ret)
		ret = write_layout(request, runs->now, err);
	if (!ret && request->given & GIVEN_GATE)
		ret = gate_check_tested(request, runs->now, err);
	if (!is_xml) {
		front_print_notes(runs->baseline);
		front_print_notes(runs->now);
	}
	return ret;
}

int main(int argc, const char **argv)
{
	struct request request = { 0 };
	struct runs runs = { 0 };
	struct error err;
	int status, ret = request_parse(&request, argc, argv, &err);

	cli_survive_size_limit();
	mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED);
	if (!ret && request.options.version)
		cli_print_version();
	else if (!ret)
		ret = run(&request, &runs, &err);
	status = cli_exit_status(ret, &err);
	if (!status && runs.now && request.given & GIVEN_GATE && gate_fails(&request, runs.now))
		status = EXIT_REGRESSION;
	pp_selection_free(runs.now);
	pp_selection_free(runs.baseline);
	request_free(&request);
	return status;
}
