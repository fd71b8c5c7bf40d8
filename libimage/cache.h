/* Remembers the identities of large files between runs, so that each is read only once. A file is
 * known by its device, inode, size and times, so any write to it makes it a new one.
 */
#ifndef LIBIMAGE_CACHE_H
#define LIBIMAGE_CACHE_H

#include "libimage/digest.h"

/* A number that changes whenever the file does. */
uint64_t image_cache_stamp(const struct stat *status);
/* As image_identity_read(), but -ESTALE if the file has been written since it was opened. @dir is
 * the cache's folder, or NULL. Any number of threads and processes may share it.
 */
int image_cache_read(const char *dir, const struct image *image, struct image_identity *identity,
		     struct error *err);
/* Only looks: false if the cache does not know the file as it was when it was opened. */
bool image_cache_find(const char *dir, const struct image *image, struct image_identity *identity);
/* For a file whose times the caller has just changed, and that nothing else writes. */
void image_cache_note(const char *dir, int fd, const struct image_identity *identity);

#endif
