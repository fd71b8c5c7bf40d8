/* Says when a table of running and waiting is not a true account of the threads' time. */
#ifndef LIBPP_VIEW_TIME_NOTES_H
#define LIBPP_VIEW_TIME_NOTES_H

#include "libpp/view/view.h"

void pp_note_time_sums(const struct pp_question *question);

#endif
