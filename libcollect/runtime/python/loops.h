/* The native frames of the eval loop in one sample, and the Python frames that each was running. */
#ifndef LIBCOLLECT_RUNTIME_PYTHON_LOOPS_H
#define LIBCOLLECT_RUNTIME_PYTHON_LOOPS_H

#include "libcollect/runtime/python/code.h"
#include "libcollect/stack/unwind.h"

/* A loop's variables are looked for among its registers and this many words of its frame. */
#define PYTHON_LOOP_SLOTS 160
#define PYTHON_LOOP_WORDS (ARCH_REGISTERS + PYTHON_LOOP_SLOTS)

struct python_loop {
	size_t index; /* among the stack's locations */
	uint64_t site; /* the address at which it was interrupted, or to which it will return */
	bool is_return;
	uint64_t start; /* its part of the stack */
	uint64_t end;
	/* Its registers, and then its frame from the end, as that does not move. 0 if not known. */
	uint64_t words[PYTHON_LOOP_WORDS];
	size_t first_place;
	size_t place_count;
};

/* Both run from the innermost. A zeroed one is empty. */
struct python_loops {
	VEC(struct python_loop) all;
	VEC(struct python_place) places;
	bool is_whole; /* no loop lies further out */
};

/* Adds the loop whose frame @unwind is at. NULL without memory. */
struct python_loop *python_loops_open(struct python_loops *loops, const struct unwind *unwind);
/* Takes the words of its frame, which is found to end at @end, from the copy of @unwind. */
void python_loop_close(struct python_loop *loop, const struct unwind *unwind, uint64_t end);
bool python_loop_holds(const struct python_loop *loop, uint64_t word);
/* The word at @address in its frame, or 0. */
uint64_t python_loop_word_at(const struct python_loop *loop, uint64_t address);

/* Adds a frame outside those that @loop has. No other loop may have been given one since. */
void python_loops_place(struct python_loops *loops, struct python_loop *loop,
			struct python_place place);
void python_loops_empty(struct python_loops *loops);
void python_loops_free(struct python_loops *loops);

#endif
