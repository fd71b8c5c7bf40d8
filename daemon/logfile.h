/* SESSION_DIR/samples/oprofiled.log. Any thread may write to it. */
#ifndef DAEMON_LOGFILE_H
#define DAEMON_LOGFILE_H

#include "daemon/folder.h"
#include "libcollect/collector.h"

/* Until logfile_detach(), warnings also go to stderr, where the caller of opctl sees them. */
int logfile_open(const struct folder *folder, bool verbose, struct error *err);
void logfile_detach(void);
/* For after the file has been moved or removed. */
void logfile_reopen(void);

void logfile_line(const char *format, ...) PRINTF_LIKE(1, 2);
void logfile_warning(const char *format, ...) PRINTF_LIKE(1, 2);
/* A collect_log_fn. */
void logfile_from_collector(void *ctx, enum collect_log_level level, const char *message);
/* The latest warning that no caller has seen yet, or "". */
void logfile_take_warning(char *out, size_t size);

#endif
