/* x86-64, and i386 as far as reports need it. */
#include "libarch/internal.h"

static const char *const prefixes[] = { "bnd",	  "notrack", "rep", "repz", "repnz", "data16",
					"addr32", "rex*",    "cs",  "ds",   NULL };

static const struct arch_opcode opcodes[] = {
	INDIRECT(CALL, "\\**", "call*"),
	INDIRECT(JUMP, "\\**", "jmp*"),
	CONTROL(CALL, NULL, "call*"),
	CONTROL(JUMP, NULL, "jmp*"),
	CONTROL(BRANCH, NULL, "j*", "loop*", "xbegin"),
	CONTROL(STOP, NULL, "ret*", "iret*", "sysret*", "ud2", "int3"),
	TRAIT(NOP, NULL, "nop*", "int3"),
	TRAIT(NOP, "%ax,%ax", "xchg"),
	TRAIT(NOP, "0x0(%e[sd]i*),%e[sd]i", "lea"),
	TRAIT(DIVIDES, NULL, "div*", "idiv*", "vdiv*", "sqrt*", "vsqrt*", "fdiv*", "fsqrt",
	      "fprem*"),
	TRAIT(ATOMIC, NULL, "lock", "mfence"),
	TRAIT(ATOMIC, "*(*", "xchg*"),
	TRAIT(SYSTEM_CALL, NULL, "syscall", "sysenter", "int"),
	TRAIT(SCALAR_FLOAT, NULL, "adds[sd]", "subs[sd]", "muls[sd]", "divs[sd]", "sqrts[sd]",
	      "vadds[sd]", "vsubs[sd]", "vmuls[sd]", "vdivs[sd]", "vsqrts[sd]", "vf*[123]s[sd]",
	      "fadd*", "fsub*", "fmul*", "fdiv*"),
	TRAIT(VECTOR, NULL, "addp[sd]", "subp[sd]", "mulp[sd]", "divp[sd]", "sqrtp[sd]",
	      "vaddp[sd]", "vsubp[sd]", "vmulp[sd]", "vdivp[sd]", "vsqrtp[sd]", "vf*[123]p[sd]",
	      "padd*", "psub*", "pmul*", "pmadd*", "pcmp*", "pmin*", "pmax*", "vpadd*", "vpsub*",
	      "vpmul*", "vpmadd*", "vpcmp*", "vpmin*", "vpmax*", "vptest*"),
	TRAIT(WIDE_MOVE, "*(*", "mov[au]p[sd]", "movdq*", "movnt*", "vmov[au]p[sd]", "vmovdq*",
	      "vmovnt*", "movs", "movs[bwlq]", "stos*"),
	TRAIT(EXTENDED, "*%[xyz]mm*", "v*"),
	TRAIT(FRAME, "*(%[er]bp)*", "*"),
	TRAIT(SAVED_REGISTER, "*%r1[2-5]*", "*"),
};

#define ISA(target)                                                                            \
	{                                                                                      \
		.prefixes = prefixes, .opcodes = opcodes, .opcode_count = ARRAY_SIZE(opcodes), \
		.triple = { target, target }, .model = "haswell",                              \
		.extensions = TEXT_GLOBS("avx2"), .cpu_option = "-march=",                     \
		.generic_cpus = TEXT_GLOBS("x86-64", "x86-64-v2", "i?86"),                     \
	}

const struct arch arch_x86_64 = {
	.machine = EM_X86_64,
	.isa = ISA("x86_64"),
};

const struct arch arch_i386 = {
	.machine = EM_386,
	.isa = ISA("i686"),
};
