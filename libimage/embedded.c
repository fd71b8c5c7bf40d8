/* Finds an ELF file inside another file, and copies it out: libelf cannot begin at an offset. */
#include "libimage/embedded.h"

#include <gelf.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "libutil/file.h"
#include "libutil/text.h"

#define MAX_SIZE_GB 2
#define SEPARATOR "!0x"

bool image_embedded_find(int outer, uint64_t lowest, uint64_t offset, uint64_t *start)
{
	uint64_t page = getpagesize();
	char magic[SELFMAG];

	if (offset > IMAGE_EMBEDDED_REACH)
		lowest = MAX(lowest, offset - IMAGE_EMBEDDED_REACH);
	/* What begins at 0 is the outer file itself. */
	for (uint64_t at = offset / page * page; at && at >= lowest; at -= page) {
		if (pread(outer, magic, sizeof(magic), at) == sizeof(magic) &&
		    !memcmp(magic, ELFMAG, SELFMAG)) {
			*start = at;
			return true;
		}
	}
	return false;
}

/* Copies up to @size bytes from @from in @outer to @to in @copy. */
static bool copy_range(int copy, uint64_t to, int outer, off_t from, uint64_t size)
{
	ssize_t sent = 1;

	if (lseek(copy, to, SEEK_SET) < 0)
		return false;
	for (uint64_t done = 0; sent > 0 && done < size; done += sent)
		sent = sendfile(copy, outer, &from, size - done);
	return sent >= 0;
}

/* How far the headers that @copy holds so far say that the file reaches. */
static uint64_t stated_size(int copy)
{
	Elf *elf = elf_begin(copy, ELF_C_READ, NULL);
	GElf_Phdr segment;
	GElf_Shdr section;
	GElf_Ehdr header;
	uint64_t size = 0;

	if (gelf_getehdr(elf, &header))
		size = MAX(header.e_phoff + (uint64_t)header.e_phnum * header.e_phentsize,
			   header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		size = MAX(size, segment.p_offset + segment.p_filesz);
	for (Elf_Scn *scn = elf_nextscn(elf, NULL); scn; scn = elf_nextscn(elf, scn))
		if (gelf_getshdr(scn, &section) && section.sh_type != SHT_NOBITS)
			size = MAX(size, section.sh_offset + section.sh_size);
	elf_end(elf);
	return size;
}

/* The file's header leads to its tables, and those to its end. */
static int copy_out(int copy, int outer, const char *path, uint64_t start, struct error *err)
{
	uint64_t done = 0, size = sizeof(Elf64_Ehdr);

	elf_version(EV_CURRENT);
	for (int step = 0; step < 3 && done < size; step++) {
		if (size > (uint64_t)MAX_SIZE_GB << 30)
			return error_set(err, EFBIG, "cannot read %s: it is over %d GB long", path,
					 MAX_SIZE_GB);
		if (!copy_range(copy, done, outer, start + done, size - done))
			return error_sys(err, "cannot read %s", path);
		done = size;
		size = stated_size(copy);
	}
	return 0;
}

int image_embedded_open(struct image **out, int outer, const char *outer_path, uint64_t start,
			struct error *err)
{
	AUTO_FREE char *path = text_format("%s" SEPARATOR "%" PRIx64, outer_path, start);
	struct stat status;
	int copy, ret;

	if (!path)
		return error_nomem(err);
	copy = memfd_create("embedded", MFD_CLOEXEC);
	if (copy < 0)
		return error_sys(err, "cannot read %s", path);
	ret = copy_out(copy, outer, path, start, err);
	/* The copy is as private, and as old, as what it came from. */
	if (!ret && (fstat(outer, &status) || fchmod(copy, (status.st_mode & 0666) | S_IRUSR) ||
		     futimens(copy, (struct timespec[]){ status.st_atim, status.st_mtim })))
		ret = error_sys(err, "cannot read %s", path);
	if (ret) {
		close(copy);
		return ret;
	}
	return image_open_fd(out, copy, path, err);
}

int image_embedded_open_path(struct image **out, const char *path, struct error *err)
{
	const char *separator = strrchr(path, SEPARATOR[0]);
	AUTO_FREE char *outer_path = NULL;
	AUTO_CLOSE int outer = -1;
	uint64_t start = 0;
	char *end = NULL;

	if (separator && text_starts_with(separator, SEPARATOR))
		start = strtoull(separator + 1, &end, 16);
	if (!start || *end)
		return error_set(err, ENOENT, "cannot find %s", path);
	outer_path = strndup(path, separator - path);
	if (!outer_path)
		return error_nomem(err);
	outer = file_open_regular(AT_FDCWD, outer_path, 0, err);
	if (outer < 0)
		return outer;
	return image_embedded_open(out, outer, outer_path, start, err);
}
