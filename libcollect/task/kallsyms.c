/* Parses /proc/kallsyms into a file: the names, their sorted entries, the first address of each block
 * of entries, and a trailer. Only the blocks that are needed are read: mapped, the file would add
 * megabytes to the collector's size.
 */
#include "libcollect/task/kallsyms.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <xxhash.h>

#include "libarch/arch.h"
#include "libutil/file.h"
#include "libutil/text.h"
#include "libutil/vec.h"

#define PATH "/proc/kallsyms"
#define NOT_CODE UINT32_MAX
#define TRAILER_SEED 0x3273796d736c616bULL
#define BLOCK_ENTRIES 64

struct entry {
	uint64_t address;
	uint32_t name; /* its offset in the file, or NOT_CODE */
	uint32_t owner : 30; /* a hash of the module's name */
	uint32_t rank : 2; /* among aliases, the highest wins */
};

struct trailer {
	uint64_t count;
	uint64_t magic;
};

struct kallsyms {
	int fd;
	off_t entries_at;
	size_t count;
	size_t block_count;
	uint64_t *starts; /* by block; and after them, the last entry's address */
	struct entry **blocks; /* NULL until it is read */
};

struct line {
	uint64_t address;
	char type;
	char *name;
	const char *module;
	char text[2 * KALLSYMS_NAME_SIZE];
};

typedef VEC(struct entry) entry_list;

/* "ffffffffc0123000 t name\t[module]" */
static bool next_line(FILE *in, struct line *line)
{
	char *rest;

	if (!in || !fgets_unlocked(line->text, sizeof(line->text), in))
		return false;
	line->address = strtoull(line->text, &rest, 16);
	if (strlen(rest) < 4)
		return false;
	line->type = rest[1];
	rest += 3;
	line->name = strsep(&rest, "\t\n");
	line->module = "";
	if (rest && *rest == '[') {
		rest++;
		line->module = strsep(&rest, "]");
	}
	return true;
}

uint64_t kallsyms_text(void)
{
	AUTO_FCLOSE FILE *in = fopen(PATH, "re");
	uint64_t stext = 0;
	struct line line;

	while (next_line(in, &line) && (!stext || line.address == stext)) {
		if (!strcmp(line.name, "_text"))
			return line.address;
		if (strcmp(line.name, "_stext") != 0)
			continue;
		if (!line.address)
			return 0;
		stext = line.address;
	}
	return stext ? stext - arch_native()->frames.kernel_header_size : 0;
}

/* A kernel's build ID may be set by hand, but its version has the number and time of the build. */
static uint64_t trailer_magic(void)
{
	struct utsname system = { 0 };

	uname(&system);
	return XXH3_64bits_withSeed(system.version, strlen(system.version), TRAILER_SEED);
}

static uint32_t owner_of(const char *module)
{
	return XXH3_64bits(module, strlen(module)) >> 34;
}

/* A function goes before the label of a section, a global name before a local one, and then a
 * name with no leading underscore.
 */
static unsigned int rank_of(const struct line *line)
{
	unsigned int rank = line->type == 'T' ? 2 : 0;

	if (text_ends_with(line->name, "_text_start") || text_ends_with(line->name, "_text_end"))
		return 0;
	return *line->name == '_' ? rank : rank + 1;
}

static int add(entry_list *entries, FILE *out, const struct line *line, uint64_t address,
	       uint32_t *name_at)
{
	bool is_code = strchr("tTwW", line->type) && strcmp(line->name, "_etext");
	struct entry entry = { .address = address,
			       .name = is_code ? *name_at : NOT_CODE,
			       .owner = owner_of(line->module),
			       .rank = rank_of(line) };

	/* The padding before a function never runs. */
	if (text_starts_with(line->name, "__pfx_"))
		return 0;
	if (is_code)
		*name_at += fwrite_unlocked(line->name, 1, strlen(line->name) + 1, out);
	return vec_push(entries, entry);
}

static int compare_entries(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;

	if (x->address != y->address)
		return COMPARE(x->address, y->address);
	if ((x->name == NOT_CODE) != (y->name == NOT_CODE))
		return x->name == NOT_CODE ? -1 : 1;
	return COMPARE(x->rank, y->rank);
}

/* The kernel lists its own symbols in order, so only aliases need sorting: no second array. */
static void order_aliases(entry_list *entries)
{
	for (size_t first = 0, past; first < entries->count; first = past) {
		past = first + 1;
		while (past < entries->count &&
		       entries->items[past].address == entries->items[first].address)
			past++;
		if (past - first > 1)
			qsort(entries->items + first, past - first, sizeof(struct entry),
			      compare_entries);
	}
}

static void write_index(FILE *out, const entry_list *entries)
{
	const struct trailer trailer = { .count = entries->count, .magic = trailer_magic() };

	fwrite(entries->items, sizeof(struct entry), entries->count, out);
	for (size_t i = 0; i < entries->count; i += BLOCK_ENTRIES)
		fwrite(&entries->items[i].address, sizeof(uint64_t), 1, out);
	fwrite(&entries->items[entries->count - 1].address, sizeof(uint64_t), 1, out);
	fwrite(&trailer, sizeof(trailer), 1, out);
}

/* With @text 0, the modules' symbols. */
static bool write_table(int fd, uint64_t text)
{
	AUTO_FCLOSE FILE *in = fopen(PATH, "re");
	AUTO_FCLOSE FILE *out = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "w");
	entry_list entries = { 0 };
	uint32_t name_at = 0;
	struct line line;
	int ret = in && out ? 0 : -EIO;

	while (!ret && next_line(in, &line)) {
		bool is_of_module = *line.module && line.address;

		if (text ? line.address >= text : is_of_module)
			ret = add(&entries, out, &line, line.address - text, &name_at);
		if (text && !strcmp(line.name, "_etext"))
			break;
	}
	if (!ret && entries.count) {
		if (text)
			order_aliases(&entries);
		else
			vec_sort(&entries, compare_entries);
		write_index(out, &entries);
	}
	vec_free(&entries);
	return !ret && !fflush(out) && !ferror(out);
}

static bool read_index(struct kallsyms *table)
{
	off_t end = lseek(table->fd, 0, SEEK_END) - (off_t)sizeof(struct trailer);
	struct trailer trailer;
	ssize_t size;

	if (end <= 0 || pread(table->fd, &trailer, sizeof(trailer), end) != sizeof(trailer) ||
	    trailer.magic != trailer_magic() || !trailer.count ||
	    trailer.count > end / sizeof(struct entry))
		return false;
	table->count = trailer.count;
	table->block_count = howmany(table->count, BLOCK_ENTRIES);
	size = (table->block_count + 1) * sizeof(*table->starts);
	table->entries_at = end - size - table->count * sizeof(struct entry);
	table->starts = malloc(size);
	table->blocks = calloc(table->block_count, sizeof(struct entry *));
	return table->starts && table->blocks && table->entries_at >= 0 &&
	       pread(table->fd, table->starts, size, end - size) == size;
}

/* Takes @fd, which may be negative. */
static struct kallsyms *open_table(int fd)
{
	struct kallsyms *table = calloc(1, sizeof(*table));

	if (!table) {
		cleanup_close(&fd);
		return NULL;
	}
	table->fd = fd;
	if (read_index(table))
		return table;
	kallsyms_free(table);
	return NULL;
}

/* Takes @fd, an empty file. */
static struct kallsyms *build(int fd, uint64_t text)
{
	if (fd >= 0 && write_table(fd, text))
		return open_table(fd);
	cleanup_close(&fd);
	return NULL;
}

static struct kallsyms *load_cached(uint64_t text, const char *dir, const struct image_id *id)
{
	char hex[2 * IMAGE_ID_MAX_SIZE + 1];
	AUTO_FREE char *path =
		text_format("%s/kallsyms-%s", dir, text_hex(hex, id->bytes, id->size));
	struct kallsyms *table;
	struct error ignored;

	if (!path)
		return NULL;
	table = open_table(file_open_regular(AT_FDCWD, path, O_NOFOLLOW, &ignored));
	if (table || file_make_dirs(dir, 0700, &ignored))
		return table;
	table = build(open(dir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600), text);
	if (table) {
		unlink(path);
		/* Should this fail, the next run reads the kernel's list again. */
		(void)!linkat(AT_FDCWD, FILE_FD_PATH(table->fd), AT_FDCWD, path, AT_SYMLINK_FOLLOW);
	}
	return table;
}

struct kallsyms *kallsyms_load_core(uint64_t text, const char *cache_dir, const struct image_id *id)
{
	struct kallsyms *table = cache_dir && id->size ? load_cached(text, cache_dir, id) : NULL;

	if (table)
		return table;
	return build(memfd_create("kallsyms", MFD_CLOEXEC), text);
}

struct kallsyms *kallsyms_load_modules(void)
{
	return build(memfd_create("kallsyms", MFD_CLOEXEC), 0);
}

uint64_t kallsyms_core_size(const struct kallsyms *table)
{
	return table->starts[table->block_count];
}

static size_t block_size(const struct kallsyms *table, size_t block)
{
	return MIN(BLOCK_ENTRIES, table->count - block * BLOCK_ENTRIES);
}

/* NULL on failure. */
static const struct entry *read_block(struct kallsyms *table, size_t block)
{
	ssize_t size = block_size(table, block) * sizeof(struct entry);
	off_t at = table->entries_at + block * BLOCK_ENTRIES * sizeof(struct entry);
	struct entry *entries = table->blocks[block];

	if (entries)
		return entries;
	entries = malloc(size);
	if (!entries || pread(table->fd, entries, size, at) != size) {
		free(entries);
		return NULL;
	}
	table->blocks[block] = entries;
	return entries;
}

/* The last entry at or before @address, or NULL. *@end is where the next begins. */
static const struct entry *search(struct kallsyms *table, uint64_t address, uint64_t *end)
{
	const struct entry *entries;
	size_t block = 0, at = 0;

	if (address < table->starts[0])
		return NULL;
	for (size_t left = table->block_count; left > 1; left -= left / 2)
		if (table->starts[block + left / 2] <= address)
			block += left / 2;
	entries = read_block(table, block);
	if (!entries)
		return NULL;
	for (size_t left = block_size(table, block); left > 1; left -= left / 2)
		if (entries[at + left / 2].address <= address)
			at += left / 2;
	if (at + 1 < block_size(table, block))
		*end = entries[at + 1].address;
	else
		*end = block + 1 < table->block_count ? table->starts[block + 1] : UINT64_MAX;
	return &entries[at];
}

bool kallsyms_begins_at(struct kallsyms *table, uint64_t address)
{
	uint64_t end;
	const struct entry *entry = search(table, address, &end);

	return entry && entry->address == address;
}

bool kallsyms_find(struct kallsyms *table, uint64_t address, const char *module,
		   struct kernel_symbol *symbol)
{
	uint64_t end;
	const struct entry *entry = search(table, address, &end);
	ssize_t got;

	if (!entry || entry->name == NOT_CODE || entry->owner != owner_of(module))
		return false;
	got = pread(table->fd, symbol->name, sizeof(symbol->name) - 1, entry->name);
	if (got <= 0)
		return false;
	symbol->name[got] = '\0';
	symbol->start = entry->address;
	symbol->size = end - entry->address;
	return true;
}

void kallsyms_free(struct kallsyms *table)
{
	if (!table)
		return;
	for (size_t i = 0; table->blocks && i < table->block_count; i++)
		free(table->blocks[i]);
	free(table->blocks);
	free(table->starts);
	cleanup_close(&table->fd);
	free(table);
}
