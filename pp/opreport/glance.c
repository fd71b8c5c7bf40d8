/* What a bare opreport adds on a terminal: the top functions, and where to go next. */
#include <inttypes.h>

#include "libpp/profile/function.h"
#include "libpp/query/rows.h"
#include "pp/opreport/opreport.h"

#define MOST_FUNCTIONS 10
#define IMAGE_WIDTH 20

static bool is_of_event(const struct pp_selection *run, const struct pp_sample *sample, void *event)
{
	return sample->context->event == event;
}

void glance_at_functions(struct terminal *terminal, const struct pp_selection *selection)
{
	const struct pp_column *column = pp_selection_clock(selection) ?: selection->columns.items;
	AUTO_ROWS struct pp_row *root =
		pp_group(&(struct pp_query){ .selection = selection,
					     .levels = { PP_KEYS("image,symbol") },
					     .accepts = is_of_event,
					     .ctx = (void *)column->event });

	vec_sort(&root->rows, pp_row_compare_weight);
	terminal_end(terminal, TERMINAL_PLAIN, "");
	terminal_put(terminal, TERMINAL_HEADING, 0, "Top functions by ");
	terminal_put(terminal, TERMINAL_HEADING, 0, column->event->label);
	terminal_end(terminal, TERMINAL_HEADING,
		     pp_event_is_heap(column->event) ? ", in bytes" : "");
	for (size_t i = 0; i < MIN(root->rows.count, MOST_FUNCTIONS); i++) {
		const struct pp_row *row = root->rows.items[i];
		const struct pp_symbol *symbol = pp_row_symbol(row);
		struct pp_count count = row->sums[PP_NOW].count;
		double share = pp_share(count, root->sums[PP_NOW].count);

		terminal_format(terminal, TERMINAL_PLAIN, 0, "%11" PRIu64 " ",
				pp_count_shown(count));
		terminal_format(terminal, terminal_style_of_share(share), 0, "%6.2f%% ", share);
		terminal_put_cell(terminal, TERMINAL_PLAIN, IMAGE_WIDTH, symbol->image->short_name);
		terminal_put(terminal, TERMINAL_PLAIN, 0, " ");
		terminal_end(terminal, TERMINAL_PLAIN,
			     pp_function_title(selection->profile, symbol));
	}
}

void glance_at_next_steps(FILE *out, const struct pp_selection *selection)
{
	const char *report = "opreport -l";

	if (pp_selection_waits(selection))
		report = "opreport --waits";
	else if (selection->profile->has_stacks)
		report = "opreport --total";
	fprintf(out, "Next: `optop` to browse, `%s`, `opannotate -s` or `opadvise`.\n", report);
}
