/* One binary's samples and calls, in the file format that gprof reads. */
#ifndef LIBPP_EXPORT_GMON_H
#define LIBPP_EXPORT_GMON_H

#include "libpp/query/selection.h"

/* Needs symbols and stacks. Fails, before it touches @path, unless the selection comes down to one
 * binary and one event. Functions with less than @threshold percent of the binary are left out.
 */
int pp_gmon_write(const char *path, const struct pp_selection *selection, double threshold,
		  struct error *err);

#endif
