/* The folder in which an import makes its part, so that a failure does not retire the current session. */
#ifndef CONTROL_OPIMPORT_STAGING_H
#define CONTROL_OPIMPORT_STAGING_H

#include "libutil/error.h"

struct staging {
	char *path;
	int dir; /* holds a lock, which tells other imports that this one lives */
};

/* In @session_dir, which is made if need be. Deletes those that killed imports left there. */
int staging_create(struct staging *staging, const char *session_dir, struct error *err);
/* With whatever is still in it. */
void staging_remove(struct staging *staging);

#endif
