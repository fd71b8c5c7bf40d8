/* What the commands that record do to make their session the current one. */
#ifndef CONTROL_PUBLISH_H
#define CONTROL_PUBLISH_H

#include "libdb/recording.h"

/* db_recording_publish(), which also tells the user if the session had to take another name. */
int publish_recording(struct db_recording *recording, struct error *err);

#endif
