/* Merges the sessions of several session folders into one. */
#ifndef LIBDB_PACK_COMBINE_H
#define LIBDB_PACK_COMBINE_H

#include "libdb/recording.h"

/* Copies the parts of @from, a session folder or one session in it, and its kept binaries. A part
 * that is there already is not counted twice. Adds the number of new parts to *@parts.
 */
int db_recording_add_folder(const struct db_recording *recording, const char *from, size_t *parts,
			    struct error *err);

#endif
