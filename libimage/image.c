/* Opens an ELF file and reads its program headers and identity. */
#include "libimage/image.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <xxhash.h>

#include "libutil/file.h"
#include "libutil/vec.h"

#define HASH_CHUNK 65536
#define NOTES_LIMIT 65536

struct image {
	char *path;
	int fd;
	struct stat status;
	Elf *elf;
	struct image_id build_id; /* size 0 if it has none */
	VEC(struct image_segment) segments;
};

static int read_segments(struct image *image, struct error *err)
{
	size_t count;
	GElf_Phdr header;

	if (elf_getphdrnum(image->elf, &count))
		return 0;
	for (size_t i = 0; i < count && gelf_getphdr(image->elf, i, &header); i++) {
		struct image_segment segment = { .address = header.p_vaddr,
						 .offset = header.p_offset,
						 .size = header.p_filesz,
						 .memory_size = header.p_memsz,
						 .is_code = header.p_flags & PF_X };

		if (header.p_type == PT_LOAD && vec_push(&image->segments, segment))
			return error_nomem(err);
	}
	return 0;
}

static bool set_build_id(struct image_id *id, const void *bytes, ssize_t size)
{
	if (size <= 0)
		return false;
	*id = (struct image_id){ .size = MIN(size, IMAGE_ID_MAX_SIZE), .is_build_id = true };
	memcpy(id->bytes, bytes, id->size);
	return true;
}

static int read_headers(struct image *image, struct error *err)
{
	const void *id = NULL;
	ssize_t id_size;

	if (fstat(image->fd, &image->status))
		return error_sys(err, "cannot examine %s", image->path);
	elf_version(EV_CURRENT);
	/* Not mapped: a file that is rewritten in place would raise SIGBUS. */
	image->elf = elf_begin(image->fd, ELF_C_READ, NULL);
	if (!image->elf || elf_kind(image->elf) != ELF_K_ELF)
		return error_set(err, ENOEXEC, "%s is not an ELF file", image->path);
	id_size = dwelf_elf_gnu_build_id(image->elf, &id);
	set_build_id(&image->build_id, id, id_size);
	return read_segments(image, err);
}

int image_open_fd(struct image **out, int fd, const char *path, struct error *err)
{
	struct image *image = calloc(1, sizeof(*image));
	int ret;

	if (!image) {
		close(fd);
		return error_nomem(err);
	}
	image->fd = fd;
	image->path = strdup(path);
	ret = image->path ? read_headers(image, err) : error_nomem(err);
	if (ret)
		image_close(image);
	else
		*out = image;
	return ret;
}

int image_open(struct image **out, const char *path, struct error *err)
{
	int fd = file_open_regular(AT_FDCWD, path, 0, err);

	return fd < 0 ? fd : image_open_fd(out, fd, path, err);
}

void image_close(struct image *image)
{
	if (!image)
		return;
	elf_end(image->elf);
	cleanup_close(&image->fd);
	vec_free(&image->segments);
	free(image->path);
	free(image);
}

const char *image_path(const struct image *image)
{
	return image->path;
}

const struct stat *image_status(const struct image *image)
{
	return &image->status;
}

bool image_was_written(const struct image *image)
{
	const struct stat *then = &image->status;
	struct stat now;

	return fstat(image->fd, &now) || now.st_size != then->st_size ||
	       memcmp(&now.st_mtim, &then->st_mtim, sizeof(now.st_mtim));
}

void image_release_file(struct image *image)
{
	if (image->fd < 0 || !image->status.st_nlink)
		return;
	elf_cntl(image->elf, ELF_C_FDDONE);
	close(image->fd);
	image->fd = -1;
}

int image_reopen(struct image **out, const struct image *image, struct error *err)
{
	struct image *again;
	int fd, ret;

	fd = file_open_regular(AT_FDCWD, image->fd < 0 ? image->path : FILE_FD_PATH(image->fd), 0,
			       err);
	if (fd < 0)
		return fd;
	ret = image_open_fd(&again, fd, image->path, err);
	if (ret)
		return ret;
	/* Not by its time, which a recording sets on each kept copy that it would have made. */
	if (again->status.st_ino != image->status.st_ino ||
	    again->status.st_size != image->status.st_size ||
	    memcmp(&again->build_id, &image->build_id, sizeof(again->build_id))) {
		image_close(again);
		return error_set(err, ESTALE, "%s was replaced while it was being read",
				 image->path);
	}
	*out = again;
	return 0;
}

int image_fd(const struct image *image)
{
	return image->fd;
}

Elf *image_elf(const struct image *image)
{
	return image->elf;
}

bool image_build_id(const struct image *image, struct image_id *id)
{
	if (!image->build_id.size)
		return false;
	*id = image->build_id;
	return true;
}

static bool find_in_notes(const void *notes, size_t size, struct image_id *id)
{
	for (size_t at = 0; at + sizeof(Elf32_Nhdr) <= size;) {
		const char *name = (const char *)notes + at + sizeof(Elf32_Nhdr);
		Elf32_Nhdr note;
		size_t name_size;

		memcpy(&note, name - sizeof(note), sizeof(note));
		name_size = roundup((size_t)note.n_namesz, 4);
		at += sizeof(note) + name_size + roundup((size_t)note.n_descsz, 4);
		if (at <= size && note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(name, ELF_NOTE_GNU, note.n_namesz))
			return set_build_id(id, name + name_size, note.n_descsz);
	}
	return false;
}

void image_kernel_build_id(const char *module, struct image_id *id)
{
	char path[128] = "/sys/kernel/notes";
	AUTO_FREE char *notes = NULL;
	struct error ignored;
	size_t size;

	if (module)
		snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", module);
	if (!file_read(AT_FDCWD, path, NOTES_LIMIT, &notes, &size, &ignored))
		find_in_notes(notes, size, id);
}

static void free_hash(XXH3_state_t **state)
{
	XXH3_freeState(*state);
}

static int hash_content(const struct image *image, struct image_id *id, struct error *err)
{
	__attribute__((cleanup(free_hash))) XXH3_state_t *state = XXH3_createState();
	AUTO_FREE char *chunk = malloc(HASH_CHUNK);
	XXH128_canonical_t hash;
	uint64_t size = 0;
	ssize_t got;

	if (!state || !chunk)
		return error_nomem(err);
	XXH3_128bits_reset(state);
	do {
		got = pread(image->fd, chunk, HASH_CHUNK, size);
		if (got < 0)
			return error_sys(err, "cannot read %s", image->path);
		XXH3_128bits_update(state, chunk, got);
		size += got;
	} while (got);
	XXH128_canonicalFromHash(&hash, XXH3_128bits_digest(state));
	*id = (struct image_id){ .size = sizeof(size) + sizeof(hash) };
	memcpy(id->bytes, &size, sizeof(size));
	memcpy(id->bytes + sizeof(size), &hash, sizeof(hash));
	return 0;
}

int image_identify(const struct image *image, struct image_id *id, struct error *err)
{
	return image_build_id(image, id) ? 0 : hash_content(image, id, err);
}

bool image_id_equals(const struct image_id *a, const struct image_id *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

bool image_has_id(const struct image *image, const struct image_id *id)
{
	struct error ignored;
	struct image_id own = image->build_id;

	if (!id->is_build_id && hash_content(image, &own, &ignored))
		return false;
	/* Older perf.data files pad a short build ID with zeros, and @own is padded likewise. */
	return own.size && own.size <= id->size && !memcmp(own.bytes, id->bytes, id->size);
}

bool image_offset_to_address(const struct image *image, uint64_t offset, uint64_t *address)
{
	vec_for_each(segment, &image->segments) {
		if (offset - segment->offset < segment->size) {
			*address = segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

const struct image_segment *image_segments(const struct image *image, size_t *count)
{
	*count = image->segments.count;
	return image->segments.items;
}

uint64_t image_loaded_size(const struct image *image)
{
	uint64_t size = 0;

	vec_for_each(segment, &image->segments)
		size = MAX(size, segment->offset + segment->size);
	return size;
}

bool image_code_bias(const struct image *image, uint64_t start, uint64_t offset, uint64_t *bias)
{
	vec_for_each(segment, &image->segments) {
		if (segment->is_code && offset < segment->offset + segment->size) {
			*bias = start + (segment->offset - offset) - segment->address;
			return true;
		}
	}
	return false;
}

bool image_holds_address(const struct image *image, uint64_t address, uint64_t *file_end)
{
	vec_for_each(segment, &image->segments) {
		if (address - segment->address < segment->memory_size) {
			*file_end = segment->size ? segment->address + segment->size : 0;
			return true;
		}
	}
	return false;
}
