/* What tells apart two files with one build ID. Linkers leave the symbol table out of the ID, tools
 * that edit a binary keep it, and a build may set it by hand.
 *
 * The parts are hashed apart, so that a report reads only what it uses, and so that a binary that
 * was stripped later, and its debug file, can still be recognised. docs/format.md defines them.
 */
#ifndef LIBIMAGE_DIGEST_H
#define LIBIMAGE_DIGEST_H

#include "libimage/image.h"

#define IMAGE_DIGEST_MAX_GB 16

struct image_digest {
	uint64_t body; /* every byte but DWARF's; 0 if there is no digest */
	/* Each of these is 0 if the file has no such part. */
	uint32_t code; /* the sections that are loaded */
	uint32_t symbols; /* the symbol table's functions and variables, in any order */
	uint32_t dwarf;
};

/* All that proves a file. One without a build ID has no digest: its ID is a hash of all of it. */
struct image_identity {
	struct image_id id;
	struct image_digest digest;
};

/* Each of these fills in its own fields of @digest. The first gives body and code. */
int image_digest_body(const struct image *image, struct image_digest *digest, struct error *err);
int image_digest_symbols(const struct image *image, struct image_digest *digest, struct error *err);
int image_digest_dwarf(const struct image *image, struct image_digest *digest, struct error *err);

/* Reads the whole file. A file of over IMAGE_DIGEST_MAX_GB gets its build ID alone. */
int image_identity_read(const struct image *image, struct image_identity *identity,
			struct error *err);

#define IMAGE_COPY_NAME_SIZE (2 * IMAGE_ID_MAX_SIZE + 40)

/* The name of a kept copy: "ID", or "ID-DIGEST", in hexadecimal. Returns @name. */
char *image_copy_name(char name[IMAGE_COPY_NAME_SIZE], const struct image_identity *identity);

#endif
