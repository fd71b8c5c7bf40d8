/* Where one build of CPython keeps what a stack is made of. A member that ends in _at is an offset
 * in the structure that its group names.
 */
#ifndef LIBCOLLECT_RUNTIME_PYTHON_LAYOUT_H
#define LIBCOLLECT_RUNTIME_PYTHON_LAYOUT_H

#include "libcollect/runtime/python/lines.h"
#include "libcollect/runtime/wishes.h"

/* No member that is read lies further into a frame, a code object or a string. */
#define PYTHON_MOST_HEADER 512
#define PYTHON_VERSION_SIZE 48

/* One call of the eval loop may run several frames. This tells where they end. */
enum python_entry {
	PYTHON_ENTRY_EVERY_FRAME,
	PYTHON_ENTRY_FLAGGED, /* the outermost has is_entry set */
	PYTHON_ENTRY_ON_C_STACK, /* outside them is a frame of no function, in the loop's own */
};

struct python_layout {
	uint8_t minor;
	bool is_free_threaded;
	enum python_entry entry;
	enum python_line_format lines;

	uint16_t interpreters_at; /* in _PyRuntime: the first. The main one follows */
	struct {
		uint16_t next_at;
		uint16_t threads_at;
	} interpreter;
	struct {
		uint16_t next_at;
		uint16_t pthread_at;
		uint16_t hop_count; /* 2 where the frame's address is kept on the C stack */
		uint16_t hop_at[CHAIN_MOST_HOPS];
	} thread;
	struct {
		uint16_t previous_at;
		uint16_t code_at;
		uint16_t position_at;
		uint16_t entry_at; /* a byte */
		uint16_t owner_at; /* a byte of the same word, or the same byte */
		uint8_t least_entry; /* of the entry byte's values */
		/* The position is a 32-bit count of units of this size; if 0, it is a pointer. */
		uint8_t position_unit;
		/* The word of the entry byte begins with a height that is -1 while the frame runs. */
		bool shows_running;
	} frame;
	struct {
		uint16_t type_at;
		uint16_t size_at;
		uint16_t type_name_at;
		uint16_t bytes_at;
	} object;
	struct {
		uint16_t first_line_at;
		uint16_t file_at;
		uint16_t name_at; /* the qualified one, if there is one */
		uint16_t lines_at;
		uint16_t
			bytecode_at; /* itself; with a position_unit, a pointer to a bytes object */
		uint16_t copies_at; /* the array of each thread's own bytecode; or 0 */
	} code;
	struct {
		uint16_t length_at;
		uint16_t state_at;
		uint16_t ascii_at;
		uint16_t wide_at;
		uint8_t kind_shift;
	} string;
};

/* NULL if 3.@minor is not known. */
const struct python_layout *python_layout_of(unsigned int minor);
/* Corrects @layout by the @size bytes of a _Py_DebugOffsets. False if they are none. */
bool python_layout_refine(struct python_layout *layout, const void *offsets, size_t size);
/* For the interpreter in @image, whose _PyRuntime is at the link-time address @runtime. If it is
 * not known, this returns false and describes it in @version.
 */
bool python_layout_find(struct python_layout *layout, const struct image *image, uint64_t runtime,
			char version[PYTHON_VERSION_SIZE]);
/* The words of a link, for a plan that python_layout_plan() has made. */
enum python_word {
	PYTHON_WORD_CODE,
	PYTHON_WORD_POSITION,
	PYTHON_WORD_STATE,
};

/* All but the process. @interpreter is the address of its state. */
struct chain_plan python_layout_plan(const struct python_layout *layout, uint64_t interpreter);

#endif
