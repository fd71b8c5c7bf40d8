/* What the command line of opreport asks for. */
#ifndef PP_OPREPORT_OPREPORT_H
#define PP_OPREPORT_OPREPORT_H

#include "libpp/view/view.h"
#include "pp/draw/draw.h"
#include "pp/options.h"

/* What was given, of the things that choose a report or that only some reports take. */
enum given {
	GIVEN_SYMBOLS = 1 << 0,
	GIVEN_DETAILS = 1 << 1,
	GIVEN_CALLGRAPH = 1 << 2,
	GIVEN_XML = 1 << 3,
	GIVEN_DEBUG_INFO = 1 << 4,
	GIVEN_SHOW_ADDRESS = 1 << 5,
	GIVEN_ACCUMULATED = 1 << 6,
	GIVEN_GLOBAL_PERCENT = 1 << 7,
	GIVEN_SORT = 1 << 8,
	GIVEN_SORT_BY_ADDRESS = 1 << 9,
	GIVEN_SYMBOL_LISTS = 1 << 10,
	GIVEN_BY = 1 << 11,
	GIVEN_FORMAT = 1 << 12,
	GIVEN_DATA_FORMAT = 1 << 13, /* one that is not for people */
	GIVEN_BASELINE = 1 << 14,
	GIVEN_BASIS = 1 << 15,
	GIVEN_GATE = 1 << 16,
};

/* What a report is: a view's table, or else one of OProfile's layouts. */
struct choice {
	const char *title; /* for messages */
	unsigned int asked_by; /* enum given: all of these */
	unsigned int takes; /* and any of these */
	const struct pp_view *view;
	const char *view_name;
	const char *keys; /* in place of the view's own, or NULL */
	pp_layout_fn *layout;
	struct pp_needs needs; /* of the layout */
};

struct request {
	struct options options;
	unsigned int given;
	struct choice choice;
	struct pp_question question; /* for a view; both lack the selection */
	struct pp_report report; /* for a layout */
	const struct pp_format *format;
	enum pp_basis basis;
	double allowed_growth; /* percent of the baseline's total */
	char *output_file;
	char *argument;
	bool is_brief; /* it is text for a terminal, and --all was not given */
};

/* The caller frees @request, also after a failure. */
int request_parse(struct request *request, int argc, const char **argv, struct error *err);
void request_free(struct request *request);

/* glance.c. The first needs symbols. */
void glance_at_functions(struct terminal *terminal, const struct pp_selection *selection);
void glance_at_next_steps(FILE *out, const struct pp_selection *selection);

/* gate.c. Spoiled counts are an error, and so is a gate that tested nothing. The last says why it
 * fails, or may be blind.
 */
int gate_check_counts(const struct pp_selection *selection, struct error *err);
int gate_check_tested(const struct request *request, const struct pp_selection *selection,
		      struct error *err);
bool gate_fails(const struct request *request, const struct pp_selection *selection);

/* choose.c. @view is the one whose option was given, or NULL. */
int choose_report(struct choice *choice, const struct pp_view *view, unsigned int given,
		  struct error *err);

#endif
