/* What a function's loops do to memory. Two operands are one place if they have the same registers,
 * and nothing writes those between them.
 */
#include "libpp/code/flow.h"

static struct arch_access access_at(const struct pp_flow *flow, uint32_t index)
{
	const struct pp_instruction *instruction = &flow->instructions.items[index];
	struct arch_access access = arch_access_of(flow->isa, instruction->text);

	if (instruction->traits & ARCH_TRAIT_NOP)
		return (struct arch_access){ 0 };
	if (access.is_relative)
		access.offset = instruction->reference;
	return access;
}

static bool is_in(const struct pp_flow *flow, uint32_t index, uint32_t loop)
{
	return pp_flow_in_loop(flow, flow->instructions.items[index].block, loop);
}

static uint64_t written_in(const struct pp_flow *flow, uint32_t loop)
{
	uint64_t registers = 0;

	for (uint32_t i = 0; i < flow->instructions.count; i++)
		if (is_in(flow, i, loop))
			registers |= access_at(flow, i).written_registers;
	return registers;
}

static bool has_same_base(const struct arch_access *a, const struct arch_access *b)
{
	return a->address_registers == b->address_registers && a->scale == b->scale &&
	       a->is_relative == b->is_relative;
}

static bool is_same_place(const struct arch_access *a, const struct arch_access *b)
{
	return has_same_base(a, b) && a->offset == b->offset;
}

bool pp_flow_walks_memory(const struct pp_flow *flow, uint32_t loop)
{
	uint64_t changing = written_in(flow, loop);

	for (uint32_t i = 0; i < flow->instructions.count; i++)
		if (is_in(flow, i, loop) && access_at(flow, i).address_registers & changing)
			return true;
	return false;
}

bool pp_flow_writes_operand(const struct pp_flow *flow, uint32_t instruction)
{
	const struct pp_block *block;
	struct arch_access first;

	if (instruction == PP_FLOW_NONE)
		return false;
	block = &flow->blocks.items[flow->instructions.items[instruction].block];
	first = access_at(flow, instruction);
	if (flow->instructions.items[instruction].traits & ARCH_TRAIT_ATOMIC)
		return true;
	for (uint32_t i = instruction; i < block->first + block->size; i++) {
		struct arch_access access = access_at(flow, i);

		if (access.stores && (first.loads || first.stores) &&
		    is_same_place(&first, &access))
			return true;
		if (access.written_registers & first.address_registers)
			break;
	}
	return false;
}

/* Whether the load at @index covers a narrower store that comes before it in its block. */
static bool spans_store(const struct pp_flow *flow, uint32_t index, const struct arch_access *load)
{
	uint32_t first = flow->blocks.items[flow->instructions.items[index].block].first;

	for (uint32_t i = index; i-- > first;) {
		struct arch_access store = access_at(flow, i);

		if (store.written_registers & load->address_registers)
			return false;
		if (store.stores && store.size && has_same_base(&store, load) &&
		    store.offset < load->offset + load->size &&
		    load->offset < store.offset + store.size)
			return store.size < load->size;
	}
	return false;
}

/* Whether the loop's first store to the place of the load at @index is that or a later one. */
static bool is_stored_later(const struct pp_flow *flow, uint32_t loop, uint32_t index,
			    const struct arch_access *load)
{
	for (uint32_t i = 0; i < flow->instructions.count; i++) {
		struct arch_access store;

		if (!is_in(flow, i, loop))
			continue;
		store = access_at(flow, i);
		if (store.stores && is_same_place(&store, load))
			return i >= index;
	}
	return false;
}

bool pp_flow_find_reload(const struct pp_flow *flow, uint32_t loop, struct pp_reload *reload)
{
	uint64_t changing = written_in(flow, loop);
	bool is_found = false;

	for (uint32_t i = 0; i < flow->instructions.count; i++) {
		struct arch_access load;

		if (!is_in(flow, i, loop))
			continue;
		load = access_at(flow, i);
		if (!load.loads)
			continue;
		if (spans_store(flow, i, &load)) {
			*reload = (struct pp_reload){ .load = i, .is_wider = true };
			return true;
		}
		if (!is_found && !(load.address_registers & changing) &&
		    is_stored_later(flow, loop, i, &load)) {
			*reload = (struct pp_reload){ .load = i };
			is_found = true;
		}
	}
	return is_found;
}
