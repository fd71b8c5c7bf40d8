/* Says when a table of running and waiting is not a true account of the threads' time. */
#ifndef LIBPP_VIEW_TIME_NOTES_H
#define LIBPP_VIEW_TIME_NOTES_H

#include "libpp/view/view.h"

void pp_note_time_sums(const struct pp_question *question);
/* One of those notes: that much of the running was in the kernel, and was not sampled. */
void pp_note_unsampled_kernel(const struct pp_selection *run);

#endif
