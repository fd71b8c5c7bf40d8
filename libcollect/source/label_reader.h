/* Reads the command lines and cgroups of processes from /proc, ahead of their records. Reading a
 * command line can wait for its process's memory, so the draining thread must not call this.
 */
#ifndef LIBCOLLECT_SOURCE_LABEL_READER_H
#define LIBCOLLECT_SOURCE_LABEL_READER_H

#include "libcollect/source/drain.h"
#include "libcollect/task/tasks.h"

/* A longer command line is cut, and ends with "...". */
#define LABEL_MAX_COMMAND (16 << 10)

struct label_reader {
	const struct collect_config *config;
	struct drain *drain;
	const struct tasks *tasks;
	bool only_selected; /* other processes have records too, and their samples are left out */
};

/* Adds to @batch a RECORD_LABELS for each process that it or @held shows at work, and that is due.
 * @batch has just been taken from the drain; @tasks has seen every record up to @since.
 * Returns whether one of those processes is known to change its command line.
 */
bool label_reader_run(const struct label_reader *reader, struct batch *batch,
		      const struct batch *held, uint64_t since);

#endif
