/* What differs between HotSpot's architectures. In both a frame ends with its caller's frame
 * pointer and the return address. A port only proposes callers: caller.c checks them.
 */
#ifndef LIBCOLLECT_RUNTIME_HOTSPOT_PORT_H
#define LIBCOLLECT_RUNTIME_HOTSPOT_PORT_H

#include "libcollect/runtime/hotspot/blob.h"
#include "libcollect/stack/unwind.h"

#define HOTSPOT_REGISTERS 31
#define HOTSPOT_MOST_FRAMELESS 4
/* The frame pointer and the return address. */
#define HOTSPOT_RECORD_BYTES (2 * HOTSPOT_WORD)
/* In an interpreted frame, in words below its frame pointer. */
#define HOTSPOT_SENDER_SP_SLOT 1
#define HOTSPOT_METHOD_SLOT 3

/* The registers that make a frame. Each is 0 if it is unknown. */
struct hotspot_place {
	uint64_t pc;
	uint64_t sp;
	uint64_t fp;
};

struct hotspot_frame {
	struct hotspot_place at;
	bool is_return; /* it has made a call, and so is whole */
	uint64_t registers[HOTSPOT_REGISTERS]; /* by their DWARF numbers; 0 if unknown */
	const struct unwind *stack; /* only its copy is used */
};

/* Of an interpreted frame. */
enum hotspot_stage {
	HOTSPOT_BUILT,
	HOTSPOT_ENTERING, /* the method is in its register */
	HOTSPOT_LEAVING, /* the method is forgotten */
};

struct hotspot_port {
	uint8_t method_register;
	uint8_t bytecode_register;
	uint8_t bytecode_slot; /* where the frame saves that at a call */

	/* Whether a call ends at @pc. *@target is 0 unless the code shows where it leads. */
	bool (*follows_call)(struct hotspot_jvm *jvm, uint64_t pc, uint64_t *target);
	/* The rest are for frames that were interrupted. If the code is in a prologue or an epilogue,
	 * this gives the caller and returns true.
	 */
	bool (*leave_unbuilt)(struct hotspot_jvm *jvm, const struct hotspot_blob *blob,
			      const struct hotspot_frame *frame, struct hotspot_place *caller);
	/* The possible callers of code with no frame, from the likeliest. Returns how many. */
	size_t (*leave_frameless)(struct hotspot_jvm *jvm, const struct hotspot_frame *frame,
				  struct hotspot_place callers[HOTSPOT_MOST_FRAMELESS]);
	/* @entry is the codelet that it is in, if that enters methods, and otherwise empty. Unless the
	 * frame is built it gives the caller, whose pc is 0 if the codelet never builds one.
	 */
	enum hotspot_stage (*interpreter_stage)(struct hotspot_jvm *jvm, struct hotspot_range entry,
						const struct hotspot_frame *frame,
						struct hotspot_place *caller);
};

extern const struct hotspot_port hotspot_x86_64, hotspot_arm64;

/* 0 if the copy does not hold it. */
static inline uint64_t hotspot_stack_word(const struct hotspot_frame *frame, uint64_t address)
{
	uint64_t value;

	return unwind_read(frame->stack, address, &value) ? value : 0;
}

static inline uint64_t hotspot_frame_slot(const struct hotspot_frame *frame, uint64_t fp,
					  unsigned int slot)
{
	return hotspot_stack_word(frame, fp - slot * HOTSPOT_WORD);
}

/* The caller whose frame pointer and return address are at @record. */
static inline struct hotspot_place hotspot_caller_at(const struct hotspot_frame *frame,
						     uint64_t record)
{
	return (struct hotspot_place){ .pc = hotspot_stack_word(frame, record + HOTSPOT_WORD),
				       .sp = record + HOTSPOT_RECORD_BYTES,
				       .fp = hotspot_stack_word(frame, record) };
}

#endif
