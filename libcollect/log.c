/* Formats a message and passes it to the program. */
#include "libcollect/log.h"

#include <stdarg.h>
#include <stdio.h>

void log_say(const struct log *log, enum collect_log_level level, const char *format, ...)
{
	char message[2048];
	va_list args;

	if (!log->write)
		return;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	log->write(log->ctx, level, message);
}

void log_error(const struct log *log, const struct error *err)
{
	log_say(log, COLLECT_NOTE, "%s%s%s", err->text, *err->remedy ? ". " : "", err->remedy);
}
