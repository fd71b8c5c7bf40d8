/* Copies sampled binaries into SESSION_DIR/binaries, on a thread of its own. */
#ifndef LIBCOLLECT_STORE_KEEPER_H
#define LIBCOLLECT_STORE_KEEPER_H

#include "libcollect/collector.h"
#include "libimage/digest.h"

struct keeper;

struct keeper_config {
	int dir; /* stays the caller's, and open */
	uint64_t limit; /* past so many bytes, the copies least lately sampled go */
	collect_log_fn log;
	void *log_ctx;
};

int keeper_open(struct keeper **out, const struct keeper_config *config, struct error *err);
/* Queues a copy of @image, which the caller may then close. It replaces a damaged one.
 * @is_public says that anyone may read it, whatever its path and mode.
 */
void keeper_add(struct keeper *keeper, const struct image *image,
		const struct image_identity *identity, bool is_public);
/* Returns once the queue is empty and the copies would survive a power cut. */
void keeper_sync(struct keeper *keeper);
/* Finishes the queue. Accepts NULL. */
void keeper_close(struct keeper *keeper);

#endif
