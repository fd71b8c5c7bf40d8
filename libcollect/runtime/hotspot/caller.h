/* Finds the caller of a frame whose end is in doubt. */
#ifndef LIBCOLLECT_RUNTIME_HOTSPOT_CALLER_H
#define LIBCOLLECT_RUNTIME_HOTSPOT_CALLER_H

#include "libcollect/runtime/hotspot/port.h"

/* The address that a compiled frame will return to, even if it has been deoptimised. */
uint64_t hotspot_original_pc(const struct hotspot_blob *blob, const struct hotspot_frame *frame,
			     struct hotspot_place at);
/* Whether @pc is where a virtual thread goes for the frames that it has left on the heap. */
bool hotspot_is_return_barrier(struct hotspot_jvm *jvm, uint64_t pc);
/* Whether @caller is a frame that can have called a Java method. */
bool hotspot_caller_is_sound(struct hotspot_jvm *jvm, const struct hotspot_frame *frame,
			     struct hotspot_place caller);

/* Each of these returns false if no caller bears checking. */
bool hotspot_caller_of_frameless(struct hotspot_jvm *jvm, const struct hotspot_frame *frame,
				 struct hotspot_place *caller);
/* For a built frame that is not at one of its sites, and so may have pushed something. */
bool hotspot_caller_of_compiled(struct hotspot_jvm *jvm, const struct hotspot_blob *blob,
				const struct hotspot_frame *frame, struct hotspot_place *caller);
/* For one that has saved all registers and called the VM, to mend the call that reached it. */
bool hotspot_caller_of_adapter(struct hotspot_jvm *jvm, const struct hotspot_frame *frame,
			       struct hotspot_place *caller);
bool hotspot_caller_of_stub(struct hotspot_jvm *jvm, const struct hotspot_blob *blob,
			    const struct hotspot_frame *frame, struct hotspot_place *caller);

#endif
