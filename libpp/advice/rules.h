/* What the rules of advice.h work with. A rule is a row of pp_rules[] and a function. */
#ifndef LIBPP_ADVICE_RULES_H
#define LIBPP_ADVICE_RULES_H

#include "libpp/advice/advice.h"
#include "libpp/advice/routine.h"
#include "libpp/code/flow.h"
#include "libpp/profile/own.h"
#include "libpp/profile/stacks.h"

/* With fewer, that a function is hot may be chance. */
#define PP_LEAST_CODE_SAMPLES 10

/* What a wait means to the program. */
enum pp_delay {
	PP_DELAY_NONE, /* it is no wait, or the thread had nothing to do */
	PP_DELAY_UNKNOWN, /* it has no stack */
	PP_DELAY_LOCK,
	PP_DELAY_JAVA_LOCK, /* its object says nothing, as each thread parks on a futex of its own */
	PP_DELAY_SYNC,
	PP_DELAY_DISK,
	PP_DELAY_OTHER,
};

struct pp_adviser {
	struct pp_advice advice;
	const struct pp_selection *selection;
	const struct pp_profile *profile;
	const struct pp_advice_options *options;
	const struct pp_rule *rule; /* the one that is running */
	/* The event that stands for CPU time, or another if none does, and its column. It is NULL if
	 * there are only waits. Rules state what is at stake as a weight of this event.
	 */
	const struct pp_event *clock;
	size_t column;
	double ns_per_weight; /* 0 if unknown */
	double total; /* the weight that is 100 percent */
	struct pp_row *root; /* its rows are functions, and theirs are addresses */
	struct pp_routines routines;
	uint8_t *delays; /* the enum pp_delay of each of the selection's samples */
	uint8_t *rust_builds; /* by image: build.c's notes */
	/* For a rule about one function. */
	struct pp_row *function;
	const struct pp_flow *flow;
};

static inline double pp_adviser_weight(const struct pp_adviser *adviser,
				       const struct pp_count *counts)
{
	return counts[adviser->column].weight;
}

/* Whether it is at a line of Python or Java, for which advice on native code is of no use. */
static inline bool pp_finding_is_in_language(const struct pp_finding *finding)
{
	return finding->symbol && finding->symbol->is_from_runtime;
}

/* The clock's samples and weight. */
struct pp_count pp_adviser_clock_count(const struct pp_adviser *adviser);
/* Whether page faults stand in the clock's place. */
bool pp_adviser_counts_faults(const struct pp_adviser *adviser);
/* For struct pp_query, with the adviser as its context. */
bool pp_adviser_is_of_clock(const struct pp_selection *run, const struct pp_sample *sample,
			    void *adviser);
/* The running rule's, in percent. */
double pp_adviser_threshold(const struct pp_adviser *adviser);
/* Whether so much weight reaches the running rule's threshold. */
bool pp_adviser_matters(const struct pp_adviser *adviser, double weight);
/* Adds a finding of the running rule, if @weight matters. @finding gives the symbol, line, evidence
 * and remedy, which are literals or from pp_format(); and the seconds if they are not @weight's.
 */
void pp_adviser_add(struct pp_adviser *adviser, double weight, struct pp_finding finding);
/* A finding at the program's own line on the stack of @sample. It has no symbol if there is none. */
struct pp_finding pp_finding_at(const struct pp_sample *sample);
/* The same for the line that has most of @row, whose rows are by "own-place". *@weight becomes
 * that line's.
 */
struct pp_finding pp_finding_at_heaviest(const struct pp_row *row, double *weight);
/* Whether the function is MPI's own, which mostly spins. Faster spinning saves nothing. */
bool pp_row_is_of_mpi(const struct pp_row *function);
/* Accepts NULL. */
bool pp_frame_is_in_jvm(const struct pp_frame *frame);

/* function.c: for a rule about one function. */

/* What its remedies are in the language of the code. A rule finds nothing if its own is NULL. */
struct pp_language {
	const char *const *producers;
	const char *optimise;
	const char *choose_cpu; /* NULL for the architecture's option */
	const char *vectorise;
	const char *inline_it;
	const char *mark_branch;
};

const struct pp_language *pp_language_of(const struct pp_symbol *symbol);
/* Whether the user builds it, unlike a runtime, the kernel and the linker's stubs. */
bool pp_symbol_is_own(const struct pp_symbol *symbol);
/* What follows the last @option, such as " -O", in the compiler's record of its options; or NULL. */
const char *pp_symbol_option(const struct pp_symbol *symbol, const char *option);
double pp_function_weight(const struct pp_adviser *adviser);
/* The instructions with one of @traits in @loop or, with PP_FLOW_NONE, in the function. */
size_t pp_flow_count_with(const struct pp_flow *flow, uint32_t loop, unsigned int traits);
/* In instructions, without no-ops. */
size_t pp_flow_size(const struct pp_flow *flow);
bool pp_flow_has_call(const struct pp_flow *flow, uint32_t loop);
/* The rows of the function's samples, by "own-place". */
struct pp_row *pp_function_callers(struct pp_adviser *adviser);
/* A finding at that instruction's own line, or else at the one that most often leads to it. */
struct pp_finding pp_finding_at_instruction(struct pp_adviser *adviser, uint32_t instruction);

/* build.c */
pp_check_fn pp_check_unoptimised, pp_check_generic_cpu, pp_check_scalar_loop;
bool pp_flow_is_unoptimised(const struct pp_adviser *adviser, const struct pp_flow *flow);
/* code.c */
pp_check_fn pp_check_division, pp_check_atomic, pp_check_copies;
/* layout.c */
pp_check_fn pp_check_prologue, pp_check_branches;
/* hazards.c */
pp_check_fn pp_check_chains, pp_check_reloads;
/* calls.c and inlining.c */
pp_check_fn pp_check_indirect_call, pp_check_inlining;
/* time.c */
pp_check_fn pp_check_plt, pp_check_allocator, pp_check_page_faults;
/* ratios.c */
pp_check_fn pp_check_ratios;
/* system_calls.c */
pp_check_fn pp_check_system_calls, pp_check_small_transfers;
/* delays.c. The caller frees the result, which is for pp_adviser.delays. */
uint8_t *pp_judge_waits(struct pp_adviser *adviser);
/* waits.c */
pp_check_fn pp_check_locks, pp_check_syncs, pp_check_disk, pp_check_wait_sites;
/* The time of the waits that have @delay, as a weight of the clock. */
double pp_delay_weight(const struct pp_adviser *adviser, enum pp_delay delay);
/* parallel.c */
pp_check_fn pp_check_threads, pp_check_ranks;
/* sharing.c */
pp_check_fn pp_check_false_sharing;
/* heap.c */
pp_check_fn pp_check_leaks, pp_check_churn;
/* port/port.c */
pp_check_fn pp_check_ported;
/* flaws.c */
pp_check_fn pp_check_sample_count, pp_check_losses, pp_check_coverage, pp_check_throttling;
pp_check_fn pp_check_debug_info, pp_check_cuts, pp_check_unknown_waits, pp_check_heap_overhead;

/* Whether @symbol, which may be NULL, stands for the cost of recording the heap. */
bool pp_symbol_is_heap_overhead(const struct pp_symbol *symbol);
/* packages.c: how to get the debug information of @image, if a package installed it; or NULL. */
const char *pp_debug_package_remedy(const struct pp_profile *profile, const struct pp_image *image);

#endif
