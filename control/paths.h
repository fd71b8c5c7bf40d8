/* Looks up the files that settings name. The daemon never does: its caller may not be trusted. */
#ifndef CONTROL_PATHS_H
#define CONTROL_PATHS_H

#include "libcollect/settings/settings.h"

/* Each replaces what was typed with the real path, and does nothing if the setting is unset. */
int paths_resolve_vmlinux(struct settings *settings, struct error *err);
int paths_resolve_images(struct settings *settings, struct error *err);

#endif
