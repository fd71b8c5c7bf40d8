/* Loading and unloading opscope.ko, and finding our other files from the running program. */
#ifndef DAEMON_DRIVER_H
#define DAEMON_DRIVER_H

#include <limits.h>

#include "libutil/error.h"

/* Succeeds if the module is, or can be, loaded; otherwise the error says why not. Only with
 * @from_build_tree may it come from anywhere but modprobe's folders.
 */
int driver_load(bool from_build_tree, struct error *err);
/* Succeeds if it was not loaded. */
int driver_unload(struct error *err);

/* The path of @name, taken from the folder of the running program. */
int path_beside_program(const char *name, char path[PATH_MAX], struct error *err);

#endif
