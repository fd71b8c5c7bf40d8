/* Arithmetic on named values. events/metric.h describes the syntax. */
#ifndef EVENTS_FORMULA_H
#define EVENTS_FORMULA_H

#include "libutil/error.h"

typedef int (*formula_name_fn)(const char *name, void *ctx, double *value, struct error *err);

/* Calls @look_up for every name, from left to right. Division by zero gives NAN. */
int formula_evaluate(const char *text, formula_name_fn look_up, void *ctx, double *value,
		     struct error *err);

#endif
