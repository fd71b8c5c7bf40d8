/* clang's sample profile (AutoFDO): gives each line the count of the instructions made from it. */
#include <ctype.h>
#include <math.h>

#include "libpp/export/autofdo_tree.h"
#include "libpp/export/executions.h"
#include "libpp/export/export.h"
#include "libpp/profile/function.h"
#include "libutil/text.h"

/* Counts are whole, and a long block with one sample must not round to "never ran". */
#define COUNTS_PER_SAMPLE 1000
#define RATE_TOLERANCE 2
#define OFFSET_MASK 0xffff
#define PROFILING_FLAGS "-g -fdebug-info-for-profiling"

struct builder {
	const struct pp_hot_code *code;
	struct pp_fdo_tree tree;
	struct pp_executions executions;
	struct map jumps_by_symbol; /* see jumps_out_of() */
	bool has_discriminators;
	double weight_described; /* of the functions whose first line is known */
	double weight_of_clang;

	/* The function that is being added. */
	const struct pp_hot_function *function;
	struct pp_fdo_node *top;
	uint32_t start_line;
	bool is_of_clang; /* another compiler's discriminators say nothing to clang */
};

/* clang packs two numbers into a discriminator: the block's, and above it the duplication(). This
 * takes off the lowest. A set bit alone is 0. After a clear one come five bits, and then one that
 * says whether seven higher ones follow.
 */
static uint32_t unpack(uint32_t *packed)
{
	uint32_t bits = *packed, low = bits >> 1 & 0x1f;

	if (bits & 1) {
		*packed = bits >> 1;
		return 0;
	}
	if (!(bits & 0x40)) {
		*packed = bits >> 7;
		return low;
	}
	*packed = bits >> 14;
	return (bits >> 7 & 0x7f) << 5 | low;
}

static struct pp_fdo_place place_of(struct builder *builder, uint32_t line, uint32_t start_line,
				    uint32_t discriminator)
{
	struct pp_fdo_place place = { .offset = (line - start_line) & OFFSET_MASK };

	if (builder->is_of_clang)
		place.discriminator = unpack(&discriminator);
	builder->has_discriminators |= place.discriminator != 0;
	return place;
}

/* How many runs of its line one run of an unrolled or vectorised instruction stands for. */
static uint32_t duplication(const struct builder *builder, uint32_t discriminator)
{
	if (!builder->is_of_clang)
		return 1;
	unpack(&discriminator);
	return unpack(&discriminator) ?: 1;
}

/* A leading digit would be read as a count, and a leading [ as a calling context. */
static bool is_writable(const char *name)
{
	return name && pp_name_fits_a_line(name) && !isdigit((unsigned char)*name) && *name != '[';
}

static uint32_t start_line_of(const struct builder *builder, const struct sym_inlined *inlined)
{
	return inlined ? sym_inlined_start_line(inlined) : builder->start_line;
}

/* The node of @inlined, or with NULL of the function itself. NULL if it cannot be written. */
static struct pp_fdo_node *body_of(struct builder *builder, const struct sym_inlined *inlined)
{
	struct pp_fdo_node *caller;
	struct sym_line call;

	if (!inlined)
		return builder->top;
	caller = body_of(builder, inlined->caller);
	if (!caller || !is_writable(inlined->name))
		return NULL;
	sym_inlined_call(builder->code->binary, inlined, &call);
	return pp_fdo_child(&builder->tree, caller, PP_FDO_FUNCTION,
			    place_of(builder, call.line, start_line_of(builder, inlined->caller),
				     sym_inlined_discriminator(inlined)),
			    inlined->name);
}

/* A line runs as often as the busiest of its instructions in one function. The copies that a
 * binary has of that function add up.
 */
static void give_count(const struct builder *builder, struct pp_fdo_node *line, uint64_t count)
{
	if (line->giver != builder->function) {
		line->giver = builder->function;
		line->given = 0;
	}
	if (count > line->given) {
		line->count += count - line->given;
		line->given = count;
	}
}

static void add_callee(struct builder *builder, struct pp_fdo_node *line, uint64_t address,
		       uint64_t count)
{
	const char *name = sym_defined_name_at(builder->code->binary, address);

	if (count && is_writable(name) && !strchr(name, ' '))
		pp_fdo_child(&builder->tree, line, PP_FDO_CALLEE, (struct pp_fdo_place){ 0 }, name)
			->count += count;
}

static uint64_t count_of(double rate)
{
	return ceil(rate * COUNTS_PER_SAMPLE);
}

static bool has_code_here(const struct builder *builder, const struct pp_symbol *symbol)
{
	return symbol->image == builder->code->image && symbol->function;
}

/* The addresses outside @symbol to which it jumps, as keys. */
static const struct map *jumps_out_of(struct builder *builder, const struct pp_symbol *symbol)
{
	struct map *targets = map_get(&builder->jumps_by_symbol, symbol->index);
	struct pp_executions steps = { 0 };

	if (targets)
		return targets;
	targets = must_allocate(struct map, 1);
	must(map_put(&builder->jumps_by_symbol, symbol->index, targets));
	pp_executions_estimate(&steps, builder->code->binary,
			       &(struct pp_hot_function){ .symbol = symbol });
	vec_for_each(step, &steps)
		if (step->target && !step->is_call &&
		    step->target - symbol->address >= symbol->size)
			must(map_put(targets, step->target, targets));
	vec_free(&steps);
	return targets;
}

/* How often @execution called something that may have gone on to @callee by a jump. */
static double rate_by_jumps(struct builder *builder, const struct pp_execution *execution,
			    const struct pp_symbol *callee)
{
	double rate = 0;

	for (uint32_t i = 0; i < execution->call_count; i++) {
		const struct pp_hot_call *call = &execution->calls[i];

		if (has_code_here(builder, call->callee) &&
		    map_get(jumps_out_of(builder, call->callee), callee->address))
			rate += call->rate;
	}
	return rate;
}

/* Only stacks tell where a call through a pointer goes. They also show beneath it what a target has
 * jumped to. Rates are rough, so such a function is a target only if jumps are far from explaining it.
 */
static void add_indirect_callees(struct builder *builder, struct pp_fdo_node *line,
				 const struct pp_execution *execution)
{
	for (uint32_t i = 0; i < execution->call_count; i++) {
		const struct pp_hot_call *call = &execution->calls[i];
		double by_jumps;

		if (!has_code_here(builder, call->callee))
			continue;
		by_jumps = rate_by_jumps(builder, execution, call->callee);
		if (call->rate > RATE_TOLERANCE * by_jumps)
			add_callee(builder, line, call->callee->address,
				   count_of(call->rate - by_jumps));
	}
}

/* A count of 0 is written too: it tells clang that the line is cold, and not that it is unknown. */
static void add_instruction(struct builder *builder, const struct pp_execution *execution)
{
	struct sym_image *binary = builder->code->binary;
	const struct sym_inlined *inlined = sym_inlined_at(binary, execution->address);
	uint32_t discriminator = sym_discriminator_at(binary, execution->address);
	uint64_t count = count_of(execution->rate);
	struct pp_fdo_node *body, *line;
	struct sym_line source;

	if (execution->is_nop || !sym_line_at(binary, execution->address, &source))
		return;
	body = body_of(builder, inlined);
	if (!body)
		return;
	line = pp_fdo_child(
		&builder->tree, body, PP_FDO_LINE,
		place_of(builder, source.line, start_line_of(builder, inlined), discriminator), "");
	give_count(builder, line, count * duplication(builder, discriminator));
	if (execution->is_call && execution->target)
		add_callee(builder, line, execution->target, count);
	else if (execution->is_call)
		add_indirect_callees(builder, line, execution);
}

/* clang knows a function by its name alone, so of namesakes only the heaviest is kept. Returns
 * whether that is this one.
 */
static bool claim_name(struct builder *builder, const char *name)
{
	const struct pp_selection *selection = builder->code->selection;
	const struct pp_symbol *symbol = builder->function->symbol, *first;

	builder->top = pp_fdo_child(&builder->tree, &builder->tree.root, PP_FDO_FUNCTION,
				    (struct pp_fdo_place){ 0 }, name);
	first = builder->top->giver;
	if (first)
		return pp_function_file(first) == pp_function_file(symbol);
	builder->top->giver = symbol;
	if (!strstr(name, ".__uniq.") && pp_function_qualifier(selection->profile, symbol))
		pp_note(selection->notes,
			"clang will give the profile of %s to every function of that name: build "
			"with -funique-internal-linkage-names",
			pp_function_title(selection->profile, symbol));
	return true;
}

static void add_function(struct builder *builder, const struct pp_hot_function *function)
{
	struct sym_image *binary = builder->code->binary;
	const struct pp_symbol *symbol = function->symbol;
	const char *name = sym_defined_name_at(binary, symbol->address);
	const char *producer = sym_producer_at(binary, symbol->address) ?: "";

	builder->function = function;
	builder->start_line = sym_start_line_at(binary, symbol->address);
	if (!builder->start_line || !is_writable(name))
		return;
	builder->weight_described += function->weight;
	builder->is_of_clang = !text_starts_with(producer, "GNU ");
	if (builder->is_of_clang)
		builder->weight_of_clang += function->weight;
	if (!claim_name(builder, name))
		return;
	pp_executions_estimate(&builder->executions, binary, function);
	vec_for_each(execution, &builder->executions)
		add_instruction(builder, execution);
	/* The piece that a compiler has split off is not entered by a call. */
	if (builder->executions.count && !strstr(symbol->mangled, ".cold"))
		builder->top->count += count_of(builder->executions.items->rate);
}

/* The flag, if any, that rules the export out. Pseudo probes need a profile of another kind,
 * flow-sensitive discriminators are too wide for libdw, and blocks with symbols pass for functions.
 */
static const char *flag_in_the_way(struct sym_image *binary)
{
	struct sym_entries entries = { 0 };
	const char *flag = NULL;

	if (sym_has_section(binary, ".pseudo_probe_desc"))
		return "-fpseudo-probe-for-profiling";
	must(sym_entries_read(binary, &entries));
	vec_for_each(entry, &entries) {
		if (!strcmp(entry->name, "__llvm_fs_discriminator__"))
			flag = "-enable-fs-discriminator";
		else if (strstr(entry->name, ".__part."))
			flag = "-fbasic-block-sections";
	}
	vec_free(&entries);
	return flag;
}

static bool has_counts(const struct pp_fdo_tree *tree)
{
	vec_for_each(node, &tree->nodes)
		if ((*node)->kind == PP_FDO_LINE && (*node)->count)
			return true;
	return false;
}

static int check_build(const struct builder *builder, struct error *err)
{
	const struct pp_hot_code *code = builder->code;
	struct pp_notes *notes = code->selection->notes;
	double percent_lost = 100 - 100 * builder->weight_described / code->weight;
	const char *name = code->image->name;
	const char *flag = flag_in_the_way(code->binary);

	if (flag) {
		error_format(err, 0, "%s was built with a flag that this export cannot follow",
			     name);
		error_remedy(err,
			     "Build it with " PROFILING_FLAGS
			     " and without %s, and profile it again.",
			     flag);
		return -ENOTSUP;
	}
	if (!has_counts(&builder->tree)) {
		error_format(err, 0, "%s does not say on which lines its functions begin", name);
		error_remedy(err, "Build it with " PROFILING_FLAGS ", and profile it again.");
		return -ENODATA;
	}
	if (percent_lost >= 1)
		pp_note(notes,
			"%.0f%% of the samples of %s are left out, as they are in stubs or in code "
			"that was built without " PROFILING_FLAGS,
			percent_lost, name);
	if (!builder->weight_of_clang)
		pp_note(notes,
			"GCC built %s and cannot read this format; for a profile that fits clang's "
			"code, build it with clang " PROFILING_FLAGS,
			name);
	else if (!builder->has_discriminators)
		pp_note(notes,
			"%s has no discriminators, which tell the branches of one line apart: "
			"build it with -fdebug-info-for-profiling",
			name);
	return 0;
}

int pp_export_autofdo(const struct pp_export *export, struct error *err)
{
	struct pp_hot_code code;
	struct builder builder = { .code = &code };
	int ret = pp_hot_code_gather(&code, export->selection, err);

	if (!ret) {
		pp_executions_rate_calls(&code);
		vec_for_each(function, &code.functions)
			add_function(&builder, function);
		ret = check_build(&builder, err);
	}
	if (!ret)
		pp_fdo_tree_write(&builder.tree, export->out);
	map_for_each(slot, &builder.jumps_by_symbol) {
		map_free(slot->value);
		free(slot->value);
	}
	map_free(&builder.jumps_by_symbol);
	vec_free(&builder.executions);
	pp_fdo_tree_free(&builder.tree);
	pp_hot_code_free(&code);
	return ret;
}
