/* Tells whether the image records of two parts stand for one file, and what proves that file. */
#ifndef LIBPP_PROFILE_IDENTITY_H
#define LIBPP_PROFILE_IDENTITY_H

#include "libdb/format.h"
#include "libsym/sym.h"

/* Sets the id, digest, mtime and is_unseen of @recorded. */
void pp_identity_describe(struct sym_recorded *recorded, const struct db_image *record);
/* A number that is equal for records that may stand for one file called @base_name. */
uint64_t pp_identity_key(const struct db_image *record, const char *base_name);
/* False if neither has an identity. */
bool pp_identity_is_same(const struct db_image *a, const struct db_image *b);
/* Gives @record the hashes of @twin, the same file, if it is of a version that has none. */
void pp_identity_complete(struct db_image *record, const struct db_image *twin);

#endif
