/* Hashes the parts of an ELF file. */
#include "libimage/digest.h"

#include <gelf.h>
#include <inttypes.h>
#include <xxhash.h>

#include "libutil/file.h"
#include "libutil/text.h"
#include "libutil/vec.h"

#define CHUNK_SIZE 65536

/* A section's bytes in the file. */
struct extent {
	GElf_Shdr header;
	uint64_t dwarf_name; /* a hash of its name; 0 unless it holds DWARF */
};

typedef VEC(struct extent) extent_list;

/* 0 stands for a part that is absent. */
static uint32_t shorten(uint64_t hash)
{
	return (uint32_t)hash ?: 1;
}

/* Mixes the bytes from @start to @end into *@hash. */
static int hash_bytes(const struct image *image, uint64_t start, uint64_t end, uint64_t *hash,
		      struct error *err)
{
	char chunk[CHUNK_SIZE];

	for (uint64_t at = start; at < end; at += CHUNK_SIZE) {
		size_t size = MIN(end - at, CHUNK_SIZE);
		ssize_t got = pread(image_fd(image), chunk, size, at);

		if (got < 0)
			return error_sys(err, "cannot read %s", image_path(image));
		if ((size_t)got < size)
			return error_set(err, EIO, "%s shrank while it was being read",
					 image_path(image));
		*hash = XXH3_64bits_withSeed(chunk, size, *hash);
	}
	return 0;
}

static uint64_t dwarf_name(Elf *elf, const GElf_Shdr *header)
{
	const char *name;
	size_t names;

	if (header->sh_flags & SHF_ALLOC || elf_getshdrstrndx(elf, &names))
		return 0;
	name = elf_strptr(elf, names, header->sh_name);
	if (name && (text_starts_with(name, ".debug_") || text_starts_with(name, ".zdebug_")))
		return XXH3_64bits(name, strlen(name));
	return 0;
}

/* The image's own handle keeps what it has read, and libdw changes the headers of the sections that it
 * decompresses there.
 */
static int begin_afresh(Elf **elf, const struct image *image, struct error *err)
{
	*elf = elf_begin(image_fd(image), ELF_C_READ, NULL);
	if (!*elf)
		return error_set(err, EIO, "cannot read %s: %s", image_path(image), elf_errmsg(-1));
	return 0;
}

static int compare_extents(const void *a, const void *b)
{
	const GElf_Shdr *x = &((const struct extent *)a)->header;
	const GElf_Shdr *y = &((const struct extent *)b)->header;

	if (x->sh_offset != y->sh_offset)
		return COMPARE(x->sh_offset, y->sh_offset);
	return memcmp(x, y, sizeof(*x));
}

/* In the file's order. A section that overlaps an earlier one is left out, so that no byte is read
 * twice.
 */
static int list_extents(const struct image *image, extent_list *extents, struct error *err)
{
	uint64_t size = image_status(image)->st_size, end = 0;
	size_t kept = 0;
	Elf *elf;
	int ret = begin_afresh(&elf, image, err);

	if (ret)
		return ret;
	for (Elf_Scn *scn = elf_nextscn(elf, NULL); scn; scn = elf_nextscn(elf, scn)) {
		struct extent extent;
		const GElf_Shdr *header = gelf_getshdr(scn, &extent.header);

		if (!header || header->sh_type == SHT_NOBITS || !header->sh_size ||
		    header->sh_offset > size || header->sh_size > size - header->sh_offset)
			continue;
		extent.dwarf_name = dwarf_name(elf, header);
		if (vec_push(extents, extent)) {
			vec_free(extents);
			elf_end(elf);
			return error_nomem(err);
		}
	}
	elf_end(elf);
	vec_sort(extents, compare_extents);
	vec_for_each(extent, extents) {
		if (extent->header.sh_offset < end)
			continue;
		end = extent->header.sh_offset + extent->header.sh_size;
		extents->items[kept++] = *extent;
	}
	extents->count = kept;
	return 0;
}

/* Mixes a loaded section into both hashes. Samples are file offsets, so code must not have moved. */
static int hash_loaded(const struct image *image, const GElf_Shdr *header, uint64_t *body,
		       uint64_t *code, struct error *err)
{
	struct {
		uint64_t address, offset, contents;
	} facts = { .address = header->sh_addr };
	int ret = hash_bytes(image, header->sh_offset, header->sh_offset + header->sh_size,
			     &facts.contents, err);

	if (header->sh_flags & SHF_EXECINSTR)
		facts.offset = header->sh_offset;
	*body = XXH3_64bits_withSeed(&facts, sizeof(facts), *body);
	*code += XXH3_64bits(&facts, sizeof(facts));
	return ret;
}

static int hash_body(const struct image *image, const extent_list *extents,
		     struct image_digest *digest, struct error *err)
{
	uint64_t body = 0, code = 0, done = 0;
	int ret;

	vec_for_each(extent, extents) {
		const GElf_Shdr *header = &extent->header;
		bool is_loaded = header->sh_flags & SHF_ALLOC;

		if (!is_loaded && !extent->dwarf_name)
			continue;
		ret = hash_bytes(image, done, header->sh_offset, &body, err);
		if (!ret && is_loaded)
			ret = hash_loaded(image, header, &body, &code, err);
		if (ret)
			return ret;
		done = header->sh_offset + header->sh_size;
	}
	ret = hash_bytes(image, done, image_status(image)->st_size, &body, err);
	digest->body = body ?: 1;
	digest->code = code ? shorten(code) : 0;
	return ret;
}

int image_digest_body(const struct image *image, struct image_digest *digest, struct error *err)
{
	extent_list extents = { 0 };
	int ret = list_extents(image, &extents, err);

	if (ret)
		return ret;
	ret = hash_body(image, &extents, digest, err);
	vec_free(&extents);
	return ret;
}

int image_digest_dwarf(const struct image *image, struct image_digest *digest, struct error *err)
{
	extent_list extents = { 0 };
	int ret = list_extents(image, &extents, err);
	uint64_t sum = 0;

	vec_for_each(extent, &extents) {
		const GElf_Shdr *header = &extent->header;
		uint64_t hash = extent->dwarf_name;

		if (!extent->dwarf_name)
			continue;
		ret = hash_bytes(image, header->sh_offset, header->sh_offset + header->sh_size,
				 &hash, err);
		if (ret)
			break;
		sum += hash;
	}
	vec_free(&extents);
	digest->dwarf = sum ? shorten(sum) : 0;
	return ret;
}

/* strip and objcopy drop or renumber the other symbols. */
static bool names_something(const GElf_Sym *symbol, const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	if (symbol->st_shndx == SHN_UNDEF || !name || !*name)
		return false;
	if (type == STT_NOTYPE)
		return *name != '$' && !text_starts_with(name, ".L");
	return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
}

static uint64_t sum_symbols(Elf *elf, Elf_Scn *table, size_t names)
{
	Elf_Data *symbols = elf_getdata(table, NULL);
	uint64_t sum = 0;
	GElf_Sym symbol;

	for (int i = 1; gelf_getsym(symbols, i, &symbol); i++) {
		const char *name = elf_strptr(elf, names, symbol.st_name);
		const uint64_t range[] = { symbol.st_value, symbol.st_size };

		if (names_something(&symbol, name))
			sum += XXH3_64bits_withSeed(name, strlen(name),
						    XXH3_64bits(range, sizeof(range)));
	}
	return sum;
}

int image_digest_symbols(const struct image *image, struct image_digest *digest, struct error *err)
{
	GElf_Shdr header;
	uint64_t sum = 0;
	Elf *elf;
	int ret = begin_afresh(&elf, image, err);

	if (ret)
		return ret;
	for (Elf_Scn *scn = elf_nextscn(elf, NULL); scn; scn = elf_nextscn(elf, scn)) {
		if (gelf_getshdr(scn, &header) && header.sh_type == SHT_SYMTAB) {
			sum = sum_symbols(elf, scn, header.sh_link);
			break;
		}
	}
	elf_end(elf);
	digest->symbols = sum ? shorten(sum) : 0;
	return 0;
}

int image_identity_read(const struct image *image, struct image_identity *identity,
			struct error *err)
{
	int ret;

	memset(identity, 0, sizeof(*identity));
	ret = image_identify(image, &identity->id, err);
	if (ret || !identity->id.is_build_id ||
	    image_status(image)->st_size > (off_t)IMAGE_DIGEST_MAX_GB << 30)
		return ret;
	ret = image_digest_body(image, &identity->digest, err);
	if (!ret)
		ret = image_digest_symbols(image, &identity->digest, err);
	if (!ret)
		ret = image_digest_dwarf(image, &identity->digest, err);
	return ret;
}

char *image_copy_name(char name[IMAGE_COPY_NAME_SIZE], const struct image_identity *identity)
{
	const struct image_digest *digest = &identity->digest;
	size_t length = strlen(text_hex(name, identity->id.bytes, identity->id.size));

	if (digest->body)
		snprintf(name + length, IMAGE_COPY_NAME_SIZE - length, "-%016" PRIx64 "%08" PRIx32,
			 digest->body, digest->dwarf);
	return name;
}
