/* arm64. */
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
	TRAIT(ATOMIC, NULL, "ldx[rp]*", "ldax[rp]*", "stx[rp]*", "stlx[rp]*", "cas*", "swp*",
	      "ldadd*", "ldclr*", "ldset*", "ldeor*", "stadd*", "stclr*", "stset*", "dmb"),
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
};

const struct arch arch_arm64 = {
	.machine = EM_AARCH64,
	.isa = {
		.opcodes = opcodes,
		.opcode_count = ARRAY_SIZE(opcodes),
		.triple = { "aarch64", "aarch64_be" },
		.model = "neoverse-n1",
		.extensions = TEXT_GLOBS("sve"),
		.cpu_option = "-mcpu=",
		.generic_cpus = TEXT_GLOBS("generic"),
	},
};
