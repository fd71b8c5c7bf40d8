/* A row for each architecture on which Go keeps frame pointers. */
#include "libcollect/runtime/go/machine.h"

#include <string.h>

static const struct {
	uint8_t opcode[2];
	uint8_t mask[2];
	uint8_t size;
	uint8_t operand_size;
	enum go_use use;
} x86_forms[] = {
	{ .opcode = { 0xe8 }, .mask = { 0xff }, .size = 5, .operand_size = 4, .use = GO_USE_CALL },
	{ .opcode = { 0xe9 }, .mask = { 0xff }, .size = 5, .operand_size = 4, .use = GO_USE_JUMP },
	{ .opcode = { 0xeb }, .mask = { 0xff }, .size = 2, .operand_size = 1, .use = GO_USE_JUMP },
	{ .opcode = { 0xff, 0x25 },
	  .mask = { 0xff, 0xff },
	  .size = 6,
	  .operand_size = 4,
	  .use = GO_USE_JUMP_THROUGH },
	/* lea OFFSET(%rip), after its prefix */
	{ .opcode = { 0x8d, 0x05 },
	  .mask = { 0xff, 0xc7 },
	  .size = 6,
	  .operand_size = 4,
	  .use = GO_USE_ADDRESS },
};

static int64_t signed_operand(const uint8_t *end, size_t size)
{
	int32_t value;

	if (size == 1)
		return (int8_t)end[-1];
	memcpy(&value, end - sizeof(value), sizeof(value));
	return value;
}

static struct go_reference decode_x86(const uint8_t *code, size_t size, uint64_t address)
{
	for (size_t i = 0; i < ARRAY_SIZE(x86_forms); i++) {
		const typeof(*x86_forms) *form = &x86_forms[i];

		if (size < form->size || (code[0] & form->mask[0]) != form->opcode[0] ||
		    (code[1] & form->mask[1]) != form->opcode[1])
			continue;
		address += form->size + signed_operand(code + form->size, form->operand_size);
		return (struct go_reference){ .use = form->use,
					      .size = form->size,
					      .target = address };
	}
	return (struct go_reference){ .use = GO_USE_NONE };
}

static struct go_reference decode_arm64(const uint8_t *code, size_t size, uint64_t address)
{
	const uint32_t b = 0x05, bl = 0x25, operand_bits = 26;
	uint32_t word = 0, opcode;
	int64_t distance;

	if (size >= sizeof(word))
		memcpy(&word, code, sizeof(word));
	opcode = word >> operand_bits;
	if (opcode != b && opcode != bl)
		return (struct go_reference){ .use = GO_USE_NONE };
	distance = (int32_t)(word << (32 - operand_bits)) >> (32 - operand_bits);
	return (struct go_reference){ .use = opcode == bl ? GO_USE_CALL : GO_USE_JUMP,
				      .size = sizeof(word),
				      .target = address + distance * sizeof(word) };
}

/* In ucontext_t, five words precede r8 to r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp and rip. */
static const uint8_t x86_signal_words[] = { 18, 17, 19, 16, 14, 13, 15, 20, 5,
					    6,	7,  8,	9,  10, 11, 12, 21 };

static const struct go_machine machines[] = {
	{ .machine = EM_X86_64,
	  .alignment = 1,
	  .call_size = 5,
	  .signal_words = x86_signal_words,
	  /* Older versions leave room for the arguments of a call on Windows. */
	  .cgo = { { .goroutine_at = 8, .depth_at = 0 }, { .goroutine_at = 48, .depth_at = 40 } },
	  .decode = decode_x86 },
	{ .machine = EM_AARCH64,
	  .link = 30,
	  .alignment = 4,
	  .call_size = 4,
	  .injected_size = 16,
	  .cgo = { { .goroutine_at = 0, .depth_at = 8 } },
	  .decode = decode_arm64 },
};

const struct go_machine *go_machine_find(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (machines[i].machine == machine)
			return &machines[i];
	return NULL;
}
