/* What an x86 instruction does to memory and registers, from its text. The last operand is written. */
#include <stdlib.h>
#include <string.h>

#include "libarch/internal.h"

#define AX (1ULL << 0)
#define CX (1ULL << 1)
#define DX (1ULL << 2)
#define SP (1ULL << 4)

/* The names of 8, 4, 2 and 1 bytes. From r8 on, a letter follows the number. */
static const char *const names[][4] = {
	{ "rax", "eax", "ax", "al" },  { "rcx", "ecx", "cx", "cl" },  { "rdx", "edx", "dx", "dl" },
	{ "rbx", "ebx", "bx", "bl" },  { "rsp", "esp", "sp", "spl" }, { "rbp", "ebp", "bp", "bpl" },
	{ "rsi", "esi", "si", "sil" }, { "rdi", "edi", "di", "dil" },
};

static const char *const *const only_read =
	TEXT_GLOBS("cmp", "cmp[bwlq]", "test*", "bt", "bt[wlq]", "*comis[sd]", "*ptest", "push*",
		   "call*", "jmp*", "div*", "idiv*", "mul", "mul[bwlq]", "fld*", "fild*", "fadd*",
		   "fsub*", "fmul*", "fdiv*");
static const char *const *const only_write =
	TEXT_GLOBS("mov*", "vmov*", "*maskmov*", "set*", "*extr*", "fst*", "fist*", "pop*");
/* These end as scalar instructions do, but take a whole vector. */
static const char *const *const whole_vectors = TEXT_GLOBS("p*sd", "vp*sd", "vpmaskmov*");

/* The first row that fits counts. Otherwise a register's width is the size. */
static const struct {
	const char *const *mnemonics;
	uint8_t size;
} sizes[] = {
	{ .mnemonics = TEXT_GLOBS("*broadcast*", "*pmov[sz]x*", "*cvt*", "*ins*", "*extr*") },
	{ .mnemonics = TEXT_GLOBS("mov[sz]b?", "movb", "addb", "orb", "set*"), .size = 1 },
	{ .mnemonics = TEXT_GLOBS("mov[sz]w?", "movw", "addw"), .size = 2 },
	{ .mnemonics = TEXT_GLOBS("*ss", "*movd", "movslq", "movl", "addl"), .size = 4 },
	{ .mnemonics = TEXT_GLOBS("*sd", "*movq", "*mov[hl]p[sd]", "*movddup", "addq"), .size = 8 },
};

/* The bit of the register whose name begins at @name, if it is a general one. Sets its *@size. */
static uint64_t read_register(const char *name, uint8_t *size)
{
	size_t length = strspn(name, "abcdehilmprswxyz0123456789");
	const char *suffixes = "dwb";
	char *end;

	if (length > 3 && !strncmp(name + 1, "mm", 2)) {
		*size = 16;
		if (*name == 'y')
			*size = 32;
		if (*name == 'z')
			*size = 64;
		return 0;
	}
	if (*name == 'r' && name[1] >= '0' && name[1] <= '9') {
		unsigned long number = strtoul(name + 1, &end, 10);
		const char *suffix = *end ? strchr(suffixes, *end) : NULL;

		*size = suffix ? 4 >> (suffix - suffixes) : 8;
		return 1ULL << (number & 31);
	}
	if (length == 2 && name[1] == 'h') {
		*size = 1;
		return REGISTERS(0, 3);
	}
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(*names); j++) {
			if (strlen(names[i][j]) == length && !strncmp(name, names[i][j], length)) {
				*size = 8 >> j;
				return 1ULL << i;
			}
		}
	}
	return 0;
}

/* Such as -0x8(%rdi,%rax,4), whose brackets are at @open and @close. */
static void read_address(const char *operands, const char *open, const char *close,
			 struct arch_access *access)
{
	const char *start = open;
	uint8_t ignored;

	while (start > operands && !strchr(",:*", start[-1]))
		start--;
	access->offset = strtoll(start, NULL, 0);
	access->is_relative = text_starts_with(open, "(%rip");
	for (const char *at = open; at < close; at++)
		if (*at == '%')
			access->address_registers |= read_register(at + 1, &ignored);
	if (close[-2] == ',')
		access->scale = close[-1] - '0';
}

/* It multiplies AX, as mul does. The commas within an address part no operands. */
static bool is_widening_imul(const char *mnemonic, const char *operands)
{
	const char *close = strrchr(operands, ')');

	return text_starts_with(mnemonic, "imul") && !strchr(close ?: operands, ',');
}

/* The last register in @text, or NULL. A mask in braces, as in (%rdi){%k1}, is no operand. */
static const char *last_register(const char *text)
{
	const char *last = NULL;

	for (const char *at = text; *at; at++)
		if (*at == '%' && (at == text || at[-1] != '{'))
			last = at;
	return last;
}

/* @data is the register that is loaded or stored, or NULL. */
static uint8_t size_in_memory(const char *mnemonic, const char *operands, const char *data)
{
	uint8_t size = 0;

	/* One element is broadcast. */
	if (strstr(operands, "{1to"))
		return 0;
	if (data)
		read_register(data + 1, &size);
	if (text_matches(whole_vectors, mnemonic))
		return size;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (text_matches(sizes[i].mnemonics, mnemonic))
			return sizes[i].size;
	return size;
}

static uint64_t written_unnamed(const char *mnemonic, const char *operands)
{
	if (text_matches(TEXT_GLOBS("push*", "pop", "pop[wlq]", "call*"), mnemonic))
		return SP;
	if (text_matches(TEXT_GLOBS("xchg*", "xadd*", "cmpxchg*", "mulx", "cpuid", "movs", "stos*",
				    "lods*", "scas*", "movs[bwlq]", "cmps[bwlq]"),
			 mnemonic))
		return REGISTERS(0, 15);
	if (text_matches(TEXT_GLOBS("cltq", "cltd", "cqto", "cwtl", "rdtsc*", "div", "div[bwlq]",
				    "idiv*", "mul", "mul[bwlq]"),
			 mnemonic))
		return AX | CX | DX;
	return is_widening_imul(mnemonic, operands) ? AX | DX : 0;
}

void arch_access_x86(const char *mnemonic, const char *operands, struct arch_access *access)
{
	const char *open = strchr(operands, '('), *close = strrchr(operands, ')');
	const char *last = last_register(close ?: operands), *data = last ?: strchr(operands, '%');
	bool writes = !text_matches(only_read, mnemonic) && !is_widening_imul(mnemonic, operands);
	uint8_t size = 0;

	access->written_registers = written_unnamed(mnemonic, operands);
	if (last && writes)
		access->written_registers |= read_register(last + 1, &size);
	if (!open || close <= open + 1 || text_starts_with(operands, "%st") ||
	    text_matches(TEXT_GLOBS("lea*", "nop*", "prefetch*"), mnemonic))
		return;
	read_address(operands, open, close, access);
	access->stores = writes && !last;
	access->loads = !access->stores || !text_matches(only_write, mnemonic);
	if (data && data > open && data < close)
		data = NULL;
	access->size = size_in_memory(mnemonic, operands, data);
}
