/* The rules about kinds of instruction that take much of a hot function's samples. */
#include "libpp/advice/rules.h"
#include "libpp/profile/function.h"

#define COPY_SHARE 0.6

/* An interrupt comes once a slow instruction has finished, so the next one gets its samples. */
static double weight_of_trait(const struct pp_adviser *adviser, unsigned int trait,
			      uint32_t *hottest)
{
	const struct pp_instruction *code = adviser->flow->instructions.items;
	double sum = 0, most = 0;

	for (uint32_t i = 0; i < adviser->flow->instructions.count; i++) {
		bool follows = i && code[i - 1].traits & trait;
		double weight = code[i].traits & trait || follows ?
					pp_adviser_weight(adviser, code[i].counts) :
					0;

		sum += weight;
		if (weight > most) {
			most = weight;
			*hottest = follows ? i - 1 : i;
		}
	}
	return sum;
}

static void check_trait(struct pp_adviser *adviser, unsigned int trait, const char *remedy)
{
	const struct pp_flow *flow = adviser->flow;
	uint32_t hottest = 0;
	double weight = weight_of_trait(adviser, trait, &hottest);
	const char *text = flow->instructions.items[hottest].text;
	struct pp_finding finding;

	if (!pp_symbol_is_own(flow->symbol) || !pp_adviser_matters(adviser, weight))
		return;
	finding = pp_finding_at_instruction(adviser, hottest);
	finding.evidence = pp_format(
		adviser->profile,
		"%.0f%% of the samples of %s are at or just after such an instruction, most at `%.*s`.",
		100 * weight / pp_function_weight(adviser), flow->symbol->name,
		(int)strcspn(text, " \t"), text);
	finding.remedy = remedy;
	pp_adviser_add(adviser, weight, finding);
}

void pp_check_division(struct pp_adviser *adviser)
{
	check_trait(
		adviser, ARCH_TRAIT_DIVIDES,
		"Move it out of the loop, multiply by the reciprocal, or make the divisor a constant or a power of two.");
}

void pp_check_atomic(struct pp_adviser *adviser)
{
	check_trait(
		adviser, ARCH_TRAIT_ATOMIC,
		"Count in a variable of each thread's own and add it in seldom. Keep variables that different threads write on different cache lines.");
}

static bool is_copy(struct pp_adviser *adviser)
{
	const struct pp_symbol *symbol = adviser->flow->symbol;
	uint32_t ignored;

	if (pp_routine_of(&adviser->routines, symbol) == PP_ROUTINE_COPY)
		return true;
	/* A stripped C library has no names for the variants of memcpy(). */
	return symbol->image->is_system && !symbol->image->is_kernel &&
	       pp_function_is_named_by_address(symbol) &&
	       weight_of_trait(adviser, ARCH_TRAIT_WIDE_MOVE, &ignored) >=
		       COPY_SHARE * pp_function_weight(adviser) &&
	       !pp_flow_count_with(adviser->flow, PP_FLOW_NONE, ARCH_TRAIT_VECTOR);
}

void pp_check_copies(struct pp_adviser *adviser)
{
	AUTO_ROWS struct pp_row *callers = NULL;
	struct pp_finding finding;

	if (!pp_adviser_matters(adviser, pp_function_weight(adviser)) ||
	    pp_adviser_counts_faults(adviser) || !is_copy(adviser))
		return;
	callers = pp_function_callers(adviser);
	finding = pp_finding_at_heaviest(callers, &(double){ 0 });
	finding.evidence =
		pp_format(adviser->profile, "This much is in %s.%s", adviser->flow->symbol->name,
			  adviser->profile->has_stacks ? "" : " `operf -g` would show its caller.");
	finding.remedy =
		"Pass a pointer or swap buffers in place of the copy, and clear only what was used.";
	if (pp_finding_is_in_language(&finding))
		finding.remedy = "Work on a view of the data in place of a copy, and join many "
				 "pieces at once.";
	pp_adviser_add(adviser, pp_function_weight(adviser), finding);
}
