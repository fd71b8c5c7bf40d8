/* One binary's samples and calls, in the file format that gprof reads. */
#ifndef LIBPP_EXPORT_GMON_H
#define LIBPP_EXPORT_GMON_H

#include "libpp/profile/profile.h"

#define PP_GMON_LOAD_FLAGS (PP_LOAD_SYMBOLS | PP_LOAD_STACKS | PP_LOAD_EVENT_COLUMNS)

/* Fails, before it touches @path, unless the profile comes down to one binary and one event. */
int pp_gmon_write(const char *path, struct pp_profile *profile, struct error *err);

#endif
