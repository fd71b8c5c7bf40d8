/* Names for the code that one process generates, from its perf map or jitdump file. */
#ifndef LIBCOLLECT_RUNTIME_JIT_JIT_H
#define LIBCOLLECT_RUNTIME_JIT_JIT_H

#include "libcollect/task/binary.h"

struct jit;
struct store;

/* Makes *@slot for process @pid, unless it is there already. False without memory. */
bool jit_watch(struct jit **slot, uint32_t pid, struct store *store);
/* These two return what the process has after a fork() or an exec() at @time. That may be NULL, and
 * so may what they are given. jit_exec() frees @former.
 */
struct jit *jit_fork(struct jit *parent, uint32_t pid, uint64_t time);
struct jit *jit_exec(struct jit *former, uint64_t time);
/* A runtime announces its jitdump file by mapping it. */
bool jit_is_dump(const char *path);
void jit_use_dump(struct jit *jit, const struct record *map);

/* Changes @location, which is @address in anonymous memory, to the code that was there at @time.
 * Times must not go back. The file is read once in each @round.
 */
void jit_locate(struct jit *jit, uint32_t round, uint64_t time, uint64_t address,
		struct location *location);
/* Likewise, the rule that a jitdump file gives for @address. Never NULL. */
const struct cfi_rule *jit_rule(struct jit *jit, uint32_t round, uint64_t time, uint64_t address);
/* Reads the file, and names what was sampled before its names came. */
void jit_settle(struct jit *jit, uint64_t time);
/* Accepts NULL. */
void jit_free(struct jit *jit);

#endif
