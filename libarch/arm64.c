/* arm64, and the symbols of 32-bit Arm. */
#include <endian.h>
#include <string.h>

#include "libarch/internal.h"

static const struct arch_opcode opcodes[] = {
	INDIRECT(CALL, NULL, "blr*"),
	INDIRECT(JUMP, NULL, "br", "bra[ab]*"),
	CONTROL(CALL, NULL, "bl"),
	CONTROL(JUMP, NULL, "b"),
	CONTROL(BRANCH, NULL, "b.*", "bc.*", "cbz", "cbnz", "tbz", "tbnz"),
	CONTROL(STOP, NULL, "ret*", "eret*", "brk", "udf"),
	TRAIT(NOP, NULL, "nop"),
	TRAIT(DIVIDES, NULL, "sdiv*", "udiv*", "fdiv*", "fsqrt"),
	TRAIT(ATOMIC, NULL, "ldx[rp]*", "ldax[rp]*", "stx[rp]*", "stlx[rp]*", ARM64_UPDATES, "dmb"),
	TRAIT(SYSTEM_CALL, NULL, "svc"),
	TRAIT(SCALAR_FLOAT, "[hsd][0-9]*", "fadd", "fsub", "fmul", "fdiv", "fsqrt", "fmadd",
	      "fmsub", "fnm*"),
	TRAIT(VECTOR, "[vzp][0-9]*", "fadd*", "fsub*", "fmul*", "fdiv*", "fsqrt", "fml[as]", "fmad",
	      "add*", "sub*", "mul", "ml[as]", "cm*", "umax*", "umin*", "smax*", "smin*"),
	TRAIT(WIDE_MOVE, "q[0-9]*", "ld*", "st*"),
	TRAIT(EXTENDED, "*z[0-9]*.[bhsd]*", "*"),
	TRAIT(FRAME, "*\\[sp*", "ld[ru]*", "st[ru]*"),
	TRAIT(FRAME, "*\\[x29*", "ld[ru]*", "st[ru]*"),
	TRAIT(SAVED_REGISTER, "[xw]2[0-8],*", "*"),
	TRAIT(SETS_FRAME, "sp, sp, *", "sub"),
	TRAIT(SETS_FRAME, "x29, sp*", "mov", "add"),
	TRAIT(SAVES, "x19, \\[sp*", "str"),
	TRAIT(SAVES, "x2[0-8], \\[sp*", "str"),
	TRAIT(SAVES_TWO, "x[12][0-9], x[123][0-9], \\[sp*", "stp"),
	TRAIT(RETURN, NULL, "ret*"),
};

/* Instructions are little-endian, whatever the data is. */
static uint32_t word_at(const struct arch_stub *stub, size_t offset)
{
	uint32_t word = 0;

	if (stub->room >= offset + sizeof(word))
		memcpy(&word, stub->code + offset, sizeof(word));
	return le32toh(word);
}

/* [bti c;] adrp x16, page; ldr x17, [x16, offset] */
static uint64_t decode_stub(const struct arch_plt *plt, struct arch_stub *stub)
{
	const uint32_t bti_c = 0xd503245f, sign = 1 << 20;
	size_t start = word_at(stub, 0) == bti_c ? 4 : 0;
	uint32_t adrp = word_at(stub, start), ldr = word_at(stub, start + 4);
	int64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	uint64_t page = (stub->address + start) & ~0xfffULL;

	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	stub->size = 24;
	pages = (pages ^ sign) - sign;
	return page + pages * 4096 + (ldr >> 10 & 0xfff) * 8;
}

static const struct arch_register registers[] = { ALIKE_16(0), ALIKE_16(16), ALIKE(32) };

/* From arch/arm64/kernel/entry.S and head.S. */
static const char *const kernel_roots[] = {
	"el0t_*",      "el0_sync*",    "el0_irq*",     "el0_error*",	"ret_from_fork",
	"ret_to_user", "work_pending", "__*_switched", "*start_kernel", NULL
};

/* The vDSO's. */
static const struct arch_sigreturn trampoline = {
	.code = "\x68\x11\x80\xd2\x01\x00\x00\xd4", /* mov x8, 139; svc 0 */
	.size = 8,
	.registers_at = 128 + 176 + 8, /* past siginfo, ucontext's head and fault_address */
};

const struct arch arch_arm64 = {
	.machine = EM_AARCH64,
	.bfd_cpu = "aarch64",
	.bfd_format = { "elf64-littleaarch64", "elf64-bigaarch64" },
	.isa = {
		.opcodes = opcodes,
		.opcode_count = ARRAY_SIZE(opcodes),
		.describe_access = arch_access_arm64,
		.triple = { "aarch64", "aarch64_be" },
		.model = "neoverse-n1",
		.extensions = TEXT_GLOBS("sve"),
		.cpu_option = "-mcpu=",
		.generic_cpus = TEXT_GLOBS("generic"),
	},
	.linkage = {
		.jump_slot = R_AARCH64_JUMP_SLOT,
		.glob_dat = R_AARCH64_GLOB_DAT,
		.irelative = R_AARCH64_IRELATIVE,
		.absolute64 = R_AARCH64_ABS64,
		.absolute32 = R_AARCH64_ABS32,
		.decode_stub = decode_stub,
	},
	.frames = {
		.registers = registers,
		.word_size = 8,
		.preserved = REGISTERS(19, 29) | REGISTERS(31, 31),
		.granules = ALIKE(46),
		.link = 30,
		.signature_bits = ~0ULL << 48,
		.record = ARCH_RECORD_ANYWHERE,
		.sigreturn = &trampoline,
		.decode = arch_decode_arm64,
		.shortest_call = 4,
		.longest_call = 4,
		.call_number = 8,
		.exit_number = 93,
		.kernel_roots = kernel_roots,
		.kernel_header_size = 0x10000,
	},
};

const struct arch arch_arm = {
	.machine = EM_ARM, .linkage.mode_bits = 1, /* Thumb */
};
