/* A loop as llvm-mca's model of a CPU runs it: every path in turn, with no cache misses. */
#ifndef LIBPP_CODE_MODEL_H
#define LIBPP_CODE_MODEL_H

#include "libpp/code/flow.h"

struct pp_model {
	const char *cpu; /* as LLVM names it */
	const char *why_stand_in; /* NULL if it is the profiled CPU, or the user's choice */
	bool loads_wait; /* for every earlier store, as if they might all overlap */
};

/* For one turn of a loop. */
struct pp_pace {
	double cycles;
	double least_cycles; /* if no instruction waited for another */
};

/* The CPU that is @wanted. With NULL, this machine's own if it made the profile and LLVM knows it, or
 * else a usual one of the architecture.
 */
struct pp_model pp_model_choose(const struct pp_profile *profile, const struct pp_flow *flow,
				const char *wanted);
/* For whoever shows its figures: says so if the CPU only stands in. */
void pp_model_note(const struct pp_model *model, struct pp_notes *notes);
/* llvm-mca's whole account. The caller frees *@text, also after a failure. */
int pp_model_run(const struct pp_model *model, const struct pp_flow *flow, uint32_t loop,
		 char **text, struct error *err);
/* False if there is no llvm-mca, or it cannot model the loop. */
bool pp_model_pace(const struct pp_model *model, const struct pp_flow *flow, uint32_t loop,
		   struct pp_pace *pace);

#endif
