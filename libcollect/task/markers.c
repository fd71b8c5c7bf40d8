/* A marker is the mapping of a memfd with a telling name. */
#include "libcollect/task/markers.h"

#include "libutil/text.h"
#include "opscope_markers.h"

#define PREFIX "/memfd:" OPSCOPE_MARKER_PREFIX
#define SUFFIX " (deleted)"

static void begin_region(struct thread *thread, const char *name)
{
	bool has_room =
		!thread->regions_past_limit && thread->regions.count < OPSCOPE_MARKER_MAX_DEPTH;
	char *copy = has_room ? strndup(name, strlen(name) - strlen(SUFFIX)) : NULL;

	if (!copy || vec_push(&thread->regions, copy)) {
		free(copy);
		thread->regions_past_limit++;
	}
}

static void end_region(struct thread *thread)
{
	if (thread->regions_past_limit)
		thread->regions_past_limit--;
	else if (thread->regions.count)
		free(thread->regions.items[--thread->regions.count]);
}

bool markers_apply(struct thread *thread, const char *path)
{
	if (!text_starts_with(path, PREFIX) || !text_ends_with(path, SUFFIX))
		return false;
	path += strlen(PREFIX);
	if (!strcmp(path, OPSCOPE_MARKER_PAUSE SUFFIX))
		thread->process->last_request = ASKED_TO_PAUSE;
	else if (!strcmp(path, OPSCOPE_MARKER_RESUME SUFFIX))
		thread->process->last_request = ASKED_TO_RESUME;
	else if (!strcmp(path, OPSCOPE_MARKER_END SUFFIX))
		end_region(thread);
	else if (text_starts_with(path, OPSCOPE_MARKER_BEGIN))
		begin_region(thread, path + strlen(OPSCOPE_MARKER_BEGIN));
	return true;
}
