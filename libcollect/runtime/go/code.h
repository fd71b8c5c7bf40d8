/* What a walk needs to know of a binary's Go code, read from its file piece by piece and cached.
 * Addresses are link-time ones. The processes that run the binary share it.
 */
#ifndef LIBCOLLECT_RUNTIME_GO_CODE_H
#define LIBCOLLECT_RUNTIME_GO_CODE_H

#include "libcollect/runtime/go/machine.h"
#include "libcollect/task/binary.h"
#include "libimage/gotable.h"

/* What sets a function's frames apart. */
enum go_role {
	GO_PLAIN,
	GO_OUTERMOST,
	GO_SWITCH, /* it may have moved the stack pointer, even to another stack */
	GO_SCHEDULER, /* a switch after which the thread works for no goroutine */
	GO_GROWTH, /* a switch that enlarges a goroutine's stack, or preempts it */
	GO_PREEMPTION, /* shows that it is the latter */
	GO_CGO, /* the switch that calls C */
	GO_CALLBACK, /* the switch from C back to the goroutine */
	GO_PLACEHOLDER, /* stands on a goroutine's stack for a switch that is under way */
	GO_INJECTED, /* a signal's handler made it look called by the instruction that it interrupted */
	GO_HANDLER, /* called by the kernel for a signal */
	GO_TRAMPOLINE, /* where that returns to */
};

/* An address in Go's code. */
struct go_site {
	uint64_t function; /* its start */
	uint64_t callee; /* for a return address that follows a direct call; otherwise 0 */
	int32_t frame_size;
	uint8_t role;
};

struct go_code;

/* A reference, or NULL if @binary has no table that can be used. For @binary's own thread. */
struct go_code *go_code_get(struct binary *binary, const struct go_machine *machine);
void go_code_put(struct go_code *code);

/* False if it is not Go's code. */
bool go_code_site(struct go_code *code, uint64_t pc, bool is_return, struct go_site *site);

/* These three are for calls.c. */
const struct go_machine *go_code_machine(const struct go_code *code);
const struct gotable *go_code_table(const struct go_code *code);
size_t go_code_read(struct go_code *code, uint64_t address, void *to, size_t size);

#endif
