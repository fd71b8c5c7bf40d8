/* Profiles in other tools' formats. */
#ifndef LIBPP_EXPORT_EXPORT_H
#define LIBPP_EXPORT_EXPORT_H

#include "libpp/query/selection.h"

struct pp_export {
	const struct pp_selection *selection;
	struct pp_keys keys; /* kept apart, as labels or as frames above the stacks */
	FILE *out;
	const char *folder; /* in place of out, for a format that is a folder */
	const char *linker; /* "lld" or "gold"; NULL for the one that linked the binary */
};

typedef int pp_export_fn(const struct pp_export *export, struct error *err);

struct pp_export_format {
	const char *name;
	pp_export_fn *write;
	/* Refuses what @write would, before there is an output. May be NULL. */
	pp_export_fn *check;
	struct pp_needs needs;
	enum {
		PP_EXPORT_TEXT,
		PP_EXPORT_BINARY,
		PP_EXPORT_FOLDER
	} medium;
	bool takes_keys;
	bool takes_linker;
	bool may_refuse; /* a profile that has loaded; the output file must then stay as it was */
};

/* As "a, b, c". The caller frees it. */
char *pp_export_format_names(void);
/* The value of --to, which may be NULL. */
int pp_export_format_find(const char *name, const struct pp_export_format **format,
			  struct error *err);

/* For a format that holds one event: the first that counts work rather than waiting, at the rate
 * that has the most samples. It notes the choice if there was one.
 */
const struct pp_column *pp_export_one_event(const struct pp_selection *selection);

/* For a format that has room only for numbers of samples. Where periods differ, each count becomes
 * as many samples of the mean period, so that shares and the total both hold. Starts with @total.
 */
struct pp_evener {
	struct pp_count total;
	struct pp_count taken;
};

uint64_t pp_evener_take(struct pp_evener *evener, struct pp_count count);
/* The word of a specification that would choose @chosen, and not @other. */
const char *pp_export_choice(const struct pp_profile *profile, const struct pp_event *chosen,
			     const struct pp_event *other);

pp_export_fn pp_export_folded, pp_export_pprof, pp_export_speedscope, pp_export_callgrind;
pp_export_fn pp_export_oprofile, pp_export_trace, pp_export_check_trace;
pp_export_fn pp_export_autofdo, pp_export_bolt, pp_export_symbol_order;
/* The unit of @event's weights, as pprof and speedscope both spell it; else @otherwise. */
const char *pp_export_unit(const struct pp_event *event, const char *otherwise);

#endif
