/* Names for the generated code that a process inherited by a fork before the recording began. */
#ifndef LIBCOLLECT_RUNTIME_JIT_ANCESTRY_H
#define LIBCOLLECT_RUNTIME_JIT_ANCESTRY_H

#include "libcollect/runtime/jit/file.h"

/* Passes on what the perf maps of its living ancestors say of the code in @pid, oldest first. */
void jit_ancestry_read(uint32_t pid, jit_entry_fn emit, void *ctx);

#endif
