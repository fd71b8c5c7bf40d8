/* The folder in which an import or a pack is put together, so that a failure does not retire the current session. */
#ifndef LIBDB_STAGING_H
#define LIBDB_STAGING_H

#include "libutil/error.h"

struct db_staging {
	char *path;
	int dir; /* holds a lock, which tells other imports that this one lives */
};

/* In @session_dir, which is made if need be. Deletes those that killed imports left there. */
int db_staging_create(struct db_staging *staging, const char *session_dir, struct error *err);
/* With whatever is still in it. */
void db_staging_remove(struct db_staging *staging);

#endif
