/* Preloaded into a perf that is too old to ask for deferred user call chains, it asks for them. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In the word of flags behind read_format. */
#define DEFER_CALLCHAIN (1ULL << 38)
#define DEFER_OUTPUT (1ULL << 39)

long syscall(long number, ...)
{
	long (*next)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	struct perf_event_attr *attr;
	va_list list;
	long word[6];

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		word[i] = va_arg(list, long);
	va_end(list);
	attr = (void *)word[0];
	if (number == SYS_perf_event_open && attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		(&attr->read_format)[1] |= DEFER_CALLCHAIN | DEFER_OUTPUT;
	return next(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}
