/* Finds runtime.firstmoduledata by its shape. A stripped file has no symbol for it, and the table
 * itself will not do: other linkers merge its section away, and it lacks the addresses of the code
 * and of the inlined calls.
 */
#include "libimage/gomodule.h"

#include <gelf.h>

#include "libimage/symbols.h"

#define CHUNK 8192
#define PART_WORDS 3
/* The linker sorts data by size, so the record comes before any large array. */
#define MOST_SEARCHED (64 << 20)
#define MOST_RELOCATION_BYTES (256 << 20)
#define MOST_CANDIDATES 16

struct search {
	struct gomodule *module;
	Elf *elf;
	bool (*accept)(void *ctx);
	void *ctx;
	uint64_t bytes_left;
	unsigned int candidates_left;
};

/* Where the record is: from Go 1.26, and before. */
static const char *const homes[] = { ".go.module", ".noptrdata" };

static bool find_home(Elf *elf, GElf_Shdr *header)
{
	for (size_t i = 0; i < ARRAY_SIZE(homes); i++)
		if (image_elf_section(elf, homes[i], header))
			return true;
	return false;
}

bool gotable_is_likely(Elf *elf)
{
	GElf_Shdr header;

	return !elf_nextscn(elf, NULL) || find_home(elf, &header);
}

uint64_t gomodule_number(const struct gomodule *module, const uint8_t *bytes, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value = value << 8 | bytes[module->is_big_endian ? i : size - 1 - i];
	return value;
}

static uint64_t word_in(const struct gomodule *module, const uint8_t *bytes, size_t index)
{
	return gomodule_number(module, bytes + index * module->word_size, module->word_size);
}

/* By the lengths alone, as the addresses may await relocation. */
static bool has_shape(const struct gomodule *module, const uint8_t *bytes)
{
	for (size_t part = GOMODULE_NAMES; part <= GOMODULE_INDEX; part += PART_WORDS) {
		uint64_t length = word_in(module, bytes, part + 1);

		if (!length || length != word_in(module, bytes, part + 2) ||
		    length == word_in(module, bytes, part))
			return false;
	}
	return true;
}

static void apply_relocations(struct gomodule *module, uint64_t address, const GElf_Shdr *table)
{
	const size_t entry_size = 3 * (size_t)module->word_size;
	uint64_t size = MIN(table->sh_size, MOST_RELOCATION_BYTES);
	uint8_t chunk[CHUNK];

	for (uint64_t done = 0; done < size;) {
		size_t got = module->source.read(module->source.ctx, table->sh_addr + done, chunk,
						 MIN(sizeof(chunk), size - done));

		if (got < entry_size)
			return;
		for (size_t at = 0; at + entry_size <= got; at += entry_size, done += entry_size) {
			uint64_t index =
				(word_in(module, chunk + at, 0) - address) / module->word_size;

			if (index < GOMODULE_WORDS)
				module->words[index] = word_in(module, chunk + at, 2);
		}
	}
}

static bool try_record(struct search *search, uint64_t address, const uint8_t *bytes)
{
	struct gomodule *module = search->module;
	GElf_Shdr relocations;

	if (!search->candidates_left || !has_shape(module, bytes))
		return false;
	search->candidates_left--;
	for (size_t i = 0; i < GOMODULE_WORDS; i++)
		module->words[i] = word_in(module, bytes, i);
	/* lld leaves the addresses to the dynamic linker. Others also write them in place. */
	if (!module->words[GOMODULE_HEADER] &&
	    image_elf_section(search->elf, ".rela.dyn", &relocations))
		apply_relocations(module, address, &relocations);
	return search->accept(search->ctx);
}

static bool search_range(struct search *search, uint64_t start, uint64_t size)
{
	const struct gomodule *module = search->module;
	const size_t record_size = (size_t)GOMODULE_WORDS * module->word_size;
	uint8_t chunk[CHUNK];

	for (uint64_t done = 0; done < size && search->bytes_left >= CHUNK;) {
		size_t got = module->source.read(module->source.ctx, start + done, chunk,
						 MIN(sizeof(chunk), size - done));
		size_t at;

		search->bytes_left -= CHUNK;
		if (got < record_size)
			break;
		for (at = 0; at + record_size <= got; at += module->word_size)
			if (try_record(search, start + done + at, chunk + at))
				return true;
		done += at;
	}
	return false;
}

bool gomodule_find(struct gomodule *module, Elf *elf, bool (*accept)(void *ctx), void *ctx)
{
	struct search search = { .module = module,
				 .elf = elf,
				 .accept = accept,
				 .ctx = ctx,
				 .bytes_left = MOST_SEARCHED,
				 .candidates_left = MOST_CANDIDATES };
	GElf_Phdr segment;
	GElf_Ehdr header;
	GElf_Shdr home;

	if (!gelf_getehdr(elf, &header) || !gotable_is_likely(elf))
		return false;
	module->word_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	module->is_big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	if (find_home(elf, &home))
		return search_range(&search, home.sh_addr, home.sh_size);
	/* From the last, as the one before it may hold large tables that are relocated. */
	for (int i = header.e_phnum - 1; i >= 0; i--)
		if (gelf_getphdr(elf, i, &segment) && segment.p_type == PT_LOAD &&
		    segment.p_flags & PF_W &&
		    search_range(&search, segment.p_vaddr, segment.p_filesz))
			return true;
	return false;
}
