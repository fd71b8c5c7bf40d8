/* POWER. */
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
};

#define ISA(little, big)                                                                      \
	{                                                                                     \
		.opcodes = opcodes, .opcode_count = ARRAY_SIZE(opcodes),                      \
		.triple = { little, big }, .model = "pwr9",                                   \
		.extensions = TEXT_GLOBS("POWER9*", "POWER1?*"),                              \
		.cpu_option = "-mcpu=", .generic_cpus = TEXT_GLOBS("power[4-8]", "powerpc*"), \
	}

const struct arch arch_ppc64 = {
	.machine = EM_PPC64,
	.isa = ISA("powerpc64le", "powerpc64"),
};

const struct arch arch_ppc = {
	.machine = EM_PPC,
	.isa = ISA("powerpcle", "powerpc"),
};
