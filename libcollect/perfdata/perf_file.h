/* Reads what `perf record` wrote, in its file or pipe format, into a sample file. The input is
 * untrusted.
 */
#ifndef LIBCOLLECT_PERFDATA_PERF_FILE_H
#define LIBCOLLECT_PERFDATA_PERF_FILE_H

#include <stdio.h>

#include "libcollect/collector.h"

#define PERF_FILE_MAX_EVENTS 4096

struct db_writer;
struct keeper;

struct perf_file_config {
	bool salvage; /* keep what comes before any damage, with a note in the session */
	bool trust_paths; /* leave a binary that nothing identifies to be found by its path */
	unsigned int slice_ms;
	bool trace;
	struct keeper *keeper; /* or NULL */
	collect_log_fn log; /* or NULL */
	void *log_ctx;
};

/* @in must be at its start. It need be seekable only for the file format. A failure is -EPROTO if
 * the input is foreign and -EBADMSG if it is damaged; the caller adds its name to @err.
 */
int perf_file_import(FILE *in, const struct perf_file_config *config, struct db_writer *writer,
		     struct collect_stats *stats, struct error *err);

#endif
