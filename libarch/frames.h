/* How each architecture that can be profiled lays out its registers and its stack. */
#ifndef LIBARCH_FRAMES_H
#define LIBARCH_FRAMES_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#include "libarch/step.h"

/* This machine's registers, in the order of their DWARF numbers, with the program counter last.
 * The first argument is that of a system call, which a 32-bit task may pass in another register.
 */
#if defined(__aarch64__)
#define ARCH_MACHINE EM_AARCH64
#define ARCH_FIRST_ARGUMENT 0
#define ARCH_NARROW_FIRST_ARGUMENT 0
#define ARCH_FP 29
#define ARCH_SP 31
#define ARCH_PC 32
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
/* r0 to r31, the link register. */
#define ARCH_MACHINE EM_PPC64
#define ARCH_FIRST_ARGUMENT 3
#define ARCH_NARROW_FIRST_ARGUMENT 3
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
#define ARCH_NARROW_FIRST_ARGUMENT 3
#define ARCH_FP 6
#define ARCH_SP 7
#define ARCH_PC 16
#endif
#define ARCH_REGISTERS (ARCH_PC + 1)

/* A signal trampoline that has no usable unwind rules, and so is known by its code. */
struct arch_sigreturn {
	const char *code;
	size_t size;
	int32_t registers_at; /* the interrupted ones, from the stack pointer */
	const uint8_t *places; /* of each of ours among them; NULL if the order is the same */
};

/* What others call a register. */
#define ARCH_NO_REGISTER UINT8_MAX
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

struct arch_frames {
	const struct arch_register *registers; /* NULL if stacks cannot be unwound */
	uint8_t word_size;
	uint64_t preserved; /* a bit for each register that a call leaves as it was */
	/* The length of a scalable vector, in units of 8 bytes, which the size of a frame can depend
	 * on. 0 if there is no such register.
	 */
	struct arch_register granules;
	uint8_t link; /* the register in which a call leaves its return address; 0 if it is pushed */
	uint64_t signature_bits; /* of a return address */
	enum arch_frame_record record;
	const struct arch_sigreturn *sigreturn; /* or NULL */

	arch_decode_fn decode;
	uint8_t shortest_call; /* bytes */
	uint8_t longest_call;
	uint8_t call_number; /* the registers of a system call */
	uint8_t call_result;
	int32_t exit_number; /* the system call that ends a thread */
	/* A precise sample in user mode comes with registers of two moments. */
	bool mixes_registers;

	/* Globs for the kernel's functions that nothing calls: where its stacks begin. */
	const char *const *kernel_roots;
	/* Likewise, those in which an NMI may find the user's registers not yet saved; or NULL. */
	const char *const *kernel_entries;
	/* The kernel's call chains mark each program counter, and have the link register next. */
	bool chains_have_link;
	uint32_t kernel_header_size; /* before _stext, in a kernel that lists no _text */
};

#endif
