/* The verdict of --fail-on-regression. */
#include "pp/opreport/opreport.h"

#include "libutil/cli.h"
#include "libutil/text.h"

int gate_check_counts(const struct pp_selection *selection, struct error *err)
{
	bool are_spoiled = selection->notes->are_counts_spoiled ||
			   selection->baseline->notes->are_counts_spoiled;

	if (!are_spoiled || selection->profile->input->salvage)
		return 0;
	error_format(err, 0,
		     "--fail-on-regression cannot trust these counts, for the reason above");
	error_remedy(err, "Mend that, or add --salvage to judge them as they are.");
	return -ENODATA;
}

int gate_check_tested(const struct request *request, const struct pp_selection *selection,
		      struct error *err)
{
	bool is_all_freed = !selection->samples.count && !selection->baseline->samples.count;

	if (request->report.regression.has_rows || is_all_freed)
		return 0;
	error_format(err, 0, "--fail-on-regression has no row of either profile to test");
	error_remedy(err, "Check the names that -i and -e give against `opreport -l`.");
	return -ENODATA;
}

bool gate_fails(const struct request *request, const struct pp_selection *selection)
{
	const struct pp_regression *worst = &request->report.regression;

	if (worst->growth <= request->allowed_growth) {
		if (worst->dullest > request->allowed_growth)
			cli_note(
				"with this noise, growth of less than %.2f%% of the baseline's total "
				"could go unseen; record more runs%s",
				worst->dullest,
				selection->took_turns ? "" : ", the two sides in turn");
		return false;
	}
	cli_note("regression: %s grew by %.2f%% of the %s total; %g%% is allowed", worst->name,
		 worst->growth, selection->baseline->samples.count ? "baseline's" : "new",
		 request->allowed_growth);
	if (worst->row && worst->row_growth < worst->growth)
		cli_note("of the rows, %s grew most: by %.2f%%", worst->row, worst->row_growth);
	if (worst->row && text_matches(TEXT_GLOBS("*lambda[#$(]*", "*.func[0-9]*"), worst->row))
		cli_note(
			"a lambda goes by its number, which a new one may have shifted; if a sibling "
			"shrank as much, that is the cause");
	if (!selection->compared_repeats)
		cli_note("one run a side cannot show how runs differ; record several with "
			 "`operf --repeat=5 --save=NAME`");
	return true;
}
