/* Who was seen to call whom within one eval loop, in the readings of a process's threads. */
#ifndef LIBCOLLECT_RUNTIME_PYTHON_CALLS_H
#define LIBCOLLECT_RUNTIME_PYTHON_CALLS_H

#include "libcollect/runtime/python/history.h"
#include "libcollect/runtime/python/threads.h"

/* To a frame's caller or callee. */
struct python_edge {
	struct python_history frames;
	struct python_history lines; /* of the caller, with the frame */
};

/* A function's frame at one address. Frames lie end to end, so that address already tells most of
 * its callers apart. A generator's may lie anywhere, and has its thread's id in place of one.
 */
struct python_frame {
	uint64_t address;
	const struct python_code *code; /* NULL in the frame that stands for a loop itself */
	uint32_t number; /* from 1 */
	struct python_edge up;
	struct python_edge down;
	uint64_t end; /* the address at which it was seen to put its callee; or 0 */
	uint64_t loop_end; /* where on the native stack a sample last had its loop; or 0 */
	bool resumes_generators; /* and so may have callees between it and that address */
	bool is_recursive; /* a generator that was in one chain twice */
};

/* A zeroed one is empty. It points to code objects, so clear it with them. */
struct python_calls {
	struct map by_key;
	VEC(struct python_frame *) frames; /* by number */
};

/* Where an edge led at some time. */
struct python_call {
	bool is_known;
	const struct python_frame *frame; /* NULL at either end of a loop's frames */
	uint32_t line; /* the caller's; or 0 */
};

/* Takes in a @chain that was just read from the thread @tid. */
void python_calls_learn(struct python_calls *calls, struct python_codes *codes, uint32_t tid,
			const struct python_chain *chain);
/* These two give NULL for what has not been seen. @depth counts the loops further out. */
const struct python_frame *python_calls_frame(const struct python_calls *calls, uint64_t address,
					      const struct python_code *code);
const struct python_frame *python_calls_loop(const struct python_calls *calls, uint32_t tid,
					     size_t depth);
/* For a frame that is known to have been there at @time. */
struct python_call python_calls_caller(const struct python_calls *calls,
				       const struct python_frame *frame, uint64_t time);
struct python_call python_calls_callee(const struct python_calls *calls,
				       const struct python_frame *frame, uint64_t time);
/* Whether @frame has lately been seen beneath another that lay where @caller does, and not beneath
 * @caller. Its address then fits both.
 */
bool python_calls_has_rival(const struct python_calls *calls, const struct python_frame *caller,
			    const struct python_frame *frame);
/* The line from which @caller had called @callee, which may be NULL; 0 if it is not known. */
uint32_t python_calls_line(const struct python_calls *calls, const struct python_frame *caller,
			   const struct python_frame *callee, uint64_t time);

/* A sample has shown that @frame is the first of a loop whose native frame ends at @loop_end. */
void python_calls_anchor(struct python_calls *calls, const struct python_frame *frame,
			 uint64_t loop_end);

/* If so, no more frames are added. */
bool python_calls_are_full(const struct python_calls *calls);
void python_calls_clear(struct python_calls *calls);

#endif
