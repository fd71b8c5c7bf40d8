/* Reads the perf maps of a process's ancestors. A map that was complete at the fork holds in the
 * child. Of one that has grown since, an entry holds if both processes still have the same code.
 */
#include "libcollect/runtime/jit/ancestry.h"

#include <string.h>

#include "libutil/proc.h"

#define MAX_GENERATIONS 8
#define COMPARED_SIZE 1024

struct legacy {
	struct jit_file file;
	uint32_t ancestor;
	uint32_t heir;
	uint64_t forked; /* ns since 1970: when the heir's line left the ancestor */
	jit_entry_fn emit;
	void *ctx;
};

static bool is_same_code(const struct legacy *legacy, const struct jit_entry *entry)
{
	char theirs[COMPARED_SIZE], ours[COMPARED_SIZE];
	size_t size = MIN(entry->size, COMPARED_SIZE);

	return proc_read_memory(legacy->ancestor, entry->start, theirs, size) &&
	       proc_read_memory(legacy->heir, entry->start, ours, size) &&
	       !memcmp(theirs, ours, size);
}

static void take_entry(void *ctx, const struct jit_entry *entry)
{
	const struct legacy *legacy = ctx;

	if (legacy->file.written <= legacy->forked || is_same_code(legacy, entry))
		legacy->emit(legacy->ctx, entry);
}

void jit_ancestry_read(uint32_t pid, jit_entry_fn emit, void *ctx)
{
	uint32_t line[MAX_GENERATIONS + 1] = { pid };
	uint64_t stack = proc_stat(pid, PROC_STAT_STACK_START);
	size_t count = 0;

	for (; count < MAX_GENERATIONS && jit_is_forked_copy(line[count]); count++)
		line[count + 1] = proc_stat(line[count], PROC_STAT_PARENT);
	for (; count; count--) {
		struct legacy legacy = { .ancestor = line[count],
					 .heir = pid,
					 .forked = jit_started_by(line[count - 1], CLOCK_REALTIME),
					 .emit = emit,
					 .ctx = ctx };

		/* An orphan's parent is another program, and so is one that has called exec(). */
		if (!stack || proc_stat(legacy.ancestor, PROC_STAT_STACK_START) != stack)
			continue;
		jit_file_init(&legacy.file, legacy.ancestor, 0);
		jit_file_read(&legacy.file, false, take_entry, &legacy);
		jit_file_close(&legacy.file);
	}
}
