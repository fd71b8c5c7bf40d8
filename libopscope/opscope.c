/* SPDX-License-Identifier: MIT */
/* The calls of opscope.h, for C and Fortran. opscope_markers.h has the protocol. */
#include "opscope.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "opscope_markers.h"
#include "ring.h"

/* With the prefixes it must fit the 249 bytes that a memfd's name may have. */
#define MAX_NAME 200
#define UNNAMED "(unnamed)"

static bool enabled;

/* Before the program's own constructors, which may make calls. */
__attribute__((constructor(101))) static void read_environment(void)
{
	const char *value = secure_getenv(OPSCOPE_MARKER_ENV);

	enabled = value && !strcmp(value, "1");
	if (enabled)
		pthread_atfork(NULL, NULL, leave_parents_ring);
}

/* @text has the prefix. */
static void tell_kernel(const char *text)
{
	int fd = memfd_create(text, MFD_CLOEXEC);
	void *page;

	if (fd < 0)
		return;
	page = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	if (page != MAP_FAILED)
		munmap(page, 1);
	/* close() would make each call a point at which the thread can be cancelled. */
	syscall(SYS_close, fd);
}

/* Without snprintf(), which a signal handler may not call. */
static void offer_ring(void)
{
	char text[] = OPSCOPE_MARKER_PREFIX OPSCOPE_MARKER_RING "0000000000";
	char *digit = text + strlen(text);

	for (int rest = ring_fd; rest; rest /= 10)
		*--digit = (char)('0' + rest % 10);
	tell_kernel(text);
}

/* Out of line, so that a call that does nothing sets up no frame. */
__attribute__((noinline)) static void mark(const char *marker, const char *name, size_t limit)
{
	char text[sizeof(OPSCOPE_MARKER_PREFIX OPSCOPE_MARKER_BEGIN) + MAX_NAME] =
		OPSCOPE_MARKER_PREFIX;
	char *unprefixed = text + strlen(OPSCOPE_MARKER_PREFIX);
	int saved_errno = errno;
	struct opscope_ring *shared = own_ring();

	memcpy(stpcpy(unprefixed, marker), name,
	       strnlen(name, limit < MAX_NAME ? limit : MAX_NAME));
	if (shared && is_time_to_offer(shared, marker_clock()))
		offer_ring();
	if (!shared || !put_in_ring(shared, marker_clock(), unprefixed))
		tell_kernel(text);
	errno = saved_errno;
}

void opscope_pause(void)
{
	if (enabled)
		mark(OPSCOPE_MARKER_PAUSE, "", 0);
}

void opscope_resume(void)
{
	if (enabled)
		mark(OPSCOPE_MARKER_RESUME, "", 0);
}

void opscope_region_begin(const char *name)
{
	if (enabled)
		mark(OPSCOPE_MARKER_BEGIN, name && *name ? name : UNNAMED, MAX_NAME);
}

void opscope_region_end(void)
{
	if (enabled)
		mark(OPSCOPE_MARKER_END, "", 0);
}

/* Fortran adds an underscore to a name, pads a string with blanks, and passes its length last. */
void opscope_pause_(void) __attribute__((alias("opscope_pause")));
void opscope_resume_(void) __attribute__((alias("opscope_resume")));
void opscope_region_end_(void) __attribute__((alias("opscope_region_end")));
void opscope_region_begin_(const char *name, size_t length);

void opscope_region_begin_(const char *name, size_t length)
{
	if (!enabled)
		return;
	while (length && name[length - 1] == ' ')
		length--;
	mark(OPSCOPE_MARKER_BEGIN, length ? name : UNNAMED, length ?: MAX_NAME);
}
