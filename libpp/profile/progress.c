/* Passes a loop's progress on to the input's callback, which decides whether to show it. */
#include "libpp/profile/progress.h"

#define STEPS_BETWEEN_CALLS 128

void pp_progress(const struct pp_profile *profile, const char *activity, size_t done, size_t count)
{
	char text[128];

	if (!profile->input->progress)
		return;
	if (done == count) {
		profile->input->progress(NULL);
	} else if (done % STEPS_BETWEEN_CALLS == 0) {
		snprintf(text, sizeof(text), "%s: %zu%%", activity, 100 * done / count);
		profile->input->progress(text);
	}
}
