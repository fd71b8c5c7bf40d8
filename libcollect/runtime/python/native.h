/* Tells apart the native functions of an interpreter, which may be stripped. */
#ifndef LIBCOLLECT_RUNTIME_PYTHON_NATIVE_H
#define LIBCOLLECT_RUNTIME_PYTHON_NATIVE_H

#include "libcollect/runtime/memory.h"
#include "libcollect/task/binary.h"
#include "libutil/vec.h"

#define PYTHON_ROLES_KEPT 1024

enum python_role {
	PYTHON_ROLE_MACHINERY = 1,
	PYTHON_ROLE_EVAL,
	PYTHON_ROLE_BUILTIN, /* Python code can call it by name */
};

/* Functions are known by the file offset of their first byte. */
struct python_native {
	struct binary *binary; /* a reference */
	uint64_t bias;
	uint64_t eval;
	uint64_t eval_size;
	uint64_t cold_eval; /* the part of it that the compiler has set apart; or 0 */
	bool has_tail_calls; /* each instruction is a function, which the loop's frame has called */
	VEC(uint64_t) builtins; /* in order */
	bool has_read_builtins;
	/* Every frame of every sample is asked about, and most of them again and again. */
	struct python_known_role {
		uint32_t offset;
		uint32_t role; /* 0 in an empty slot */
	} known[PYTHON_ROLES_KEPT];
};

/* False, with nothing to free, if @binary has no eval loop. */
bool python_native_open(struct python_native *native, struct binary *binary, uint64_t bias);
/* Finds the functions that Python code can call by name. The process must have begun to run that. */
void python_native_read_builtins(struct python_native *native, const struct memory *memory);
/* Of the function that holds the byte at file offset @offset. */
enum python_role python_native_role(struct python_native *native, uint64_t offset);
void python_native_close(struct python_native *native);

#endif
