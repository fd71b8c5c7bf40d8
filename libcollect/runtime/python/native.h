/* Tells apart the native functions of an interpreter, which may be stripped. */
#ifndef LIBCOLLECT_RUNTIME_PYTHON_NATIVE_H
#define LIBCOLLECT_RUNTIME_PYTHON_NATIVE_H

#include "libcollect/runtime/memory.h"
#include "libcollect/task/binary.h"
#include "libutil/vec.h"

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
};

/* False, with nothing to free, if @binary has no eval loop. */
bool python_native_open(struct python_native *native, struct binary *binary, uint64_t bias);
/* Finds the functions that Python code can call by name. The process must have begun to run that. */
void python_native_read_builtins(struct python_native *native, const struct memory *memory);
/* Whether the byte at file offset @offset belongs to such a function. */
bool python_native_is_eval(const struct python_native *native, uint64_t offset);
bool python_native_is_builtin(const struct python_native *native, uint64_t offset);
void python_native_close(struct python_native *native);

#endif
