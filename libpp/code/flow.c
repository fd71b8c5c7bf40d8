/* Decodes a function, and parts it into basic blocks joined by edges. */
#include "libpp/code/flow.h"

#include "libarch/arch.h"
#include "libsym/disasm.h"
#include "libutil/text.h"

/* A final * also covers a PLT stub. */
static const char *const *const never_return =
	TEXT_GLOBS("abort", "abort@plt", "exit", "exit@plt", "_exit", "_exit@plt",
		   "__stack_chk_fail*", "__assert_fail*", "__chk_fail*", "longjmp", "longjmp@*",
		   "siglongjmp", "siglongjmp@*", "__longjmp_chk*", "__cxa_throw*", "__cxa_rethrow*",
		   "_Unwind_Resume", "_Unwind_Resume@plt", "_ZSt*__throw_*", "_ZSt9terminatev*",
		   "_ZN4core9panicking*", "_gfortran_runtime_error*", "_gfortran_stop_*");

bool pp_symbol_has_code(const struct pp_symbol *symbol)
{
	return symbol->function && symbol->size &&
	       sym_code_at(symbol->image->binary, symbol->address, symbol->size);
}

struct pp_count *pp_flow_new_counts(struct pp_flow *flow, size_t count)
{
	struct pp_count *counts = must_allocate(struct pp_count, count * flow->columns);

	must_push(&flow->count_arrays, counts);
	return counts;
}

static void add_instruction(struct pp_flow *flow, uint64_t address,
			    const struct sym_instruction *decoded)
{
	struct pp_instruction instruction = { .address = address,
					      .bytes = decoded->bytes,
					      .size = decoded->size,
					      .text = must(
						      intern_string(&flow->texts, decoded->text)) };
	const struct sym_symbol *callee = NULL;

	instruction.control = arch_classify(flow->isa, instruction.text, &instruction.traits);
	if (instruction.control == ARCH_CONTROL_NEXT || instruction.traits & ARCH_TRAIT_INDIRECT)
		instruction.reference = decoded->reference;
	else
		instruction.target = decoded->reference;
	if (instruction.control == ARCH_CONTROL_CALL && instruction.target)
		callee = sym_function_at(flow->symbol->image->binary, instruction.target);
	if (callee && text_matches(never_return, callee->name))
		instruction.control = ARCH_CONTROL_STOP;
	must_push(&flow->instructions, instruction);
}

static void decode(struct pp_flow *flow, struct sym_disasm *disasm, const struct pp_rows *sampled)
{
	uint64_t address = flow->symbol->address;
	struct sym_instruction decoded;
	struct pp_count *counts;
	size_t next = 0;

	while (sym_disasm_at(disasm, flow->symbol->function, address, &decoded)) {
		add_instruction(flow, address, &decoded);
		address = pp_flow_next_address(sampled, &next, address, decoded.size);
	}
	counts = pp_flow_new_counts(flow, flow->instructions.count);
	for (size_t i = 0; i < flow->instructions.count; i++)
		flow->instructions.items[i].counts = &counts[i * flow->columns];
	vec_for_each(row, sampled) {
		uint32_t index = pp_flow_find(flow, pp_row_location(*row)->address);

		if (index != PP_FLOW_NONE)
			pp_counts_add(flow->instructions.items[index].counts, (*row)->counts,
				      flow->columns);
	}
}

uint64_t pp_flow_next_address(const struct pp_rows *sampled, size_t *next, uint64_t address,
			      size_t size)
{
	while (*next < sampled->count && pp_row_location(sampled->items[*next])->address <= address)
		++*next;
	if (*next == sampled->count)
		return address + size;
	return MIN(address + size, pp_row_location(sampled->items[*next])->address);
}

static bool ends_block(const struct pp_instruction *instruction)
{
	return instruction->control != ARCH_CONTROL_NEXT &&
	       instruction->control != ARCH_CONTROL_CALL;
}

static bool falls_through(const struct pp_instruction *instruction)
{
	return instruction->control != ARCH_CONTROL_JUMP &&
	       instruction->control != ARCH_CONTROL_STOP;
}

/* The instruction of this function that a branch or jump leads to, or PP_FLOW_NONE. */
static uint32_t destination(const struct pp_flow *flow, const struct pp_instruction *instruction)
{
	if (!instruction->target || (instruction->control != ARCH_CONTROL_BRANCH &&
				     instruction->control != ARCH_CONTROL_JUMP))
		return PP_FLOW_NONE;
	return pp_flow_find(flow, instruction->target);
}

static void add_blocks(struct pp_flow *flow, const bool *is_target)
{
	struct pp_instruction *code = flow->instructions.items;
	bool is_padding = false;

	for (uint32_t i = 0; i < flow->instructions.count; i++) {
		bool was_padding = is_padding;

		is_padding = i && !is_target[i] && code[i].traits & ARCH_TRAIT_NOP &&
			     (was_padding || !falls_through(&code[i - 1])) &&
			     !pp_counts_any(code[i].counts, flow->columns);
		if (!i || is_target[i] || is_padding != was_padding ||
		    (!is_padding && ends_block(&code[i - 1])))
			must_push(&flow->blocks, (struct pp_block){ .first = i,
								    .loop = PP_FLOW_NONE,
								    .is_padding = is_padding });
		code[i].block = flow->blocks.count - 1;
		flow->blocks.items[code[i].block].size++;
	}
}

static void count_blocks(struct pp_flow *flow)
{
	struct pp_count *counts = pp_flow_new_counts(flow, flow->blocks.count);

	for (size_t i = 0; i < flow->blocks.count; i++)
		flow->blocks.items[i].counts = &counts[i * flow->columns];
	vec_for_each(instruction, &flow->instructions)
		pp_counts_add(flow->blocks.items[instruction->block].counts, instruction->counts,
			      flow->columns);
}

static void add_edge(struct pp_flow *flow, uint32_t from, uint32_t to, enum pp_edge_kind kind)
{
	must_push(&flow->edges, (struct pp_edge){ .from = from, .to = to, .kind = kind });
}

static bool is_computed_jump(const struct pp_instruction *instruction)
{
	/* One through a fixed slot is a tail call. */
	return instruction->control == ARCH_CONTROL_JUMP && !instruction->target &&
	       !instruction->reference;
}

/* Jump tables are not read. A block that nothing else reaches is taken for a case of the computed
 * jump before it, or of the first.
 */
static void add_table_edges(struct pp_flow *flow, const bool *is_target)
{
	uint32_t jump = 0;

	while (jump < flow->blocks.count &&
	       !is_computed_jump(pp_block_last(flow, &flow->blocks.items[jump])))
		jump++;
	for (uint32_t i = 1; jump < flow->blocks.count && i < flow->blocks.count; i++) {
		const struct pp_block *block = &flow->blocks.items[i];

		if (!block->is_padding && !is_target[block->first] &&
		    (block[-1].is_padding || !falls_through(pp_block_last(flow, block - 1))))
			add_edge(flow, jump, i, PP_EDGE_TABLE);
		if (is_computed_jump(pp_block_last(flow, block)))
			jump = i;
	}
}

static int compare_edges(const void *a, const void *b)
{
	const struct pp_edge *x = a, *y = b;

	if (x->from != y->from)
		return COMPARE(x->from, y->from);
	if (x->kind != y->kind)
		return COMPARE(x->kind, y->kind);
	return COMPARE(x->to, y->to);
}

static void add_edges(struct pp_flow *flow, const bool *is_target)
{
	uint32_t first = 0;

	for (uint32_t i = 0; i < flow->blocks.count; i++) {
		const struct pp_instruction *last = pp_block_last(flow, &flow->blocks.items[i]);
		uint32_t to = destination(flow, last);

		if (flow->blocks.items[i].is_padding)
			continue;
		if (falls_through(last) && i + 1 < flow->blocks.count)
			add_edge(flow, i, i + 1, PP_EDGE_NEXT);
		if (to != PP_FLOW_NONE)
			add_edge(flow, i, flow->instructions.items[to].block, PP_EDGE_TAKEN);
	}
	add_table_edges(flow, is_target);
	vec_sort(&flow->edges, compare_edges);
	vec_for_each(edge, &flow->edges)
		flow->blocks.items[edge->from].edge_count++;
	vec_for_each(block, &flow->blocks) {
		block->first_edge = first;
		first += block->edge_count;
	}
}

static void add_graph(struct pp_flow *flow)
{
	AUTO_FREE bool *is_target = must_allocate(bool, flow->instructions.count);

	vec_for_each(instruction, &flow->instructions) {
		uint32_t to = destination(flow, instruction);

		if (to != PP_FLOW_NONE)
			is_target[to] = true;
	}
	add_blocks(flow, is_target);
	count_blocks(flow);
	add_edges(flow, is_target);
	pp_flow_find_loops(flow);
}

static int build(struct pp_flow *flow, const struct pp_selection *selection,
		 const struct pp_symbol *symbol, const struct pp_rows *sampled, struct error *err)
{
	struct sym_disasm *disasm;
	int ret;

	*flow = (struct pp_flow){ .symbol = symbol, .columns = selection->columns.count };
	if (!pp_symbol_has_code(symbol))
		return pp_symbol_explain_no_code(symbol, err);
	ret = sym_disasm_open(&disasm, symbol->image->binary, NULL, err);
	if (ret)
		return ret;
	flow->isa = &arch_find(sym_image_machine(symbol->image->binary))->isa;
	decode(flow, disasm, sampled);
	add_graph(flow);
	sym_disasm_close(disasm);
	return 0;
}

int pp_flow_build(struct pp_flow *flow, const struct pp_selection *selection,
		  struct pp_row *function, struct error *err)
{
	vec_sort(&function->rows, pp_row_compare_address);
	return build(flow, selection, pp_row_symbol(function), &function->rows, err);
}

int pp_flow_build_uncounted(struct pp_flow *flow, const struct pp_selection *selection,
			    const struct pp_symbol *symbol, struct error *err)
{
	return build(flow, selection, symbol, &(struct pp_rows){ 0 }, err);
}

void pp_flow_free(struct pp_flow *flow)
{
	vec_for_each(counts, &flow->count_arrays)
		free(*counts);
	vec_free(&flow->count_arrays);
	vec_free(&flow->instructions);
	vec_free(&flow->blocks);
	vec_free(&flow->edges);
	vec_free(&flow->loops);
	intern_free(&flow->texts);
}

static int compare_with_instruction(const void *address, const void *instruction)
{
	return COMPARE(*(const uint64_t *)address,
		       ((const struct pp_instruction *)instruction)->address);
}

uint32_t pp_flow_find(const struct pp_flow *flow, uint64_t address)
{
	const struct pp_instruction *found =
		bsearch(&address, flow->instructions.items, flow->instructions.count,
			sizeof(*found), compare_with_instruction);

	return found ? found - flow->instructions.items : PP_FLOW_NONE;
}

bool pp_flow_in_loop(const struct pp_flow *flow, uint32_t block, uint32_t loop)
{
	uint32_t at = flow->blocks.items[block].loop;

	while (at != PP_FLOW_NONE && at != loop)
		at = flow->loops.items[at].parent;
	return at != PP_FLOW_NONE;
}
