/* An open ELF file: who it is, and where its bytes load. Any class, byte order and machine.
 * The file is untrusted, and may be rewritten while it is open.
 */
#ifndef LIBIMAGE_IMAGE_H
#define LIBIMAGE_IMAGE_H

#include <libelf.h>
#include <sys/stat.h>

#include "libutil/error.h"

#define IMAGE_ID_MAX_SIZE 32

/* The GNU build ID, which digest.h completes; without one, the size (8 bytes, little-endian) and the file's XXH3-128. */
struct image_id {
	uint8_t bytes[IMAGE_ID_MAX_SIZE];
	uint8_t size;
	bool is_build_id;
};

/* For an image that an imported recording does not identify: no file has it. */
#define IMAGE_ID_OF_NO_FILE ((struct image_id){ .size = 1, .is_build_id = true })

/* Also if both are empty. */
bool image_id_equals(const struct image_id *a, const struct image_id *b);

/* A part of the file that is loaded. */
struct image_segment {
	uint64_t address;
	uint64_t offset;
	uint64_t size; /* in the file */
	uint64_t memory_size;
	bool is_code;
};

struct image;

/* -ENOEXEC if it is not an ELF file. */
int image_open(struct image **out, const char *path, struct error *err);
/* Takes @fd, also on failure. @path is for messages. */
int image_open_fd(struct image **out, int fd, const char *path, struct error *err);
/* Accepts NULL. */
void image_close(struct image *image);

const char *image_path(const struct image *image);
/* As the file was when it was opened. */
const struct stat *image_status(const struct image *image);
/* Whether the file has been written since then. */
bool image_was_written(const struct image *image);
/* Gives up the descriptor, unless no path leads to the file. What reads the file's contents then
 * fails, and image_reopen() gives another image that can.
 */
void image_release_file(struct image *image);
/* -ESTALE if the path now leads to another file. */
int image_reopen(struct image **out, const struct image *image, struct error *err);
/* Both belong to the image. libelf reads sections on demand, with pread(). */
int image_fd(const struct image *image);
Elf *image_elf(const struct image *image);

/* False if the file has no build ID. */
bool image_build_id(const struct image *image, struct image_id *id);
/* That of a loaded @module, or with NULL of the running kernel. Leaves @id if there is none. */
void image_kernel_build_id(const char *module, struct image_id *id);
/* Reads the whole file if it has no build ID. */
int image_identify(const struct image *image, struct image_id *id, struct error *err);
/* Whether @id, as a session recorded it, names this file. */
bool image_has_id(const struct image *image, const struct image_id *id);

/* From a file offset to a link-time address; false outside every loaded segment. */
bool image_offset_to_address(const struct image *image, uint64_t offset, uint64_t *address);
const struct image_segment *image_segments(const struct image *image, size_t *count);
/* Where the last loaded segment ends in the file. */
uint64_t image_loaded_size(const struct image *image);
/* What was added to the link-time addresses, given that the code at @offset is mapped at @start. */
bool image_code_bias(const struct image *image, uint64_t start, uint64_t offset, uint64_t *bias);
/* Whether a segment or its .bss has @address. *@file_end is where the file's part of it ends, or 0. */
bool image_holds_address(const struct image *image, uint64_t address, uint64_t *file_end);

#endif
