/* What a language's runtime adds to the stacks of a process that runs it. Each has a folder here,
 * and a row in runtime.c. The process's memory and the runtime's files are untrusted.
 */
#ifndef LIBCOLLECT_RUNTIME_RUNTIME_H
#define LIBCOLLECT_RUNTIME_RUNTIME_H

#include "libcollect/stack/unwind.h"
#include "libcollect/task/space.h"

struct walk;

/* The first member of what each runtime keeps of one process. */
struct runtime {
	const struct runtime_ops *ops;
	const struct binary *binary; /* that holds it; only for comparing */
};

/* The first two are required. */
struct runtime_ops {
	/* Whether @binary, whose image is open, holds the runtime. Each is asked once. */
	bool (*recognises)(const struct binary *binary, bool is_program);
	/* At the first sample after such a binary's code was mapped. @bias was added to its link-time
	 * addresses. NULL leaves the process with native frames.
	 */
	struct runtime *(*attach)(struct walk *walk, struct binary *binary, uint64_t bias);
	/* For a profile without stacks. If @address, in anonymous memory, is the runtime's code, it
	 * changes @location and returns true.
	 */
	bool (*locate)(struct runtime *runtime, struct walk *walk, uint64_t address,
		       struct location *location);
	/* Sees each user frame first, from the innermost. If the frame is its own, it adds it to
	 * @walk, takes @unwind to the caller, sets *@step and returns true.
	 */
	bool (*step)(struct runtime *runtime, struct walk *walk, const struct mapping *mapping,
		     struct unwind *unwind, enum unwind_step *step);
	/* After the last step, whether or not there was any. It may change the walk's locations. */
	void (*finish)(struct runtime *runtime, struct walk *walk);
	/* Required if attach() can give a runtime. */
	void (*free)(struct runtime *runtime);
	bool needs_no_stacks; /* it is attached in a profile without them, though it has no locate() */
};

extern const struct runtime_ops runtime_python, runtime_hotspot, runtime_go, runtime_flagged;

/* For a process whose runtime needs flags. Its samples get these as labels. */
struct runtime_advice {
	const char *name; /* static; NULL if there is no such runtime */
	/* Those that it lacks, or NULL. */
	char *flags_for_names;
	char *flags_for_stacks;
};

/* Leaves it zeroed. */
void runtime_advice_clear(struct runtime_advice *advice);

/* Those of one process. A zeroed set has not looked at its mappings yet. */
struct runtimes {
	VEC(struct runtime *) attached;
	struct runtime_advice advice;
	bool has_looked; /* at every mapping but these: */
	VEC(uint64_t) new_code; /* by their starts */
};

/* A file's code has been mapped at @start. */
void runtimes_note_code(struct runtimes *runtimes, uint64_t start);

/* Each of these passes its call on to the runtimes of the walk's process. */
void runtimes_attach(struct walk *walk);
bool runtimes_locate(struct walk *walk, uint64_t address, struct location *location);
bool runtimes_step(struct walk *walk, const struct mapping *mapping, struct unwind *unwind,
		   enum unwind_step *step);
void runtimes_finish(struct walk *walk);
/* Leaves the set zeroed. */
void runtimes_free(struct runtimes *runtimes);

#endif
