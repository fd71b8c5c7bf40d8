/* Parses /proc/kallsyms into a file: the names, then their sorted index, then a trailer. */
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
#define TRAILER_SEED 0x3173796d736c616bULL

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
	void *file;
	size_t file_size;
	const struct entry *entries;
	size_t count;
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

/* With @text 0, the modules' symbols. */
static bool write_table(int fd, uint64_t text)
{
	AUTO_FCLOSE FILE *in = fopen(PATH, "re");
	AUTO_FCLOSE FILE *out = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "w");
	static const struct entry padding;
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
		fwrite(&padding, 1, -name_at % sizeof(padding), out);
		fwrite(entries.items, sizeof(struct entry), entries.count, out);
		fwrite(&(struct trailer){ .count = entries.count, .magic = trailer_magic() },
		       sizeof(struct trailer), 1, out);
	}
	vec_free(&entries);
	return !ret && !fflush(out) && !ferror(out);
}

/* Takes @fd, which may be negative. */
static struct kallsyms *map_table(int fd)
{
	struct kallsyms *table = calloc(1, sizeof(*table));
	off_t size = lseek(fd, 0, SEEK_END), end = size - (off_t)sizeof(struct trailer);
	struct trailer trailer;
	void *file = MAP_FAILED;

	if (table && end > 0 && size % sizeof(struct entry) == 0 &&
	    pread(fd, &trailer, sizeof(trailer), end) == sizeof(trailer) &&
	    trailer.magic == trailer_magic() && trailer.count &&
	    trailer.count <= end / sizeof(struct entry))
		file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (file == MAP_FAILED) {
		cleanup_close(&fd);
		free(table);
		return NULL;
	}
	*table = (struct kallsyms){ .fd = fd,
				    .file = file,
				    .file_size = size,
				    .entries = (struct entry *)((char *)file + end) - trailer.count,
				    .count = trailer.count };
	return table;
}

/* Takes @fd, an empty file. */
static struct kallsyms *build(int fd, uint64_t text)
{
	if (fd >= 0 && write_table(fd, text))
		return map_table(fd);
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
	table = map_table(file_open_regular(AT_FDCWD, path, O_NOFOLLOW, &ignored));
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
	return table->entries[table->count - 1].address;
}

/* The last entry at or before @address, or NULL. */
static const struct entry *search(const struct kallsyms *table, uint64_t address)
{
	const struct entry *first = table->entries;

	if (address < first->address)
		return NULL;
	for (size_t left = table->count; left > 1; left -= left / 2)
		if (first[left / 2].address <= address)
			first += left / 2;
	return first;
}

bool kallsyms_begins_at(const struct kallsyms *table, uint64_t address)
{
	const struct entry *entry = search(table, address);

	return entry && entry->address == address;
}

bool kallsyms_find(const struct kallsyms *table, uint64_t address, const char *module,
		   struct kernel_symbol *symbol)
{
	const struct entry *entry = search(table, address);
	ssize_t got;

	if (!entry || entry->name == NOT_CODE || entry->owner != owner_of(module))
		return false;
	got = pread(table->fd, symbol->name, sizeof(symbol->name) - 1, entry->name);
	if (got <= 0)
		return false;
	symbol->name[got] = '\0';
	symbol->start = entry->address;
	symbol->size = (entry + 1 < table->entries + table->count ? entry[1].address : UINT64_MAX) -
		       entry->address;
	return true;
}

void kallsyms_free(struct kallsyms *table)
{
	if (!table)
		return;
	munmap(table->file, table->file_size);
	close(table->fd);
	free(table);
}
