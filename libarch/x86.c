/* x86-64 and i386. */
#include <endian.h>
#include <string.h>

#include "libarch/internal.h"

static const char *const prefixes[] = { "bnd",	  "notrack", "rep",  "repz", "repnz",
					"data16", "addr32",  "rex*", "cs",   "ds",
					"{vex}",  "{evex}",  NULL };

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
	TRAIT(SAVED_REGISTER, "%rbx", "push"),
	TRAIT(SETS_FRAME, "%[er]sp,%[er]bp", "mov"),
	TRAIT(SAVES, "%[er]b[xp]", "push"),
	TRAIT(SAVES, "%r1[2-5]", "push"),
	TRAIT(SAVES, "%e[sd]i", "push"),
	TRAIT(RETURN, NULL, "ret*"),
};

#define STUB_SIZE 16

static uint32_t read32(const uint8_t *bytes)
{
	uint32_t value;

	memcpy(&value, bytes, sizeof(value));
	return le32toh(value);
}

static uint64_t read64(const uint8_t *bytes)
{
	return (uint64_t)read32(bytes + 4) << 32 | read32(bytes);
}

/* Steps over an instruction of @size bytes, if it begins with @opcode. */
static bool take(struct arch_stub *rest, const char *opcode, size_t size)
{
	if (rest->room < size || memcmp(rest->code, opcode, strlen(opcode)))
		return false;
	rest->address += size;
	rest->code += size;
	rest->room -= size;
	return true;
}

static int32_t last_operand(const struct arch_stub *rest)
{
	return read32(rest->code - 4);
}

/* With IBT a second stub, used until the symbol is bound, pushes which relocation is its own. */
static bool take_lazy_stub(struct arch_stub *rest)
{
	return take(rest, "\xf3\x0f\x1e", 4) && take(rest, "\x68", 5); /* endbr; push */
}

static uint64_t decode_stub_64(const struct arch_plt *plt, struct arch_stub *stub)
{
	struct arch_stub rest = *stub;

	stub->size = STUB_SIZE;
	if (take_lazy_stub(&rest)) {
		uint64_t at = (uint32_t)last_operand(&rest) * (uint64_t)sizeof(Elf64_Rela);

		return at + 8 <= plt->relocations_size ? read64(plt->relocations + at) : 0;
	}
	take(&rest, "\x41\xbb", 6); /* mold's mov $index */
	take(&rest, "\xf2", 1); /* bnd */
	if (take(&rest, "\xff\x25", 6)) /* jmp *offset(%rip) */
		return rest.address + last_operand(&rest);
	return 0;
}

static uint64_t decode_stub_32(const struct arch_plt *plt, struct arch_stub *stub)
{
	struct arch_stub rest = *stub;

	stub->size = STUB_SIZE;
	if (take_lazy_stub(&rest)) {
		uint64_t at = (uint32_t)last_operand(&rest);

		return at + 4 <= plt->relocations_size ? read32(plt->relocations + at) : 0;
	}
	take(&rest, "\xb9", 5); /* mold's mov $index */
	take(&rest, "\xf2", 1); /* bnd */
	if (take(&rest, "\xff\x25", 6)) /* jmp *slot */
		return last_operand(&rest);
	if (plt->got && take(&rest, "\xff\xa3", 6)) /* jmp *offset(%ebx) */
		return plt->got + last_operand(&rest);
	return 0;
}

static const struct arch_register registers[] = {
	{ .dwarf = 0, .perf = 0 },   { .dwarf = 1, .perf = 3 },	  { .dwarf = 2, .perf = 2 },
	{ .dwarf = 3, .perf = 1 },   { .dwarf = 4, .perf = 4 },	  { .dwarf = 5, .perf = 5 },
	{ .dwarf = 6, .perf = 6 },   { .dwarf = 7, .perf = 7 },	  { .dwarf = 8, .perf = 16 },
	{ .dwarf = 9, .perf = 17 },  { .dwarf = 10, .perf = 18 }, { .dwarf = 11, .perf = 19 },
	{ .dwarf = 12, .perf = 20 }, { .dwarf = 13, .perf = 21 }, { .dwarf = 14, .perf = 22 },
	{ .dwarf = 15, .perf = 23 }, { .dwarf = 16, .perf = 8 },
};

/* A 32-bit task's are the lower halves of those, so they keep their places. */
#define ABSENT                            \
	{                                 \
		.dwarf = ARCH_NO_REGISTER \
	}
static const struct arch_register narrow_registers[] = {
	{ .dwarf = 0 }, { .dwarf = 2 }, { .dwarf = 1 }, { .dwarf = 3 }, { .dwarf = 6 },
	{ .dwarf = 7 }, { .dwarf = 5 }, { .dwarf = 4 }, ABSENT,		ABSENT,
	ABSENT,		ABSENT,		ABSENT,		ABSENT,		ABSENT,
	ABSENT,		{ .dwarf = 8 },
};

/* The C library's, for which musl has no rules. */
static const struct arch_sigreturn trampoline = {
	.code = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", /* mov $15, %rax; syscall */
	.size = 9,
	.registers_at = 40, /* past ucontext's head */
	.places = (const uint8_t[]){ 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16 },
};

/* perf_get_regs_user() knows only of an NMI that lands once the thread's own stack is in use. */
static const char *const kernel_entries[] = { "entry_SYSCALL_64", "entry_SYS*_compat", "asm_*",
					      "error_entry",	  "sync_regs",	       NULL };

/* From arch/x86/entry, arch/x86/kernel/head_64.S and arch/x86/xen. */
static const char *const kernel_roots[] = { "entry_*",
					    "asm_*",
					    "ret_from_fork*",
					    "*startup_64*",
					    "start_cpu*",
					    "*_start_kernel",
					    "start_secondary",
					    "*_return_to_usermode",
					    "syscall_return_via_sysret",
					    "sysret32_from_system_call",
					    "common_interrupt_return",
					    "native_irq_return_*",
					    "end_repeat_nmi",
					    "rewind_stack_*",
					    "int80_emulation",
					    "xen_entry_*",
					    "xen_sys*_target",
					    "xen_asm_*",
					    "exc_xen_*",
					    "startup_xen",
					    "cpu_bringup_and_idle",
					    NULL };

#define ISA(target)                                                                            \
	{                                                                                      \
		.prefixes = prefixes, .opcodes = opcodes, .opcode_count = ARRAY_SIZE(opcodes), \
		.describe_access = arch_access_x86, .triple = { target, target },              \
		.model = "haswell", .extensions = TEXT_GLOBS("avx2"), .cpu_option = "-march=", \
		.generic_cpus = TEXT_GLOBS("x86-64", "x86-64-v2", "i?86"),                     \
	}

const struct arch arch_x86_64 = {
	.machine = EM_X86_64,
	.bfd_cpu = "i386:x86-64",
	.bfd_format = { "elf64-x86-64", "elf64-big" },
	.isa = ISA("x86_64"),
	.linkage = {
		.jump_slot = R_X86_64_JUMP_SLOT,
		.glob_dat = R_X86_64_GLOB_DAT,
		.irelative = R_X86_64_IRELATIVE,
		.absolute64 = R_X86_64_64,
		.absolute32 = R_X86_64_32,
		.decode_stub = decode_stub_64,
	},
	.frames = {
		.registers = registers,
		.word_size = 8,
		.preserved = REGISTERS(3, 3) | REGISTERS(6, 7) | REGISTERS(12, 15),
		.record = ARCH_RECORD_AT_TOP,
		.sigreturn = &trampoline,
		.decode = arch_decode_x86_64,
		.shortest_call = 2,
		.longest_call = 7,
		.exit_number = 60,
		.mixes_registers = true,
		.kernel_roots = kernel_roots,
		.kernel_entries = kernel_entries,
	},
	.narrow = &arch_i386,
};

const struct arch arch_i386 = {
	.machine = EM_386,
	.bfd_cpu = "i386",
	.bfd_format = { "elf32-i386", "elf32-big" },
	.isa = ISA("i686"),
	.linkage = {
		.jump_slot = R_386_JMP_SLOT,
		.glob_dat = R_386_GLOB_DAT,
		.irelative = R_386_IRELATIVE,
		.decode_stub = decode_stub_32,
	},
	.frames = {
		.registers = narrow_registers,
		.word_size = 4,
		.preserved = REGISTERS(3, 7),
		.record = ARCH_RECORD_AT_TOP,
		.decode = arch_decode_i386,
		.shortest_call = 2,
		.longest_call = 7,
		.exit_number = 1,
	},
};
