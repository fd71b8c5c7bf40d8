/* Names a frame of generated code, and leaves it. */
#ifndef LIBCOLLECT_RUNTIME_HOTSPOT_FRAME_H
#define LIBCOLLECT_RUNTIME_HOTSPOT_FRAME_H

#include "libcollect/runtime/hotspot/port.h"
#include "libcollect/runtime/hotspot/scope.h"

struct hotspot_step {
	size_t count; /* 0 if the frame has no name */
	struct location locations[HOTSPOT_MOST_INLINED]; /* from the innermost */
	struct hotspot_place caller;
	enum db_cut cause; /* if it has no caller */
};

/* Returns whether the frame has a caller. */
bool hotspot_frame_step(struct hotspot_jvm *jvm, const struct hotspot_frame *frame,
			struct hotspot_step *step);
/* Without a stack: the method that was compiled, with its line, or the stub. */
bool hotspot_locate(struct hotspot_jvm *jvm, uint64_t address, struct location *location);

#endif
