/* Metrics over the columns of a selection. */
#ifndef LIBPP_VIEW_METRICS_H
#define LIBPP_VIEW_METRICS_H

#include "events/metric.h"
#include "libpp/query/rows.h"

/* As metric_list_parse(), for the events that have columns. */
int pp_metrics_parse(struct metric_list *metrics, const struct pp_selection *selection,
		     const char *names, struct error *err);
/* NAN if it divides by zero. */
double pp_metric_value(const struct metric *metric, const struct pp_selection *selection,
		       const struct pp_row *row, enum pp_run run);

#endif
