/* Runs an expression on a stack of cfi_values, in place of numbers. */
#include "libimage/cfi/expression.h"

#include <dwarf.h>

/* The base of a value that depends on no register, but perhaps on the length of a vector. */
#define CONSTANT (CFI_UNKNOWN + 1)
#define MOST_DEPTH 8

struct machine {
	const struct arch_frames *frames;
	struct cfi_value stack[MOST_DEPTH];
	size_t depth;
	uint64_t address;
};

static const struct cfi_value unknown = { .base = CFI_UNKNOWN };

uint8_t cfi_register(const struct arch_frames *frames, uint64_t dwarf_number)
{
	for (int reg = 0; dwarf_number != ARCH_NO_REGISTER && reg < ARCH_REGISTERS; reg++)
		if (frames->registers[reg].dwarf == dwarf_number)
			return reg;
	return CFI_UNKNOWN;
}

static struct cfi_value plus(uint8_t base, int64_t offset)
{
	if (offset != (int32_t)offset)
		return unknown;
	return (struct cfi_value){ .base = base, .offset = offset };
}

static struct cfi_value register_plus(const struct machine *machine, uint64_t number,
				      int64_t offset)
{
	uint8_t granules = machine->frames->granules.dwarf;
	uint8_t reg = cfi_register(machine->frames, number);

	if (granules && number == granules && !offset)
		return (struct cfi_value){ .base = CONSTANT, .scale = 1 };
	/* A PLT's rule tests the low bits of the program counter, which loading does not change. */
	if (reg == ARCH_PC)
		return plus(CONSTANT, (machine->address + offset) & 0xfff);
	return plus(reg, offset);
}

/* Whether @op only pushes a value. */
static bool is_operand(const struct machine *machine, const Dwarf_Op *op, struct cfi_value *value)
{
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		*value = register_plus(machine, op->atom - DW_OP_breg0, op->number);
	else if (op->atom == DW_OP_bregx)
		*value = register_plus(machine, op->number, op->number2);
	else if (op->atom == DW_OP_regx)
		*value = register_plus(machine, op->number, 0);
	else if (op->atom == DW_OP_call_frame_cfa)
		*value = plus(CFI_CFA, 0);
	else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*value = plus(CONSTANT, op->atom - DW_OP_lit0);
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		*value = plus(CONSTANT, op->number);
	else
		return false;
	return true;
}

static bool add(struct cfi_value *value, int64_t offset, int64_t scale)
{
	if (value->then_load)
		return false;
	if (value->load)
		return !scale &&
		       !__builtin_add_overflow(value->then_offset, offset, &value->then_offset);
	return !__builtin_add_overflow(value->offset, offset, &value->offset) &&
	       !__builtin_add_overflow(value->scale, scale, &value->scale);
}

static bool load(struct cfi_value *value)
{
	if (value->base == CONSTANT || value->then_load)
		return false;
	if (value->load)
		value->then_load = true;
	value->load = true;
	return true;
}

/* Of two constants. */
static bool multiply(struct cfi_value *left, const struct cfi_value *right)
{
	struct cfi_value scaled = left->scale ? *left : *right;
	struct cfi_value factor = left->scale ? *right : *left;

	return !factor.scale &&
	       !__builtin_mul_overflow(scaled.offset, factor.offset, &left->offset) &&
	       !__builtin_mul_overflow(scaled.scale, factor.offset, &left->scale);
}

static bool combine(uint8_t atom, struct cfi_value *left, const struct cfi_value *right)
{
	if (right->base != CONSTANT)
		return false;
	if (atom == DW_OP_plus)
		return add(left, right->offset, right->scale);
	if (atom == DW_OP_minus)
		return add(left, -(int64_t)right->offset, -(int64_t)right->scale);
	if (left->base != CONSTANT)
		return false;
	if (atom == DW_OP_mul)
		return multiply(left, right);
	if (left->scale || right->scale)
		return false;
	if (atom == DW_OP_and)
		left->offset &= right->offset;
	else if (atom == DW_OP_ge)
		left->offset = left->offset >= right->offset;
	else if (atom == DW_OP_shl)
		left->offset = (uint32_t)left->offset << (right->offset & 31);
	else
		return false;
	return true;
}

static bool run(struct machine *machine, const Dwarf_Op *op)
{
	struct cfi_value operand, *top;

	if (is_operand(machine, op, &operand)) {
		if (machine->depth == MOST_DEPTH)
			return false;
		machine->stack[machine->depth++] = operand;
		return true;
	}
	if (!machine->depth)
		return false;
	top = &machine->stack[machine->depth - 1];
	switch (op->atom) {
	case DW_OP_stack_value:
		return true;
	case DW_OP_plus_uconst:
		return add(top, op->number, 0);
	case DW_OP_deref:
		return load(top);
	default:
		machine->depth--;
		return machine->depth && combine(op->atom, top - 1, top);
	}
}

struct cfi_value cfi_fold(const struct arch_frames *frames, const Dwarf_Op *ops, size_t count,
			  uint64_t address, bool is_location)
{
	struct machine machine = { .frames = frames, .address = address };
	struct cfi_value result;

	for (size_t i = 0; i < count; i++) {
		if (ops[i].atom == DW_OP_regx || ops[i].atom == DW_OP_stack_value)
			is_location = false;
		if (!run(&machine, &ops[i]))
			return unknown;
	}
	if (!machine.depth)
		return unknown;
	result = machine.stack[machine.depth - 1];
	if (result.base == CONSTANT || (is_location && result.then_load))
		return unknown;
	if (is_location)
		result.then_load = true;
	return result;
}
