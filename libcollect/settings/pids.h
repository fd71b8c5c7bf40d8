/* Names in a list of processes. */
#ifndef LIBCOLLECT_SETTINGS_PIDS_H
#define LIBCOLLECT_SETTINGS_PIDS_H

#include "libutil/error.h"

/* Gives the comma list @text with each name replaced by the numbers of the caller's processes of
 * that name, or for root of anyone's. The caller frees *@out.
 */
int pids_resolve_names(const char *text, char **out, struct error *err);

#endif
