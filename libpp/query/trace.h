/* The entries of a trace that pass a selection's filter. */
#ifndef LIBPP_QUERY_TRACE_H
#define LIBPP_QUERY_TRACE_H

#include "libpp/query/selection.h"

#define PP_ALL_TRACED ((1U << DB_TRACE_KIND_END) - 1)

/* In order of time. */
struct pp_trace {
	const struct pp_traced **items;
	size_t count;
	size_t capacity;
};

/* For the entries of @kinds, which are PP_TRACED() bits. */
void pp_trace_add_needs(unsigned int kinds, struct pp_needs *needs);
/* -ENODATA if the profile has no trace. The caller frees the zeroed @trace. */
int pp_trace_select(struct pp_trace *trace, const struct pp_selection *selection,
		    struct error *err);

#endif
