/* The rules that read a hot function's instructions. */
#include "libpp/advice/rules.h"
#include "libutil/text.h"

#define SMALL_INSTRUCTIONS 16
#define UNOPTIMISED_FRAME_SHARE 0.25
#define COPY_SHARE 0.6

static double function_weight(const struct pp_adviser *adviser)
{
	return pp_adviser_weight(adviser, adviser->function->counts);
}

/* The user builds it, unlike the C library, the kernel and the linker's stubs. */
static bool is_own(const struct pp_flow *flow)
{
	return !flow->symbol->image->is_system && !text_ends_with(flow->symbol->mangled, "@plt");
}

static struct sym_line line_at(const struct pp_flow *flow, uint32_t instruction)
{
	struct sym_line line;

	sym_line_at(flow->symbol->image->binary, flow->instructions.items[instruction].address,
		    &line);
	return line;
}

/* The instructions with one of @traits in @loop or, with PP_FLOW_NONE, in the function. */
static size_t count_with(const struct pp_flow *flow, uint32_t loop, unsigned int traits)
{
	size_t count = 0;

	vec_for_each(instruction, &flow->instructions)
		if (instruction->traits & traits &&
		    (loop == PP_FLOW_NONE || pp_flow_in_loop(flow, instruction->block, loop)))
			count++;
	return count;
}

static bool has_call(const struct pp_flow *flow, uint32_t loop)
{
	vec_for_each(instruction, &flow->instructions)
		if (instruction->control == ARCH_CONTROL_CALL &&
		    (loop == PP_FLOW_NONE || pp_flow_in_loop(flow, instruction->block, loop)))
			return true;
	return false;
}

/* What follows the last @option, such as " -O", in the compiler's record of its options; or NULL. */
static const char *option_value(const struct pp_flow *flow, const char *option)
{
	const char *producer = sym_producer_at(flow->symbol->image->binary, flow->symbol->address);
	const char *value = NULL;

	if (!producer)
		return NULL;
	for (const char *at = strstr(producer, option); at; at = strstr(value, option))
		value = at + strlen(option);
	return value;
}

void pp_check_unoptimised(struct pp_adviser *adviser)
{
	const struct pp_flow *flow = adviser->flow;
	const char *level = option_value(flow, " -O");
	size_t in_frame = count_with(flow, PP_FLOW_NONE, ARCH_TRAIT_FRAME);

	if (!is_own(flow) || (level && *level != '0') ||
	    in_frame < UNOPTIMISED_FRAME_SHARE * flow->instructions.count ||
	    (!level && count_with(flow, PP_FLOW_NONE, ARCH_TRAIT_SAVED_REGISTER)))
		return;
	pp_adviser_add(
		adviser, function_weight(adviser),
		(struct pp_finding){
			.symbol = flow->symbol,
			.evidence = pp_format(
				adviser->profile,
				"%zu of its %zu instructions reach for a variable in the stack frame%s.",
				in_frame, flow->instructions.count,
				level ? ", and it was built with -O0" : ""),
			.remedy = "Build it with -O2. Debug information (-g) works with that." });
}

/* The hottest innermost loop that has @traits, none of @others and no call; or PP_FLOW_NONE. */
static uint32_t hottest_loop(const struct pp_adviser *adviser, unsigned int traits,
			     unsigned int others)
{
	const struct pp_flow *flow = adviser->flow;
	uint32_t best = PP_FLOW_NONE;

	for (uint32_t i = 0; is_own(flow) && i < flow->loops.count; i++) {
		double weight = pp_adviser_weight(adviser, flow->loops.items[i].counts);

		if (flow->loops.items[i].is_innermost && pp_adviser_matters(adviser, weight) &&
		    (best == PP_FLOW_NONE ||
		     weight > pp_adviser_weight(adviser, flow->loops.items[best].counts)) &&
		    count_with(flow, i, traits) && !count_with(flow, i, others) &&
		    !has_call(flow, i))
			best = i;
	}
	return best;
}

static void add_loop(struct pp_adviser *adviser, uint32_t index, const char *evidence,
		     const char *remedy)
{
	const struct pp_flow *flow = adviser->flow;
	const struct pp_loop *loop = &flow->loops.items[index];

	pp_adviser_add(
		adviser, pp_adviser_weight(adviser, loop->counts),
		(struct pp_finding){ .symbol = flow->symbol,
				     .line = line_at(flow, flow->blocks.items[loop->header].first),
				     .evidence = evidence,
				     .remedy = remedy });
}

/* The word of @words that matches @globs, as the profile's string; or NULL. */
static const char *find_word(const struct pp_profile *profile, const char *words,
			     const char *const *globs)
{
	char word[64];

	for (int length; sscanf(words, "%63s%n", word, &length) == 1; words += length)
		if (text_matches(globs, word))
			return pp_string(profile, word);
	return NULL;
}

void pp_check_generic_cpu(struct pp_adviser *adviser)
{
	uint32_t loop = hottest_loop(adviser, ARCH_TRAIT_VECTOR, ARCH_TRAIT_EXTENDED);
	const struct pp_profile *profile = adviser->profile;
	const struct arch_isa *isa = adviser->flow->isa;
	const char *extension, *chosen = option_value(adviser->flow, isa->cpu_option);
	char cpu[64];

	if (loop == PP_FLOW_NONE || count_with(adviser->flow, PP_FLOW_NONE, ARCH_TRAIT_EXTENDED) ||
	    (chosen && sscanf(chosen, "%63s", cpu) == 1 && !text_matches(isa->generic_cpus, cpu)))
		return;
	extension = find_word(profile,
			      *profile->machine.cpu_features ? profile->machine.cpu_features :
							       profile->machine.cpu_model,
			      isa->extensions);
	if (!extension)
		return;
	add_loop(
		adviser, loop,
		pp_format(
			profile,
			"The loop uses only the vector instructions that every such CPU has, and this one has %s.",
			extension),
		pp_format(profile,
			  "Build it with %snative, or for the oldest CPU that must run it.",
			  isa->cpu_option));
}

void pp_check_scalar_loop(struct pp_adviser *adviser)
{
	uint32_t loop = hottest_loop(adviser, ARCH_TRAIT_SCALAR_FLOAT, ARCH_TRAIT_VECTOR);

	if (loop == PP_FLOW_NONE)
		return;
	add_loop(
		adviser, loop,
		pp_format(
			adviser->profile,
			"%zu of the loop's %u instructions work on one floating-point number, and none on a vector.",
			count_with(adviser->flow, loop, ARCH_TRAIT_SCALAR_FLOAT),
			adviser->flow->loops.items[loop].size),
		"Build it with -O3, mark its pointers restrict, and allow a sum to be reordered with `#pragma omp simd reduction`. "
		"gcc's -fopt-info-vec-missed says what stops the compiler.");
}

void pp_check_inlining(struct pp_adviser *adviser)
{
	const struct pp_flow *flow = adviser->flow;
	size_t size = flow->instructions.count - count_with(flow, PP_FLOW_NONE, ARCH_TRAIT_NOP);

	if (!is_own(flow) || size > SMALL_INSTRUCTIONS || flow->loops.count ||
	    has_call(flow, PP_FLOW_NONE) ||
	    count_with(flow, PP_FLOW_NONE,
		       ARCH_TRAIT_DIVIDES | ARCH_TRAIT_ATOMIC | ARCH_TRAIT_SYSTEM_CALL))
		return;
	pp_adviser_add(
		adviser, function_weight(adviser),
		(struct pp_finding){
			.symbol = flow->symbol,
			.evidence = pp_format(
				adviser->profile,
				"It has %zu instructions and no loop, so calling it is much of its cost.",
				size),
			.remedy = "Define it as static inline in a header, or build with -flto." });
}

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

	if (!is_own(flow) || !pp_adviser_matters(adviser, weight))
		return;
	pp_adviser_add(
		adviser, weight,
		(struct pp_finding){
			.symbol = flow->symbol,
			.line = line_at(flow, hottest),
			.evidence = pp_format(
				adviser->profile,
				"%.0f%% of its samples are at or just after such an instruction, most at `%.*s`.",
				100 * weight / function_weight(adviser), (int)strcspn(text, " \t"),
				text),
			.remedy = remedy });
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

static bool is_in_function(const struct pp_selection *run, const struct pp_sample *sample,
			   void *ctx)
{
	const struct pp_adviser *adviser = ctx;

	return sample->context->event == adviser->clock &&
	       sample->frame->location->symbol == adviser->flow->symbol;
}

void pp_check_copies(struct pp_adviser *adviser)
{
	const struct pp_symbol *symbol = adviser->flow->symbol;
	AUTO_ROWS struct pp_row *callers = NULL;
	struct pp_finding finding;
	uint32_t ignored;

	if (!pp_adviser_matters(adviser, function_weight(adviser)) || symbol->image->is_kernel)
		return;
	/* A stripped C library has no names for the variants of memcpy(). */
	if (!text_matches(TEXT_GLOBS("memcpy*", "memmove*", "memset*", "__mem*cpy*", "__memmove*",
				     "__memset*"),
			  symbol->mangled) &&
	    !(symbol->image->is_system && text_starts_with(symbol->mangled, "0x") &&
	      weight_of_trait(adviser, ARCH_TRAIT_WIDE_MOVE, &ignored) >=
		      COPY_SHARE * function_weight(adviser)))
		return;
	callers = pp_group(&(struct pp_query){ .selection = adviser->selection,
					       .levels = { PP_KEYS("own-address") },
					       .accepts = is_in_function,
					       .ctx = adviser });
	finding = pp_finding_at_heaviest(callers, &(double){ 0 });
	finding.evidence = pp_format(adviser->profile, "The time is in %s.%s", symbol->name,
				     finding.symbol ? "" : " `operf -g` would show its caller.");
	finding.remedy =
		"Pass a pointer or swap buffers in place of the copy, and clear only what was used.";
	if (pp_finding_is_in_language(&finding))
		finding.remedy = "Work on a view of the data in place of a copy, and join many "
				 "pieces at once.";
	if (!finding.symbol)
		finding.symbol = symbol;
	pp_adviser_add(adviser, function_weight(adviser), finding);
}
