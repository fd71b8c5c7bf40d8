/* The pieces of OProfile's text layout that every post-processor prints. */
#ifndef LIBPP_COMPAT_DESCRIBE_H
#define LIBPP_COMPAT_DESCRIBE_H

#include <stdio.h>

#include "libpp/query/selection.h"

#define PP_PERCENT_SIZE 32
#define PP_ID_SIZE 12

/* How the columns differ. */
enum pp_axis {
	PP_AXIS_EVENT,
	PP_AXIS_CPU,
	PP_AXIS_THREAD,
	PP_AXIS_PROCESS
};

enum pp_axis pp_selection_axis(const struct pp_selection *selection);
/* The column's CPU, thread or process number, in @text; or "all". */
const char *pp_column_id(char text[PP_ID_SIZE], const struct pp_column *column, enum pp_axis axis);

/* A share in 7 characters: " 6.1279", "100.000", "8.8e-04" or "      0". Returns @text. */
const char *pp_percent(char text[PP_PERCENT_SIZE], double percent);

/* The lines that open a report: the CPU, each event, and each column if they are split. Every
 * line starts with @prefix.
 */
void pp_describe(FILE *out, const struct pp_selection *selection, const char *prefix);
/* For a terminal: in place of the CPU and the events, one line on the recording. */
void pp_describe_briefly(FILE *out, const struct pp_selection *selection, const char *prefix);

/* The lines that close one: each event's samples times its period, and the losses by cause. */
void pp_describe_totals(FILE *out, const struct pp_selection *selection, const char *prefix);
/* For a comparison of means: of how many runs, and the smallest growth that it could see. */
void pp_describe_means(FILE *out, const struct pp_selection *selection,
		       const struct pp_regression *regression);
/* With stacks: the share of whole stacks, if any were recorded. */
void pp_describe_stacks(FILE *out, const struct pp_selection *selection);

#endif
