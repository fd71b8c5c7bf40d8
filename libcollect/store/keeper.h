/* Copies sampled binaries into SESSION_DIR/binaries, on a thread of its own. */
#ifndef LIBCOLLECT_STORE_KEEPER_H
#define LIBCOLLECT_STORE_KEEPER_H

#include "libcollect/collector.h"
#include "libimage/image.h"

struct keeper;

/* @dir stays the caller's, and open. Past @limit bytes, the copies least lately sampled go. */
int keeper_open(struct keeper **out, int dir, uint64_t limit, collect_log_fn log, void *log_ctx,
		struct error *err);
/* Queues a copy of @image, which the caller may then close. @is_public says that anyone may read
 * it, whatever its path and mode.
 */
void keeper_add(struct keeper *keeper, const struct image *image, const struct image_id *id,
		bool is_public);
/* Returns once the queue is empty and the copies would survive a power cut. */
void keeper_sync(struct keeper *keeper);
/* Finishes the queue. Accepts NULL. */
void keeper_close(struct keeper *keeper);

#endif
