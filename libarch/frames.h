/* How each architecture that can be profiled lays out its registers and its stack. */
#ifndef LIBARCH_FRAMES_H
#define LIBARCH_FRAMES_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

/* This machine's registers, in the order of their DWARF numbers, with the program counter last. */
#if defined(__aarch64__)
#define ARCH_MACHINE EM_AARCH64
#define ARCH_FIRST_ARGUMENT 0
#define ARCH_FP 29
#define ARCH_SP 31
#define ARCH_PC 32
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
/* r0 to r31, the link register. */
#define ARCH_MACHINE EM_PPC64
#define ARCH_FIRST_ARGUMENT 3
#define ARCH_SP 1
#define ARCH_FP 31
#define ARCH_PC 33
#else
#ifdef __x86_64__
#define ARCH_MACHINE EM_X86_64
#else
#define ARCH_MACHINE EM_NONE
#endif
/* rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip. */
#define ARCH_FIRST_ARGUMENT 5
#define ARCH_FP 6
#define ARCH_SP 7
#define ARCH_PC 16
#endif
#define ARCH_REGISTERS (ARCH_PC + 1)

/* A signal trampoline that has no usable unwind rules, and so is known by its code. */
struct arch_sigreturn {
	uint32_t code[2];
	int32_t registers_at; /* the interrupted ones, in our order, from the stack pointer */
};

/* What others call a register. */
struct arch_register {
	uint8_t dwarf;
	uint8_t perf; /* see asm/perf_regs.h */
};

/* How to leave a function that has no unwind rules. */
enum arch_frame_record {
	/* The frame pointer points to the caller's, which the return address follows. */
	ARCH_RECORD_AT_TOP,
	ARCH_RECORD_ANYWHERE, /* the same, but it does not show where the frame ends */
	/* The stack pointer points to the caller's, whose frame holds the return address. The
	 * outermost function has 0 for one or the other.
	 */
	ARCH_BACK_CHAIN,
};
#define ARCH_BACK_CHAIN_RETURN_AT 16
/* A scalable vector has a power of two of them. */
#define ARCH_LEAST_GRANULES 2
#define ARCH_MOST_GRANULES 32
#define ARCH_CALL_BYTES 5 /* the longest direct call */

struct arch_frames {
	const struct arch_register *registers; /* NULL if stacks cannot be unwound */
	/* The length of a scalable vector, in units of 8 bytes, which the size of a frame can depend
	 * on. 0 if there is no such register.
	 */
	struct arch_register granules;
	uint8_t link; /* the register in which a call leaves its return address; 0 if it is pushed */
	uint64_t signature_bits; /* of a return address */
	enum arch_frame_record record;
	const struct arch_sigreturn *sigreturn; /* or NULL */

	/* Where a precise sample in user mode comes with registers of two moments; otherwise NULL.
	 * Whether a direct call ends @code. If so, *@distance is from that end to the callee.
	 */
	bool (*decode_call)(const uint8_t code[ARCH_CALL_BYTES], int64_t *distance);

	/* Globs for the kernel's functions that nothing calls: where its stacks begin. */
	const char *const *kernel_roots;
	/* The kernel's call chains mark each program counter, and have the link register next. */
	bool chains_have_link;
	uint32_t kernel_header_size; /* before _stext, in a kernel that lists no _text */
};

#endif
