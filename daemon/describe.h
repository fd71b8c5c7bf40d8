/* The lines of `opctl --status` that tell the settings, with or without a daemon. */
#ifndef DAEMON_DESCRIBE_H
#define DAEMON_DESCRIBE_H

#include "libcollect/settings/settings.h"

void describe_settings(const struct settings *settings, FILE *out);

#endif
