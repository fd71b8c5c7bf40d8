/* The frames of the template interpreter, and the codelets that build them. */
#ifndef LIBCOLLECT_RUNTIME_HOTSPOT_INTERPRETER_H
#define LIBCOLLECT_RUNTIME_HOTSPOT_INTERPRETER_H

#include "libcollect/runtime/hotspot/port.h"

/* The codelet that holds @pc, if it is one by which methods are entered. Otherwise it is empty. */
struct hotspot_range hotspot_interpreter_entry(struct hotspot_jvm *jvm, uint64_t pc);
/* The method and line of the frame at @fp. False if what is there is no such frame. @bytecode is
 * that register's value, or 0 for the one that the frame has saved.
 */
bool hotspot_interpreter_locate(struct hotspot_jvm *jvm, const struct hotspot_frame *frame,
				uint64_t fp, uint64_t bytecode, struct location *location);

#endif
