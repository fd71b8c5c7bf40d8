/* Takes the registers that unwinding needs: those that calls preserve, and the program counter. */
#ifndef LIBHEAP_REGISTERS_H
#define LIBHEAP_REGISTERS_H

#include "libarch/frames.h"

/* They describe the caller's own frame, which must last until the stack has been copied. @values
 * are in the order of libarch/frames.h.
 */
__attribute__((always_inline)) static inline void heap_take_registers(uint64_t *values)
{
#if defined(__x86_64__)
	__asm__ volatile("mov %%rbx, 3*8(%0)\n"
			 "mov %%rbp, 6*8(%0)\n"
			 "mov %%rsp, 7*8(%0)\n"
			 ".irp n, 12, 13, 14, 15\n"
			 "mov %%r\\n, \\n*8(%0)\n"
			 ".endr\n"
			 "lea 0(%%rip), %%rax\n"
			 "mov %%rax, 16*8(%0)"
			 :
			 : "r"(values)
			 : "rax", "memory");
#elif defined(__aarch64__)
	__asm__ volatile(".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n"
			 "str x\\n, [%0, \\n*8]\n"
			 ".endr\n"
			 "mov x9, sp\n"
			 "str x9, [%0, 31*8]\n"
			 "adr x9, .\n"
			 "str x9, [%0, 32*8]"
			 :
			 : "r"(values)
			 : "x9", "memory");
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
	__asm__ volatile(".irp n, 1, 2, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27\n"
			 "std \\n, \\n*8(%0)\n"
			 ".endr\n"
			 ".irp n, 28, 29, 30, 31\n"
			 "std \\n, \\n*8(%0)\n"
			 ".endr\n"
			 "mflr 0\n"
			 "std 0, 32*8(%0)\n"
			 "bcl 20, 31, 1f\n"
			 "1: mflr 0\n"
			 "std 0, 33*8(%0)"
			 :
			 : "b"(values)
			 : "r0", "lr", "memory");
#endif
}

#endif
