/* Maps an ELF file, lists its sections, and reads or inflates their contents. */
#include "libsym/elffile.h"

#include <libdeflate.h>
#include <lzma.h>
#include <sys/mman.h>
#include <zstd.h>

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

#define MAX_EMBEDDED_FILE (256UL << 20)
#define MAX_INFLATED_SECTION (16ULL << 30)

static int list_sections(struct sym_file *file, struct error *err)
{
	size_t count, names;
	Elf *elf;

	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return error_set(err, ENOEXEC, "its ELF headers are damaged");
	if ((elf_getshdrnum(file->elf, &count) || count <= 1) && sym_recover_sections(file))
		return error_nomem(err);
	elf = sym_file_sections_elf(file);
	if (elf_getshdrnum(elf, &count) || elf_getshdrstrndx(elf, &names))
		return error_set(err, ENOEXEC, "its ELF headers are damaged");
	for (size_t i = 0; i < count; i++) {
		struct sym_section section = { .scn = elf_getscn(elf, i) };

		if (!gelf_getshdr(section.scn, &section.header))
			return error_set(err, ENOEXEC, "its section headers are damaged");
		section.name = elf_strptr(elf, names, section.header.sh_name) ?: "";
		if (vec_push(&file->sections, section))
			return error_nomem(err);
	}
	return 0;
}

static int index_sections(struct sym_file *file, struct error *err)
{
	int ret = list_sections(file, err);

	if (ret)
		return ret;
	if (file->header.e_type == ET_REL)
		sym_module_lay_out(file);
	vec_for_each(section, &file->sections) {
		const GElf_Shdr *header = &section->header;

		/* A thread-local section's addresses are also those of the sections after it. */
		if ((header->sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
		    sym_ranges_add(&file->loaded, header->sh_addr, header->sh_size, section->name,
				   section - file->sections.items))
			return error_nomem(err);
	}
	sym_ranges_sort(&file->loaded);
	return 0;
}

int sym_file_open(struct sym_file **out, struct image *image, struct error *err)
{
	struct sym_file *file = calloc(1, sizeof(*file));
	int ret;

	if (!file) {
		image_close(image);
		return error_nomem(err);
	}
	file->image = image;
	file->elf = elf_begin(image_fd(image), ELF_C_READ_MMAP_PRIVATE, NULL);
	ret = index_sections(file, err);
	if (ret) {
		error_prefix(err, "cannot read %s", image_path(image));
		sym_file_close(file);
		return ret;
	}
	*out = file;
	return 0;
}

void sym_file_release(struct sym_file *file)
{
	/* Should the mapping have failed, this reads the file. */
	elf_cntl(file->elf, ELF_C_FDREAD);
	image_release_file(file->image);
}

int sym_file_reopen(struct sym_file **out, const struct sym_file *file, struct error *err)
{
	struct image *image;
	int ret = image_reopen(&image, file->image, err);

	if (ret)
		return ret;
	return sym_file_open(out, image, err);
}

static int unpack_xz(struct sym_file *file, struct sym_bytes packed, struct error *err)
{
	/* The pages that stay untouched cost nothing. */
	uint8_t *plain = malloc(MAX_EMBEDDED_FILE);
	uint64_t memory_limit = MAX_EMBEDDED_FILE;
	size_t read = 0, size = 0;

	if (!plain || vec_push(&file->buffers, plain)) {
		free(plain);
		return error_nomem(err);
	}
	if (lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.data, &read, packed.size,
				      plain, &size, MAX_EMBEDDED_FILE) != LZMA_OK)
		return error_set(err, EBADMSG, "it is damaged or holds over %lu MB",
				 MAX_EMBEDDED_FILE >> 20);
	file->elf = elf_memory((char *)plain, size);
	return 0;
}

int sym_file_open_xz(struct sym_file **out, struct sym_bytes packed, struct error *err)
{
	struct sym_file *file = calloc(1, sizeof(*file));
	int ret;

	if (!file)
		return error_nomem(err);
	ret = unpack_xz(file, packed, err);
	if (!ret)
		ret = index_sections(file, err);
	if (ret) {
		sym_file_close(file);
		return ret;
	}
	*out = file;
	return 0;
}

void sym_file_close(struct sym_file *file)
{
	if (!file)
		return;
	sym_synthetic_free(&file->recovered);
	elf_end(file->elf);
	image_close(file->image);
	vec_for_each(buffer, &file->buffers)
		free(*buffer);
	vec_free(&file->buffers);
	vec_free(&file->sections);
	vec_free(&file->loaded);
	free(file);
}

struct sym_section *sym_file_section(const struct sym_file *file, const char *name)
{
	vec_for_each(section, &file->sections)
		if (section->header.sh_type != SHT_NOBITS && !strcmp(section->name, name))
			return section;
	return NULL;
}

struct sym_section *sym_file_section_of_type(const struct sym_file *file, uint32_t type)
{
	vec_for_each(section, &file->sections)
		if (section->header.sh_type == type)
			return section;
	return NULL;
}

struct sym_section *sym_file_section_by_index(const struct sym_file *file, size_t index)
{
	return index < file->sections.count ? &file->sections.items[index] : NULL;
}

const struct sym_section *sym_file_section_at(const struct sym_file *file, uint64_t address)
{
	const struct sym_range *range = sym_ranges_find(&file->loaded, address, NULL);

	return range ? &file->sections.items[range->value] : NULL;
}

bool sym_file_is_code(const struct sym_file *file, uint64_t address)
{
	const struct sym_section *section = sym_file_section_at(file, address);

	return section && section->header.sh_flags & SHF_EXECINSTR;
}

bool sym_file_has_dwarf(const struct sym_file *file)
{
	return sym_file_section(file, ".debug_info") || sym_file_section(file, ".zdebug_info");
}

bool sym_file_lacks_code(const struct sym_file *file)
{
	vec_for_each(section, &file->sections)
		if (section->header.sh_flags & SHF_EXECINSTR && section->header.sh_size)
			return section->header.sh_type == SHT_NOBITS;
	return false;
}

struct sym_bytes sym_section_bytes(const struct sym_section *section)
{
	Elf_Data *data = section ? elf_rawdata(section->scn, NULL) : NULL;

	if (!data || !data->d_buf)
		return (struct sym_bytes){ 0 };
	return (struct sym_bytes){ .data = data->d_buf, .size = data->d_size };
}

const uint8_t *sym_file_bytes_at(const struct sym_file *file, uint64_t address, uint64_t size)
{
	const struct sym_section *section = sym_file_section_at(file, address);
	struct sym_bytes bytes = sym_section_bytes(section);
	uint64_t at;

	if (!bytes.data)
		return NULL;
	at = address - section->header.sh_addr;
	return at <= bytes.size && size <= bytes.size - at ? bytes.data + at : NULL;
}

uint64_t sym_file_number(const struct sym_file *file, const uint8_t *bytes, size_t size)
{
	bool big = sym_file_is_big_endian(file);
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value = value << 8 | bytes[big ? i : size - 1 - i];
	return value;
}

uint64_t sym_file_number_in(const struct sym_file *file, struct sym_bytes bytes, uint64_t at,
			    size_t size)
{
	if (at > bytes.size || size > bytes.size - at)
		return 0;
	return sym_file_number(file, bytes.data + at, size);
}

void sym_file_store(const struct sym_file *file, uint8_t *bytes, size_t size, uint64_t value)
{
	bool big = sym_file_is_big_endian(file);

	for (size_t i = 0; i < size; i++, value >>= 8)
		bytes[big ? size - 1 - i : i] = value;
}

uint64_t sym_file_pointer_at(const struct sym_file *file, uint64_t address)
{
	size_t size = sym_file_pointer_size(file);
	const uint8_t *bytes = sym_file_bytes_at(file, address, size);

	return bytes ? sym_file_number(file, bytes, size) : 0;
}

/* Not by zlib itself, which takes over twice as long: that would be half of a small report. */
static bool decompress_zlib(struct sym_bytes packed, struct sym_bytes plain)
{
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	enum libdeflate_result result;

	if (!decompressor)
		return false;
	result = libdeflate_zlib_decompress(decompressor, packed.data, packed.size, plain.data,
					    plain.size, NULL);
	libdeflate_free_decompressor(decompressor);
	return result == LIBDEFLATE_SUCCESS;
}

static bool decompress(uint32_t method, struct sym_bytes packed, struct sym_bytes plain)
{
	if (method == ELFCOMPRESS_ZSTD)
		return ZSTD_decompress(plain.data, plain.size, packed.data, packed.size) ==
		       plain.size;
	return method == ELFCOMPRESS_ZLIB && decompress_zlib(packed, plain);
}

static void replace_data(Elf_Data *data, struct sym_bytes bytes)
{
	if (!data)
		return;
	data->d_buf = bytes.data;
	data->d_size = bytes.size;
	data->d_type = ELF_T_BYTE;
}

void sym_replace_contents(Elf_Scn *scn, struct sym_bytes contents)
{
	replace_data(elf_getdata(scn, NULL), contents);
	replace_data(elf_rawdata(scn, NULL), contents);
}

/* Lets go of the whole pages within @bytes, which will not be read again. */
static void forget_pages(struct sym_bytes bytes)
{
	size_t page = getpagesize(), lead = -(uintptr_t)bytes.data % page;

	if (bytes.size > lead)
		madvise(bytes.data + lead, (bytes.size - lead) / page * page, MADV_DONTNEED);
}

/* elf_compress() would do, but it knows zstd only from elfutils 0.189. */
int sym_file_inflate(struct sym_file *file, struct sym_section *section, struct error *err)
{
	size_t skip = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	struct sym_bytes packed, plain;
	GElf_Chdr header;

	if (!(section->header.sh_flags & SHF_COMPRESSED))
		return 0;
	packed = sym_section_bytes(section);
	if (packed.size < skip || !gelf_getchdr(section->scn, &header) || !header.ch_size ||
	    header.ch_size > MAX_INFLATED_SECTION)
		return error_set(err, EBADMSG, "section %s is damaged or holds over %llu GB",
				 section->name, MAX_INFLATED_SECTION >> 30);
	plain = (struct sym_bytes){ .data = malloc(header.ch_size), .size = header.ch_size };
	if (!plain.data || vec_push(&file->buffers, plain.data)) {
		free(plain.data);
		return error_nomem(err);
	}
	if (!decompress(
		    header.ch_type,
		    (struct sym_bytes){ .data = packed.data + skip, .size = packed.size - skip },
		    plain))
		return error_set(err, EBADMSG, "section %s cannot be decompressed", section->name);
	forget_pages(packed);
	sym_replace_contents(section->scn, plain);
	section->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	gelf_update_shdr(section->scn, &section->header);
	return 0;
}
