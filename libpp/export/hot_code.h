/* What the exports for compilers and linkers start from: one binary's samples of one event, by
 * function and by address.
 */
#ifndef LIBPP_EXPORT_HOT_CODE_H
#define LIBPP_EXPORT_HOT_CODE_H

#include "libpp/query/selection.h"
#include "libsym/linked.h"

/* Weights count samples of the highest rate that was recorded. One at a lower rate weighs more. */
struct pp_hit {
	uint64_t address;
	double weight;
};

/* The samples that were taken beneath one call. */
struct pp_hot_call {
	uint64_t return_address;
	const struct pp_symbol *callee;
	double weight;
	double rate; /* how often it was made: see executions.h */
};

struct pp_hot_function {
	const struct pp_symbol *symbol;
	double weight; /* of its hits; 0 if it was only seen as a caller */
	double weight_beneath; /* of its calls */
	VEC(struct pp_hit) hits; /* by address, each once */
	VEC(struct pp_hot_call) calls; /* by address and callee; only if stacks were recorded */
};

struct pp_hot_code {
	const struct pp_selection *selection;
	const struct pp_image *image;
	struct sym_image *binary;
	const struct pp_event *event;
	bool is_time; /* the event is a clock or cycles */
	double weight; /* of all the functions; above 0 */
	VEC(struct pp_hot_function) functions; /* the heaviest first */
};

/* Chooses the event and the binary, or explains why it cannot. The caller frees @code, also after
 * a failure.
 */
int pp_hot_code_gather(struct pp_hot_code *code, const struct pp_selection *selection,
		       struct error *err);
void pp_hot_code_free(struct pp_hot_code *code);

/* The binary's symbol table, which the caller frees. It fails if that names none of the functions. */
int pp_hot_code_entries(const struct pp_hot_code *code, struct sym_entries *entries,
			struct error *err);
/* The next name that @entries has for @function, after @entry or with NULL the first; or NULL.
 * Global names come first.
 */
const struct sym_entry *pp_hot_function_entry(const struct pp_hot_function *function,
					      const struct sym_entries *entries,
					      const struct sym_entry *entry);
/* Whether @name can stand in a file of lines, none of whose formats can quote. */
bool pp_name_fits_a_line(const char *name);

/* hot_choice.c: sets the event, is_time, the image and the binary. */
int pp_hot_code_choose(struct pp_hot_code *code, struct error *err);
/* Whether samples of @event count: it is the chosen one, at any rate. */
bool pp_hot_code_counts(const struct pp_hot_code *code, const struct pp_event *event);

#endif
