/* A marker is the mapping of a memfd with a telling name. */
#include "libcollect/task/markers.h"

#include <stdio.h>

#include "libutil/text.h"
#include "opscope_markers.h"

#define PREFIX "/memfd:" OPSCOPE_MARKER_PREFIX
#define SUFFIX " (deleted)"

static void begin_region(struct thread *thread, const char *name, uint64_t time)
{
	bool has_room =
		!thread->regions_past_limit && thread->regions.count < OPSCOPE_MARKER_MAX_DEPTH;
	char *copy = has_room ? strndup(name, strlen(name) - strlen(SUFFIX)) : NULL;

	if (!copy || vec_push(&thread->regions, (struct region){ .name = copy, .began = time })) {
		free(copy);
		thread->regions_past_limit++;
	}
}

static void end_region(struct thread *thread)
{
	if (thread->regions_past_limit)
		thread->regions_past_limit--;
	else if (thread->regions.count)
		free(thread->regions.items[--thread->regions.count].name);
}

bool markers_is_one(const char *path)
{
	return text_starts_with(path, PREFIX) && text_ends_with(path, SUFFIX);
}

bool markers_is_ring(const char *path)
{
	return !strcmp(path, "/memfd:" OPSCOPE_RING_NAME SUFFIX);
}

bool markers_apply(struct thread *thread, const char *path, uint64_t time)
{
	if (!markers_is_one(path))
		return false;
	path += strlen(PREFIX);
	if (!strcmp(path, OPSCOPE_MARKER_END SUFFIX))
		end_region(thread);
	else if (text_starts_with(path, OPSCOPE_MARKER_BEGIN))
		begin_region(thread, path + strlen(OPSCOPE_MARKER_BEGIN), time);
	return true;
}

enum process_request markers_request(const char *path)
{
	if (!strcmp(path, PREFIX OPSCOPE_MARKER_PAUSE SUFFIX))
		return ASKED_TO_PAUSE;
	if (!strcmp(path, PREFIX OPSCOPE_MARKER_RESUME SUFFIX))
		return ASKED_TO_RESUME;
	return ASKED_NOTHING;
}

bool markers_end_region(const struct thread *thread, const char *path)
{
	return thread->regions.count && !thread->regions_past_limit &&
	       !strcmp(path, PREFIX OPSCOPE_MARKER_END SUFFIX);
}

const char *markers_argument(const char *path, const char *marker)
{
	if (!text_starts_with(path, PREFIX) || !text_starts_with(path + strlen(PREFIX), marker))
		return NULL;
	return path + strlen(PREFIX) + strlen(marker);
}

void markers_path(char path[MARKERS_PATH_SIZE], const char *marker)
{
	snprintf(path, MARKERS_PATH_SIZE, PREFIX "%s" SUFFIX, marker);
}
