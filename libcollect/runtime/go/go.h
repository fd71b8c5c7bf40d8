/* What the files of this folder share. A thread runs Go on three stacks: a goroutine's, its own
 * system stack, and one for signals. A sample has a copy of only the one that it was on.
 */
#ifndef LIBCOLLECT_RUNTIME_GO_GO_H
#define LIBCOLLECT_RUNTIME_GO_GO_H

#include "libcollect/runtime/go/calls.h"
#include "libcollect/runtime/memory.h"
#include "libcollect/runtime/runtime.h"
#include "libcollect/stack/walk.h"

#define GO_KNOWN_GAPS 61

/* One binary's Go code in one process. */
struct go {
	struct runtime runtime;
	struct go_code *code;
	const struct go_machine *machine;
	uint64_t bias;

	/* Of the walk under way. */
	struct frame callee; /* the frame before this one, in any language; zero at the first */
	bool has_met_signal;
	bool has_met_preemption;

	/* chain.c's */
	struct {
		struct go_gap gap;
		struct go_caller caller;
	} gaps[GO_KNOWN_GAPS];

	/* late.c's */
	struct memory memory;
	struct map sightings;
};

struct go_frame {
	struct go *go; /* whose code it is in: a plugin has its own */
	struct frame frame;
	struct go_site site;
};

/* From the innermost. */
struct go_callers {
	size_t count;
	struct frame frames[COLLECT_MAX_DEPTH];
};

/* frame.c. False if @frame is not in the Go code of any of the process's binaries. */
bool go_frame_find(const struct walk *walk, struct frame frame, struct go_frame *found);
/* Whether @caller, a return address, can be that of @callee. */
enum go_fit go_frame_fit(const struct go_frame *caller, const struct go_frame *callee);
/* Whether the frame pointer is that of @frame, if that lies at the stack pointer. */
bool go_frame_has_pointer(const struct go_frame *frame, const struct unwind *unwind);
/* The stack pointer of @frame, if @fp is its frame pointer. */
uint64_t go_frame_sp(const struct go_frame *frame, uint64_t fp);
/* Takes @unwind to the caller by the frame's size. False, with no change, if its stack ends first. */
bool go_frame_leave(const struct walk *walk, const struct go_frame *frame, struct unwind *unwind);
/* The same, but only to a caller that is shown to call @frame's function. */
bool go_frame_leave_checked(const struct walk *walk, const struct go_frame *frame,
			    struct unwind *unwind);

static inline bool go_knows(const struct unwind *unwind, unsigned int reg)
{
	return !(unwind->lost & 1ULL << reg);
}

/* The next four fill in the callers of @frame, which has the registers of @unwind. They return true
 * if those reach the outermost.
 */

/* chain.c: as many as the kernel's chain shows. @has_pointer says that the frame pointer is @frame's
 * own, and not still its caller's.
 */
bool go_chain_follow(struct walk *walk, const struct go_frame *frame, const struct unwind *unwind,
		     bool has_pointer, struct go_callers *callers);
/* late.c: all of them from the process's memory, or no change. The first completes a chain's. */
bool go_late_complete(struct walk *walk, const struct go_frame *frame, const struct unwind *unwind,
		      struct go_callers *callers);
bool go_late_cgo(struct walk *walk, const struct go_frame *frame, const struct unwind *unwind,
		 struct go_callers *callers);
bool go_late_growth(struct walk *walk, const struct go_frame *frame, const struct unwind *unwind,
		    struct go_callers *callers);
void go_late_free(struct go *go);

/* foreign.c: the start of the function in another language that holds @address, or 0. */
uint64_t go_foreign_function(const struct walk *walk, uint64_t address);
/* Whether a call of @entry can have become one of @function, through jumps. */
bool go_foreign_leads_to(const struct walk *walk, const struct go *go, uint64_t entry,
			 uint64_t function);

#endif
