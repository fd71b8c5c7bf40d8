/* The rules about how hot code was built. */
#include "libpp/advice/rules.h"
#include "libutil/text.h"

#define UNOPTIMISED_FRAME_SHARE 0.25
/* With less of the samples, a function whose options are unknown is not disassembled. */
#define LEAST_READ_PERCENT 0.1

enum level {
	LEVEL_UNKNOWN,
	LEVEL_NONE,
	LEVEL_OPTIMISED,
};

enum rust_build {
	RUST_NOT_ASKED,
	RUST_DEBUG,
	RUST_OTHER,
};

/* rustc records no level, and keeps no frame pointer at any. But only a debug build has a function
 * for the step of `for i in a..b`.
 */
static bool has_range_step(const struct pp_image *image)
{
	size_t count = image->binary ? sym_function_count(image->binary) : 0;

	for (size_t i = 0; i < count; i++)
		if (strstr(sym_function_by_index(image->binary, i)->name, "17forward_unchecked"))
			return true;
	return false;
}

static enum level rust_level(const struct pp_adviser *adviser, const struct pp_image *image)
{
	uint8_t *build = &adviser->rust_builds[image->index];

	if (*build == RUST_NOT_ASKED)
		*build = has_range_step(image) ? RUST_DEBUG : RUST_OTHER;
	return *build == RUST_DEBUG ? LEVEL_NONE : LEVEL_UNKNOWN;
}

static bool is_rust(const struct pp_symbol *symbol)
{
	return pp_symbol_option(symbol, "rustc version");
}

static enum level recorded_level(const struct pp_adviser *adviser, const struct pp_symbol *symbol)
{
	const char *level = pp_symbol_option(symbol, " -O");

	if (level)
		return *level == '0' ? LEVEL_NONE : LEVEL_OPTIMISED;
	if (is_rust(symbol))
		return rust_level(adviser, symbol->image);
	if (pp_symbol_option(symbol, "Go cmd/compile"))
		return pp_symbol_option(symbol, " -N") ? LEVEL_NONE : LEVEL_OPTIMISED;
	/* gcc records every option, so none means its default. After -flto they are the linker's. */
	if (pp_symbol_option(symbol, "GNU ") && pp_symbol_option(symbol, " -g") &&
	    !pp_symbol_option(symbol, "GNU GIMPLE"))
		return LEVEL_NONE;
	return LEVEL_UNKNOWN;
}

bool pp_flow_is_unoptimised(const struct pp_adviser *adviser, const struct pp_flow *flow)
{
	enum level level = recorded_level(adviser, flow->symbol);

	if (level != LEVEL_UNKNOWN)
		return level == LEVEL_NONE;
	return pp_language_of(flow->symbol)->optimise &&
	       pp_flow_count_with(flow, PP_FLOW_NONE, ARCH_TRAIT_FRAME) >=
		       UNOPTIMISED_FRAME_SHARE * flow->instructions.count &&
	       pp_flow_count_with(flow, PP_FLOW_NONE, ARCH_TRAIT_SETS_FRAME) &&
	       !pp_flow_count_with(flow, PP_FLOW_NONE, ARCH_TRAIT_SAVED_REGISTER);
}

/* The unoptimised functions of one image. */
struct slow_code {
	const struct pp_symbol *hottest;
	double most;
	double weight;
	size_t count;
	double others; /* the weight of the rest of the image */
};

static bool is_unoptimised(const struct pp_adviser *adviser, const struct pp_symbol *symbol,
			   double weight)
{
	enum level level = recorded_level(adviser, symbol);
	struct error ignored;
	struct pp_flow flow;
	bool answer;

	if (level != LEVEL_UNKNOWN || 100 * weight < LEAST_READ_PERCENT * adviser->total)
		return level == LEVEL_NONE;
	answer = !pp_flow_build_uncounted(&flow, adviser->selection, symbol, &ignored) &&
		 pp_flow_is_unoptimised(adviser, &flow);
	pp_flow_free(&flow);
	return answer;
}

static const char *evidence_of_level(const struct pp_adviser *adviser,
				     const struct pp_symbol *symbol)
{
	if (recorded_level(adviser, symbol) != LEVEL_NONE)
		return "It keeps all of its variables in the stack frame, as -O0 does.";
	if (is_rust(symbol))
		return "Its binary has a function for each step of a range, as a debug build does.";
	return "Its debug information says that it was built with -O0.";
}

static void add_slow_code(struct pp_adviser *adviser, const struct slow_code *code)
{
	struct pp_finding finding = { .symbol = code->hottest,
				      .remedy = pp_language_of(code->hottest)->optimise };

	/* Among optimised code, one function may look so by chance. */
	if (!pp_symbol_line(code->hottest).file && code->weight < code->others)
		return;
	finding.evidence = evidence_of_level(adviser, code->hottest);
	if (code->count > 1)
		finding.evidence = pp_format(
			adviser->profile, "%s In all, %zu sampled functions of %s are so.",
			finding.evidence, code->count, code->hottest->image->short_name);
	pp_adviser_add(adviser, code->weight, finding);
}

void pp_check_unoptimised(struct pp_adviser *adviser)
{
	size_t count = adviser->profile->images.count;
	AUTO_FREE struct slow_code *images = must_allocate(struct slow_code, count);

	if (!adviser->clock || pp_adviser_counts_faults(adviser))
		return;
	vec_for_each(function, &adviser->root->rows) {
		const struct pp_symbol *symbol = pp_row_symbol(*function);
		double weight = pp_adviser_weight(adviser, (*function)->counts);
		struct slow_code *code = &images[symbol->image->index];

		if (!weight || !pp_symbol_is_own(symbol))
			continue;
		if (!is_unoptimised(adviser, symbol, weight)) {
			code->others += weight;
			continue;
		}
		code->weight += weight;
		code->count++;
		/* A template of the system's is no place to point at. */
		if (pp_location_is_system(pp_row_location(*function)))
			weight = 0;
		if (!code->hottest || weight > code->most) {
			code->hottest = symbol;
			code->most = weight;
		}
	}
	for (size_t i = 0; i < count; i++)
		if (images[i].count && pp_language_of(images[i].hottest)->optimise)
			add_slow_code(adviser, &images[i]);
}

/* Whether it is a hot innermost loop that has @traits, none of @others and no call. */
static bool is_hot_loop(const struct pp_adviser *adviser, uint32_t index, unsigned int traits,
			unsigned int others)
{
	const struct pp_flow *flow = adviser->flow;
	const struct pp_loop *loop = &flow->loops.items[index];

	if (!loop->is_innermost ||
	    !pp_adviser_matters(adviser, pp_adviser_weight(adviser, loop->counts)))
		return false;
	return pp_symbol_is_own(flow->symbol) && pp_language_of(flow->symbol)->vectorise &&
	       !pp_flow_is_unoptimised(adviser, flow) && pp_flow_count_with(flow, index, traits) &&
	       !pp_flow_count_with(flow, index, others) && !pp_flow_has_call(flow, index);
}

static void add_loop(struct pp_adviser *adviser, uint32_t index, const char *evidence,
		     const char *remedy)
{
	const struct pp_loop *loop = &adviser->flow->loops.items[index];
	struct pp_finding finding =
		pp_finding_at_instruction(adviser, adviser->flow->blocks.items[loop->header].first);

	finding.evidence = evidence;
	finding.remedy = remedy;
	pp_adviser_add(adviser, pp_adviser_weight(adviser, loop->counts), finding);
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

/* What the profiled CPU has and the function was not built for, or NULL. */
static const char *unused_extension(const struct pp_adviser *adviser)
{
	const struct pp_machine *machine = &adviser->profile->machine;
	const struct pp_flow *flow = adviser->flow;
	const char *chosen = pp_symbol_option(flow->symbol, flow->isa->cpu_option);
	char cpu[64];

	if (pp_flow_count_with(flow, PP_FLOW_NONE, ARCH_TRAIT_EXTENDED))
		return NULL;
	if (chosen && sscanf(chosen, "%63s", cpu) == 1 &&
	    !text_matches(flow->isa->generic_cpus, cpu))
		return NULL;
	return find_word(adviser->profile,
			 *machine->cpu_features ? machine->cpu_features : machine->cpu_model,
			 flow->isa->extensions);
}

void pp_check_generic_cpu(struct pp_adviser *adviser)
{
	const struct pp_flow *flow = adviser->flow;
	const char *option = pp_language_of(flow->symbol)->choose_cpu ?: flow->isa->cpu_option;
	const char *extension = unused_extension(adviser);

	for (uint32_t i = 0; extension && i < flow->loops.count; i++) {
		if (!is_hot_loop(adviser, i, ARCH_TRAIT_VECTOR, ARCH_TRAIT_EXTENDED))
			continue;
		add_loop(
			adviser, i,
			pp_format(
				adviser->profile,
				"The loop uses only the vector instructions that every such CPU has, and this one has %s.",
				extension),
			pp_format(adviser->profile,
				  "Build it with %snative, or for the oldest CPU that must run it.",
				  option));
	}
}

void pp_check_scalar_loop(struct pp_adviser *adviser)
{
	const struct pp_flow *flow = adviser->flow;

	for (uint32_t i = 0; i < flow->loops.count; i++) {
		/* With no array to walk, there is nothing to put side by side. */
		if (!is_hot_loop(adviser, i, ARCH_TRAIT_SCALAR_FLOAT, ARCH_TRAIT_VECTOR) ||
		    !pp_flow_walks_memory(flow, i))
			continue;
		add_loop(
			adviser, i,
			pp_format(
				adviser->profile,
				"%zu of the loop's %u instructions work on one floating-point number, and none on a vector.",
				pp_flow_count_with(flow, i, ARCH_TRAIT_SCALAR_FLOAT),
				flow->loops.items[i].size),
			pp_language_of(flow->symbol)->vectorise);
	}
}
