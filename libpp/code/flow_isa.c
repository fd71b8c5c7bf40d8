/* The instruction tables of x86, arm64 and POWER. */
#include "libpp/code/flow_isa.h"

#include <elf.h>
#include <fnmatch.h>

#define CONTROL(kind, operands, ...)                                    \
	{                                                               \
		TEXT_GLOBS(__VA_ARGS__), operands, 0, PP_CONTROL_##kind \
	}
#define INDIRECT(kind, operands, ...)                                                   \
	{                                                                               \
		TEXT_GLOBS(__VA_ARGS__), operands, PP_TRAIT_INDIRECT, PP_CONTROL_##kind \
	}
#define TRAIT(trait, operands, ...)                                                  \
	{                                                                            \
		TEXT_GLOBS(__VA_ARGS__), operands, PP_TRAIT_##trait, PP_CONTROL_NEXT \
	}

static const char *const x86_prefixes[] = { "bnd",    "notrack", "rep", "repz", "repnz", "data16",
					    "addr32", "rex*",	 "cs",	"ds",	NULL };

static const struct pp_isa_row x86[] = {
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

static const struct pp_isa_row arm64[] = {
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

static const struct pp_isa_row power[] = {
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

static const char *const no_prefixes[] = { NULL };

#define X86(name)                                                                                  \
	{                                                                                          \
		x86_prefixes, x86, ARRAY_SIZE(x86), { name, name }, "haswell", TEXT_GLOBS("avx2"), \
			"-march=", TEXT_GLOBS("x86-64", "x86-64-v2", "i?86")                       \
	}
#define POWER(little, big)                                                      \
	{                                                                       \
		no_prefixes, power, ARRAY_SIZE(power), { little, big }, "pwr9", \
			TEXT_GLOBS("POWER9*", "POWER1?*"),                      \
			"-mcpu=", TEXT_GLOBS("power[4-8]", "powerpc*")          \
	}

static const struct {
	uint16_t machine;
	struct pp_isa isa;
} machines[] = {
	{ EM_X86_64, X86("x86_64") },
	{ EM_386, X86("i686") },
	{ EM_AARCH64,
	  { no_prefixes,
	    arm64,
	    ARRAY_SIZE(arm64),
	    { "aarch64", "aarch64_be" },
	    "neoverse-n1",
	    TEXT_GLOBS("sve"),
	    "-mcpu=",
	    TEXT_GLOBS("generic") } },
	{ EM_PPC64, POWER("powerpc64le", "powerpc64") },
	{ EM_PPC, POWER("powerpcle", "powerpc") },
};

const struct pp_isa *pp_isa_find(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (machines[i].machine == machine)
			return &machines[i].isa;
	return NULL;
}

void pp_isa_classify(const struct pp_isa *isa, struct pp_instruction *instruction)
{
	char text[96], *operands = text, *mnemonic;

	/* What follows a < is the name of a symbol. */
	snprintf(text, sizeof(text), "%.*s", (int)strcspn(instruction->text, "<"),
		 instruction->text);
	do {
		mnemonic = strsep(&operands, " \t");
		operands = operands ? operands + strspn(operands, " \t") : NULL;
	} while (operands && text_matches(isa->prefixes, mnemonic));

	for (const struct pp_isa_row *row = isa->rows; row < isa->rows + isa->row_count; row++) {
		if (!text_matches(row->mnemonics, mnemonic) ||
		    (row->operands && fnmatch(row->operands, operands ?: "", 0)))
			continue;
		instruction->traits |= row->traits;
		instruction->control = instruction->control ?: row->control;
	}
}
