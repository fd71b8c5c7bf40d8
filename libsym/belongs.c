/* Tells whether symbols and DWARF describe the code that ran. A build ID only nominates a debug
 * file: each other proof that the recording or the binary offers must hold too.
 */
#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <xxhash.h>

#include "libsym/internal.h"

#define CHUNK_SIZE 65536

enum verdict {
	UNPROVEN, /* nothing speaks against the file */
	PROVEN,
	REFUTED,
};

/* Read through its mapping, the whole file would count as our memory. */
static bool has_checksum(const struct sym_file *file, uint32_t wanted)
{
	char chunk[CHUNK_SIZE];
	uint32_t checksum = 0;

	for (off_t at = 0;;) {
		ssize_t size = pread(image_fd(file->image), chunk, sizeof(chunk), at);

		if (size <= 0)
			return !size && checksum == wanted;
		checksum = libdeflate_crc32(checksum, chunk, size);
		at += size;
	}
}

/* Packagers compress DWARF or run dwz on it, which changes its bytes and not what it says. */
static bool may_be_repacked(const struct sym_file *file)
{
	vec_for_each(section, &file->sections)
		if (section->header.sh_flags & SHF_COMPRESSED ||
		    !strcmp(section->name, ".zdebug_info") ||
		    !strcmp(section->name, ".gnu_debugaltlink"))
			return true;
	return false;
}

static bool has_same_layout(const struct sym_file *binary, const struct sym_file *file)
{
	/* These have no addresses of their own to compare. */
	if (binary->header.e_type == ET_REL || binary->recovered.elf)
		return true;
	vec_for_each(range, &binary->loaded) {
		const struct sym_section *twin = sym_file_section_at(file, range->span.address);

		if (!sym_file_is_code(binary, range->span.address))
			continue;
		if (!twin || twin->header.sh_addr != range->span.address ||
		    twin->header.sh_size != range->span.size)
			return false;
	}
	return true;
}

/* For a file that had symbols when it ran. */
static int compare_digests(const struct image_digest *recorded, const struct sym_file *file,
			   enum verdict *verdict, struct error *err)
{
	struct image_digest digest;
	int ret = image_digest_symbols(file->image, &digest, err);

	if (!ret)
		ret = image_digest_dwarf(file->image, &digest, err);
	if (ret)
		return ret;
	*verdict = REFUTED;
	if (digest.symbols && digest.symbols != recorded->symbols)
		return 0;
	if (!digest.dwarf || digest.dwarf == recorded->dwarf ||
	    (digest.symbols && !recorded->dwarf))
		*verdict = PROVEN;
	else if (digest.symbols && may_be_repacked(file))
		*verdict = UNPROVEN;
	return 0;
}

/* A number for the address and name of the symbol at @index: 0 if it is no function's. False past
 * the end of @table.
 */
static bool function_key(const struct sym_file *file, const struct sym_section *table, int index,
			 uint64_t *key)
{
	const char *name;
	GElf_Sym symbol;

	if (!gelf_getsym(elf_getdata(table->scn, NULL), index, &symbol))
		return false;
	name = elf_strptr(file->elf, table->header.sh_link, symbol.st_name);
	*key = 0;
	if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
		*key = XXH3_64bits_withSeed(name, strlen(name), symbol.st_value);
	return true;
}

/* strip may leave some of the symbols. The debug file must then have those among its own. */
static int has_remaining_symbols(const struct sym_file *binary, const struct sym_file *file,
				 bool *has_all, struct error *err)
{
	struct sym_section *remaining = sym_file_section_of_type(binary, SHT_SYMTAB);
	struct sym_section *whole = sym_file_section_of_type(file, SHT_SYMTAB);
	struct map missing = { 0 };
	uint64_t key;
	int ret = 0;

	*has_all = true;
	if (!remaining || !whole)
		return 0;
	for (int i = 1; !ret && function_key(binary, remaining, i, &key); i++)
		if (key)
			ret = map_put(&missing, key, remaining);
	for (int i = 1; function_key(file, whole, i, &key); i++)
		map_remove(&missing, key);
	*has_all = !missing.count;
	map_free(&missing);
	return ret ? error_nomem(err) : 0;
}

static int has_code(const struct image_digest *recorded, const struct sym_file *file, bool *is_same,
		    struct error *err)
{
	struct image_digest digest;
	int ret = image_digest_body(file->image, &digest, err);

	*is_same = !ret && digest.code == recorded->code;
	return ret;
}

/* Whether the checksum in a debug link may differ with no fault. It is not that of the file from
 * which both halves were made, nor of one that a packager has repacked and filed by build ID.
 */
static bool may_have_other_checksum(const struct sym_file *file, const char *link)
{
	return strcmp(basename(image_path(file->image)), link) &&
	       (!sym_file_lacks_code(file) || may_be_repacked(file));
}

static int weigh(const struct sym_image *image, const struct sym_file *file, enum verdict *verdict,
		 struct error *err)
{
	const struct image_digest *recorded = &image->recorded.digest;
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(image->binary->elf, &checksum);
	struct image_id own, id;
	bool agrees;
	int ret;

	*verdict = REFUTED;
	if (!image_build_id(image->binary->image, &own) || !image_build_id(file->image, &id)) {
		if (link && has_checksum(file, checksum))
			*verdict = PROVEN;
		return 0;
	}
	if (!image_has_id(file->image, &own) || !has_same_layout(image->binary, file))
		return 0;
	/* The link of an altered binary is not the one that ran. */
	if (link && !image->is_altered && has_checksum(file, checksum)) {
		*verdict = PROVEN;
		return 0;
	}
	if (recorded->symbols && (recorded->dwarf || image->has_foreign_symbols))
		return compare_digests(recorded, file, verdict, err);
	ret = has_remaining_symbols(image->binary, file, &agrees, err);
	if (!ret && agrees && recorded->code && !sym_file_lacks_code(file))
		ret = has_code(recorded, file, &agrees, err);
	if (ret || !agrees)
		return ret;
	/* Without a link, that is all the proof that there is. */
	if (!link || (image->is_altered && has_checksum(file, checksum)))
		*verdict = PROVEN;
	else if (may_have_other_checksum(file, link))
		*verdict = UNPROVEN;
	return 0;
}

int sym_debug_file_check(struct sym_image *image, const struct sym_file *file, struct error *err)
{
	enum verdict verdict;
	int ret = weigh(image, file, &verdict, err);

	if (ret)
		return ret;
	if (verdict == REFUTED) {
		error_format(err, 0, "cannot use %s: it belongs to another build of %s",
			     image_path(file->image), image->path);
		error_remedy(err, "Install the matching debug file, or name its folder with "
				  "--image-path=DIR.");
		return -ESTALE;
	}
	if (verdict == UNPROVEN) {
		error_format(err, 0,
			     "cannot tell whether %s belongs to %s: it has the build ID, but not "
			     "the expected checksum",
			     image_path(file->image), image->path);
		error_remedy(err, "If it comes from a later build, its names and lines are wrong.");
		sym_warn(image, err);
	}
	return 0;
}

int sym_own_dwarf_check(const struct sym_image *image, struct error *err)
{
	const struct image_digest *recorded = &image->recorded.digest;
	struct image_digest digest;
	struct image *file;
	int ret;

	if (!recorded->dwarf && !image->has_foreign_symbols)
		return 0;
	if (sym_is_known_sound(image, image->binary->image))
		return 0;
	ret = image_reopen(&file, image->binary->image, err);
	if (ret)
		return ret;
	ret = image_digest_dwarf(file, &digest, err);
	image_close(file);
	if (ret || digest.dwarf == recorded->dwarf)
		return ret;
	error_format(err, 0, "cannot use the debug information in %s: it changed after profiling",
		     image_path(image->binary->image));
	error_remedy(err, "Profile it again, or name the folder that holds the old binary with "
			  "--image-path=DIR.");
	return -ESTALE;
}
