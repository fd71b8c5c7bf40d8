/* What the rules about one function ask of it: its language, its instructions and its place. */
#include "libpp/advice/rules.h"
#include "libutil/text.h"

#define VECTORISE_C                                                                              \
	"Build it with -O3, mark its pointers restrict, and allow a sum to be reordered with "   \
	"`#pragma omp simd reduction` and -fopenmp-simd. gcc's -fopt-info-vec-missed says what " \
	"stops the compiler."
#define OPTIMISE_C "Build it with -O2. Debug information (-g) works with that."
#define MARK_BRANCH_C \
	"Mark the usual way with __builtin_expect(), or mend a wrong mark; or build with -fprofile-use."

/* The first row that fits counts. Code without debug information is taken for C. */
static const struct pp_language languages[] = {
	{ .producers = TEXT_GLOBS("GNU AS*", "NASM*", "yasm*") },
	{ .producers = TEXT_GLOBS("Go cmd/compile*"),
	  .optimise = "Build it without -gcflags=-N.",
	  .inline_it = "Build it with -pgo, or keep it simple enough to inline: `go build "
		       "-gcflags=-m=2` says why it is not." },
	{ .producers = TEXT_GLOBS("*rustc version*"),
	  .optimise = "Build it with `cargo build --release`, and `debug = true` in that profile.",
	  .choose_cpu = "-C target-cpu=",
	  .vectorise = "Iterate over slices, so that no bounds are checked in the loop, and keep "
		       "several partial sums, as with chunks_exact().",
	  .inline_it = "Mark it #[inline], or build with `lto = true`.",
	  .mark_branch =
		  "Move the rare case into a #[cold] function, or build with -C profile-use." },
	{ .producers = TEXT_GLOBS("GNU Fortran*", "*flang*"),
	  .optimise = OPTIMISE_C,
	  .vectorise = "Build it with -O3, and allow a sum to be reordered with `!$omp simd "
		       "reduction` and -fopenmp-simd. -fopt-info-vec-missed says what stops the "
		       "compiler.",
	  .inline_it = "Put it in the file of its caller, or build with -flto.",
	  .mark_branch = "Build it with -fprofile-use." },
	{ .producers = TEXT_GLOBS("GNU C++*"),
	  .optimise = OPTIMISE_C,
	  .vectorise = VECTORISE_C,
	  .inline_it = "Define it inline in its header, or build with -flto.",
	  .mark_branch = MARK_BRANCH_C },
	{ .producers = TEXT_GLOBS("*"),
	  .optimise = OPTIMISE_C,
	  .vectorise = VECTORISE_C,
	  .inline_it = "Define it as static inline in a header, or build with -flto.",
	  .mark_branch = MARK_BRANCH_C },
};

static const char *producer_of(const struct pp_symbol *symbol)
{
	return symbol->function ? sym_producer_at(symbol->image->binary, symbol->address) : NULL;
}

const struct pp_language *pp_language_of(const struct pp_symbol *symbol)
{
	const char *producer = producer_of(symbol) ?: "";
	const struct pp_language *language = languages;

	/* clang gives one producer for C and C++. */
	if (text_starts_with(symbol->mangled, "_Z") && !strstr(producer, "rustc"))
		producer = "GNU C++";
	while (!text_matches(language->producers, producer))
		language++;
	return language;
}

bool pp_symbol_is_own(const struct pp_symbol *symbol)
{
	const char *const *interpreters =
		TEXT_GLOBS("python3*", "libpython3*", "libruby*.so*", "libguile-*.so*",
			   "libperl.so*", "libR.so", "libnode.so*", "libtcl[0-9]*.so*");
	const char *file;

	if (pp_image_is_runtime(symbol->image) || text_ends_with(symbol->mangled, "@plt") ||
	    text_matches(interpreters, symbol->image->short_name))
		return false;
	/* A template is built with the program that uses it, and Go's runtime is not. */
	file = pp_symbol_line(symbol).file;
	return !file || !text_starts_with(symbol->mangled, "runtime.") ||
	       !pp_source_is_system(file);
}

const char *pp_symbol_option(const struct pp_symbol *symbol, const char *option)
{
	const char *producer = producer_of(symbol), *value = NULL;

	if (!producer)
		return NULL;
	for (const char *at = strstr(producer, option); at; at = strstr(value, option))
		value = at + strlen(option);
	return value;
}

double pp_function_weight(const struct pp_adviser *adviser)
{
	return pp_adviser_weight(adviser, adviser->function->counts);
}

size_t pp_flow_count_with(const struct pp_flow *flow, uint32_t loop, unsigned int traits)
{
	size_t count = 0;

	vec_for_each(instruction, &flow->instructions)
		if (instruction->traits & traits &&
		    (loop == PP_FLOW_NONE || pp_flow_in_loop(flow, instruction->block, loop)))
			count++;
	return count;
}

size_t pp_flow_size(const struct pp_flow *flow)
{
	return flow->instructions.count - pp_flow_count_with(flow, PP_FLOW_NONE, ARCH_TRAIT_NOP);
}

bool pp_flow_has_call(const struct pp_flow *flow, uint32_t loop)
{
	vec_for_each(instruction, &flow->instructions)
		if (instruction->control == ARCH_CONTROL_CALL &&
		    (loop == PP_FLOW_NONE || pp_flow_in_loop(flow, instruction->block, loop)))
			return true;
	return false;
}

static bool is_in_function(const struct pp_selection *run, const struct pp_sample *sample,
			   void *ctx)
{
	const struct pp_adviser *adviser = ctx;

	return sample->context->event == adviser->clock &&
	       sample->frame->location->symbol == adviser->flow->symbol;
}

struct pp_row *pp_function_callers(struct pp_adviser *adviser)
{
	return pp_group(&(struct pp_query){ .selection = adviser->selection,
					    .levels = { PP_KEYS("own-place") },
					    .accepts = is_in_function,
					    .ctx = adviser });
}

struct pp_finding pp_finding_at_instruction(struct pp_adviser *adviser, uint32_t instruction)
{
	const struct pp_symbol *symbol = adviser->flow->symbol;
	uint64_t address = adviser->flow->instructions.items[instruction].address;
	struct pp_finding finding = { .symbol = symbol,
				      .line = pp_own_line_at(symbol->image, address) };
	AUTO_ROWS struct pp_row *callers = NULL;
	struct pp_finding at_caller;

	if (finding.line.file || !pp_symbol_line(symbol).file)
		return finding;
	callers = pp_function_callers(adviser);
	at_caller = pp_finding_at_heaviest(callers, &(double){ 0 });
	return at_caller.line.file ? at_caller : finding;
}
