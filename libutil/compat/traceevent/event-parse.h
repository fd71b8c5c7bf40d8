/* Before release 1.2, libtraceevent had no levels of logging. */
#include_next <traceevent/event-parse.h>

#include "opscope_features.h"

#ifndef HAVE_TEP_SET_LOGLEVEL
#define tep_set_loglevel(level) ((void)0)
#endif
