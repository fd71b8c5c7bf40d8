/* Decides what becomes of a kept copy that arrives from a pack or from another session folder. */
#ifndef LIBDB_PACK_KEPT_H
#define LIBDB_PACK_KEPT_H

#include "libutil/error.h"

enum db_kept_fate {
	DB_KEPT_DROP, /* the one that is there will do */
	DB_KEPT_SHARE, /* it goes into SESSION_DIR/binaries, in place of a damaged one if need be */
	DB_KEPT_APART, /* another file has its name, so it goes into the session's own binaries/ */
};

/* Where it arrives. Both are descriptors. */
struct db_kept_target {
	int binaries;
	int session; /* -1 if the session will be a new one */
	bool has_parts; /* the session holds samples from elsewhere */
};

/* @name is relative to the folder @from. -EEXIST if the session's own samples need another file
 * under that name.
 */
int db_kept_decide(int from, const char *name, const struct db_kept_target *target,
		   enum db_kept_fate *fate, struct error *err);

#endif
