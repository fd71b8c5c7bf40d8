/* Within libcollect: messages for the program's log. */
#ifndef LIBCOLLECT_LOG_H
#define LIBCOLLECT_LOG_H

#include "libcollect/collector.h"

struct log {
	collect_log_fn write; /* or NULL */
	void *ctx;
};

static inline struct log log_of(const struct collect_config *config)
{
	return (struct log){ .write = config->log, .ctx = config->log_ctx };
}

void log_say(const struct log *log, enum collect_log_level level, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* A note of a failure that the recording survives. */
void log_error(const struct log *log, const struct error *err);

#endif
