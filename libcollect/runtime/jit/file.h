/* Follows a perf map or a jitdump file as it grows. The file is untrusted. */
#ifndef LIBCOLLECT_RUNTIME_JIT_FILE_H
#define LIBCOLLECT_RUNTIME_JIT_FILE_H

#include <sys/types.h>

#include "libcollect/record.h"
#include "libcollect/runtime/jit/table.h"

#define JIT_NAME_SIZE 4096

struct jit_entry {
	uint64_t time; /* 0 if the file gives none on our clock */
	uint64_t start;
	uint64_t size;
	uint64_t moved_from; /* if there is no name */
	const char *name;
	struct jit_details details;
};

typedef void (*jit_entry_fn)(void *ctx, const struct jit_entry *entry);

struct jit_file {
	int tmp; /* the process's /tmp, or -1 */
	uint32_t own_pid; /* in its own namespace */
	uid_t owner;
	uint64_t stale_before; /* ns since 1970 */
	uint64_t written; /* likewise: the time of the map that is being read */
	off_t size; /* of that map */
	uint64_t forked; /* on the records' clock; 0 if it has called exec() since */

	int dump; /* or -1 */
	bool is_timed;
	bool is_behind; /* the dump stops in mid-record, so its writer holds more in a buffer */
	struct jit_details next; /* of the code that the dump will load next */
	uint32_t line_skew; /* by which its writer overstates the addresses of lines */
	off_t position;
	uint64_t mark; /* a hash of what was read last, by which a rewritten map is known */
	uint64_t lines_hash; /* of all that was read */
};

/* Whether the live process @pid has not called exec() since it was forked. */
bool jit_is_forked_copy(uint32_t pid);
/* The latest that it can have begun, in ns on @clock. */
uint64_t jit_started_by(uint32_t pid, clockid_t clock);

/* Notes what must be learnt while process @pid lives. A map that was last written before the
 * process began, or before @since on the records' clock, is another program's.
 */
void jit_file_init(struct jit_file *file, uint32_t pid, uint64_t since);
/* From now on, reads the dump of the RECORD_MAP @map in place of a perf map. */
void jit_file_use_dump(struct jit_file *file, const struct record *map);
/* Passes on the entries that are new. With @is_final, a last line needs no line end. */
void jit_file_read(struct jit_file *file, bool is_final, jit_entry_fn emit, void *ctx);
void jit_file_close(struct jit_file *file);

#endif
