/* POWER. */
#include <string.h>

#include "libarch/internal.h"

static const struct arch_opcode opcodes[] = {
	INDIRECT(CALL, NULL, "bctrl"),
	INDIRECT(JUMP, NULL, "bctr"),
	CONTROL(CALL, NULL, "bl", "bla"),
	CONTROL(JUMP, NULL, "b", "ba"),
	CONTROL(STOP, NULL, "blr", "trap", "rfid"),
	/* A conditional return is a branch with no target. */
	CONTROL(BRANCH, NULL, "beq*", "bne*", "blt*", "ble*", "bgt*", "bge*", "bso*", "bns*",
		"bdnz*", "bdz*", "bc", "bc[-+]"),
	TRAIT(NOP, NULL, "nop"),
	TRAIT(NOP, "r2,r2,0", "ori"),
	TRAIT(DIVIDES, NULL, "div*", "mod[su][wd]", "fdiv*", "fsqrt*", "x[sv]div*", "x[sv]sqrt*"),
	TRAIT(ATOMIC, NULL, "l[bhwdq]arx", "st[bhwdq]cx.", "sync", "hwsync"),
	TRAIT(SYSTEM_CALL, NULL, "sc", "scv"),
	TRAIT(SCALAR_FLOAT, NULL, "fadd*", "fsub*", "fmul*", "fdiv*", "fsqrt*", "fmadd*", "fmsub*",
	      "fnm*", "xsadd*", "xssub*", "xsmul*", "xsdiv*", "xsmadd*", "xsmsub*", "xsnm*"),
	TRAIT(VECTOR, NULL, "xvadd*", "xvsub*", "xvmul*", "xvdiv*", "xvmadd*", "xvmsub*", "xvnm*",
	      "vadd*", "vsub*", "vmul*", "vmadd*", "vcmp*"),
	TRAIT(WIDE_MOVE, NULL, "lxv*", "stxv*", "lvx", "stvx"),
	TRAIT(EXTENDED, NULL, "lxv", "lxvx", "lxvp*", "stxv", "stxvx", "stxvp*", "maddld", "mod*",
	      "pld", "paddi"),
	TRAIT(FRAME, "*(r31)", "l*", "st*"),
	TRAIT(SAVED_REGISTER, "r2[0-9],*", "*"),
	TRAIT(SETS_FRAME, "r31,r1", "mr"),
	TRAIT(SAVES, "r1[4-9],*(r1)", "std"),
	TRAIT(SAVES, "r[23][0-9],*(r1)", "std"),
	TRAIT(RETURN, NULL, "blr", "b??lr", "b??lr[-+]"),
};

/* Call stubs lie among the code. GNU ld and lld each have a way to name them. */
static const char *stub_callee(const char *symbol)
{
	const char *mark = strstr(symbol, ".plt_call.");

	if (mark)
		return mark + strlen(".plt_call.");
	if (text_starts_with(symbol, "__plt_"))
		return symbol + strlen("__plt_");
	return NULL;
}

static const struct arch_register registers[] = {
	ALIKE_16(0),
	ALIKE_16(16),
	{ .dwarf = 65, .perf = 36 }, /* the link register */
	/* The program counter, as the vDSO's signal frame numbers it. */
	{ .dwarf = 67, .perf = 32 },
};

/* From arch/powerpc/kernel: interrupt_64.S, exceptions-64s.S and head_64.S. */
static const char *const kernel_roots[] = { "system_call_*common*", "system_call_vectored*",
					    "*_common_virt",	    "*_common_real",
					    "data_access*_common",  "instruction_access*_common",
					    "decrementer_common",   "hardware_interrupt_common",
					    "*interrupt_return*",   "ret_from_*",
					    "start_kernel_thread",  "start_here_common",
					    "start_secondary_*",    NULL };

#define ISA(little, big)                                                                          \
	{                                                                                         \
		.opcodes = opcodes, .opcode_count = ARRAY_SIZE(opcodes),                          \
		.describe_access = arch_access_power, .triple = { little, big }, .model = "pwr9", \
		.extensions = TEXT_GLOBS("POWER9*", "POWER1?*"),                                  \
		.cpu_option = "-mcpu=", .generic_cpus = TEXT_GLOBS("power[4-8]", "powerpc*"),     \
	}

const struct arch arch_ppc64 = {
	.machine = EM_PPC64,
	.bfd_cpu = "powerpc:common64",
	.bfd_format = { "elf64-powerpcle", "elf64-powerpc" },
	.isa = ISA("powerpc64le", "powerpc64"),
	.linkage = {
		.absolute64 = R_PPC64_ADDR64,
		.absolute32 = R_PPC64_ADDR32,
		.stub_callee = stub_callee,
		.descriptor_section = ".opd", /* in big-endian files */
	},
	.frames = {
		.registers = registers,
		.word_size = 8,
		.preserved = REGISTERS(1, 1) | REGISTERS(14, 31),
		.link = 32,
		.record = ARCH_BACK_CHAIN,
		.decode = arch_decode_power,
		.shortest_call = 4,
		.longest_call = 4,
		.call_result = 3,
		.exit_number = 1,
		.kernel_roots = kernel_roots,
		.chains_have_link = true,
	},
};

const struct arch arch_ppc = {
	.machine = EM_PPC,
	.bfd_cpu = "powerpc:common",
	.bfd_format = { "elf32-powerpcle", "elf32-powerpc" },
	.isa = ISA("powerpcle", "powerpc"),
};
