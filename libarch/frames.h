/* How each architecture that can be profiled lays out its registers and its stack. */
#ifndef LIBARCH_FRAMES_H
#define LIBARCH_FRAMES_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

/* This machine's registers go by their DWARF numbers, with the program counter last. */
#if defined(__aarch64__)
#define ARCH_MACHINE EM_AARCH64
#define ARCH_FIRST_ARGUMENT 0
#define ARCH_FP 29
#define ARCH_SP 31
#define ARCH_PC 32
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

struct arch_frames {
	const uint8_t *perf_numbers; /* of each register: see asm/perf_regs.h */
	uint8_t link; /* the register in which a call leaves its return address; 0 if it is pushed */
	uint64_t signature_bits; /* of a return address */
	/* A frame pointer points to the caller's, and then to the return address. */
	bool record_is_anywhere; /* in its frame, and not at the top */
	const struct arch_sigreturn *sigreturn; /* or NULL */
	uint32_t kernel_header_size; /* before _stext, in a kernel that lists no _text */
};

#endif
