/* What differs between architectures in Go's frames and calls. */
#ifndef LIBCOLLECT_RUNTIME_GO_MACHINE_H
#define LIBCOLLECT_RUNTIME_GO_MACHINE_H

#include "libarch/frames.h"
#include "libutil/util.h"

#define GO_WORD sizeof(uint64_t)
#define GO_CGO_LAYOUTS 2

enum go_use {
	GO_USE_NONE,
	GO_USE_CALL,
	GO_USE_JUMP,
	GO_USE_JUMP_THROUGH, /* the target is a word that holds the destination */
	GO_USE_ADDRESS, /* it is put into a register */
};

/* An instruction that names an address. */
struct go_reference {
	enum go_use use;
	uint8_t size;
	uint64_t target;
};

/* Where runtime.asmcgocall keeps the way back, from its stack pointer while it calls C. */
struct go_cgo_layout {
	uint8_t goroutine_at;
	uint8_t depth_at; /* without a goroutine, the former stack pointer */
};

struct go_machine {
	uint16_t machine;
	/* The register in which a call leaves its return address, which a function with a frame
	 * then keeps at its stack pointer. 0 if calls push it.
	 */
	uint8_t link;
	uint8_t alignment; /* of instructions */
	uint8_t call_size; /* of a direct one */
	uint8_t injected_size; /* what a signal's handler pushes to save the link register */
	/* For each of our registers, its word in a signal's frame. NULL if Go has no trampoline. */
	const uint8_t *signal_words;
	struct go_cgo_layout cgo[GO_CGO_LAYOUTS]; /* those that are zero are unused */
	/* Takes the @size bytes of @code, which lie at @address, to begin an instruction. */
	struct go_reference (*decode)(const uint8_t *code, size_t size, uint64_t address);
};

/* NULL if Go's frames are not known for that e_machine. */
const struct go_machine *go_machine_find(uint16_t machine);

#endif
