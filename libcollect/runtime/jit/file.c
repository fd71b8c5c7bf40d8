/* Parses perf maps and jitdump files. The formats are those of jit-interface.txt and
 * jitdump-specification.txt, in the documentation of Linux's perf.
 *
 * Anyone can create a file in /tmp, and the collector may be root. So a file is read only if it is
 * a regular one with a single link, and belongs to the user that the process runs as.
 */
#include "libcollect/runtime/jit/file.h"

#include <ctype.h>
#include <xxhash.h>

#include "libcollect/machine.h"
#include "libcollect/runtime/jit/dump.h"
#include "libcollect/task/mapped_file.h"
#include "libutil/file.h"
#include "libutil/proc.h"
#include "libutil/vec.h"

#define MAP_SIZE_LIMIT (1LL << 30)
#define DUMP_SIZE_LIMIT (16LL << 30)
#define MARK_SIZE 64
/* File times lag by a scheduler tick, and a process's start is rounded to 10 ms. */
#define TICK_NS (10 * NS_PER_MS)
#define START_SLACK_NS (60 * NS_PER_MS)
/* Among a task's flags, in the kernel's linux/sched.h. */
#define PF_FORKNOEXEC 0x40

/* The last number on the line of @status that @label begins, or -1. */
static long last_number(const char *status, const char *label)
{
	const char *line = strstr(status, label), *end = line ? strchr(line + 1, '\n') : NULL;
	const char *tab = end ? memrchr(line, '\t', end - line) : NULL;

	return tab ? strtol(tab, NULL, 10) : -1;
}

bool jit_is_forked_copy(uint32_t pid)
{
	return proc_stat(pid, PROC_STAT_FLAGS) & PF_FORKNOEXEC;
}

uint64_t jit_started_by(uint32_t pid, clockid_t clock)
{
	uint64_t ticks = proc_stat(pid, PROC_STAT_START_TICKS) + 1;

	return clock_ns(clock) - clock_ns(CLOCK_BOOTTIME) +
	       ticks * (NS_PER_SEC / sysconf(_SC_CLK_TCK));
}

/* A leader that has exited has no root, though its threads run on. */
static int open_tmp(uint32_t pid)
{
	int tmp = mapped_path_open(pid, "/tmp");
	struct id_list tids = { 0 };
	struct error ignored;

	if (tmp < 0)
		proc_list_threads(pid, &tids, &ignored);
	for (size_t i = 0; tmp < 0 && i < tids.count; i++)
		tmp = mapped_path_open(tids.items[i], "/tmp");
	vec_free(&tids);
	return tmp;
}

void jit_file_init(struct jit_file *file, uint32_t pid, uint64_t since)
{
	uint64_t stale_before = jit_started_by(pid, CLOCK_REALTIME) - START_SLACK_NS;
	AUTO_FREE char *status = proc_read(pid, "status", NULL);
	long own_pid = status ? last_number(status, "\nNSpid:") : -1;

	if (since)
		stale_before = clock_ns(CLOCK_REALTIME) - (machine_clock() - since) - TICK_NS;
	*file = (struct jit_file){
		.tmp = -1, .dump = -1, .owner = -1, .stale_before = stale_before
	};
	if (!status)
		return;
	file->tmp = open_tmp(pid);
	file->own_pid = own_pid > 0 ? (uint32_t)own_pid : pid;
	if (jit_is_forked_copy(pid))
		file->forked = jit_started_by(pid, CLOCK_MONOTONIC);
	file->owner = last_number(status, "\nUid:");
}

/* Takes @fd, which may be negative. NULL if the file is not to be read. */
static FILE *open_trusted(const struct jit_file *file, int fd, off_t limit, struct stat *status)
{
	FILE *in = NULL;

	if (fd >= 0 && !fstat(fd, status) && status->st_uid == file->owner &&
	    status->st_nlink <= 1 && status->st_size <= limit)
		in = fdopen(fd, "r");
	if (!in)
		cleanup_close(&fd);
	return in;
}

void jit_file_use_dump(struct jit_file *file, const struct record *map)
{
	if (file->dump >= 0)
		return;
	file->dump = mapped_file_open_raw(map, map->map.path);
	if (file->dump >= 0)
		file->position = 0;
}

static bool read_dump_header(struct jit_file *file, FILE *in)
{
	struct dump_header header;

	/* A writer that has not yet flushed its header very likely keeps the usual clock. */
	file->is_timed = true;
	if (fread(&header, sizeof(header), 1, in) != 1 || header.magic != DUMP_MAGIC ||
	    header.size < sizeof(header))
		return false;
	file->is_timed = !(header.flags & DUMP_OWN_CLOCK);
	file->line_skew = header.padding == DUMP_BY_V8 ? sizeof(Elf64_Ehdr) : 0;
	file->position = header.size;
	return true;
}

static void read_dump_code(const struct jit_file *file, FILE *in, const struct dump_record *record,
			   jit_entry_fn emit, void *ctx)
{
	struct jit_entry entry = { .time = file->is_timed ? MAX(record->time, 1) : 0 };
	struct dump_code code;
	size_t size = fread(&code, 1, MIN(record->size - sizeof(*record), sizeof(code) - 1), in);

	((char *)&code)[size] = '\0';
	/* A child that was forked before the recording still maps its parent's dump. */
	if (file->forked && entry.time > file->forked && size >= sizeof(code.pid) &&
	    code.pid != file->own_pid)
		return;
	if (record->type == DUMP_CODE_LOAD && size > offsetof(struct dump_code, load.name)) {
		entry.start = code.load.start;
		entry.size = code.load.size;
		entry.name = code.load.name;
		entry.details = file->next;
		entry.details.loaded_at = entry.start;
	} else if (record->type == DUMP_CODE_MOVE &&
		   size >= offsetof(struct dump_code, move.index)) {
		entry.start = code.move.start;
		entry.size = code.move.size;
		entry.moved_from = code.move.from;
	}
	emit(ctx, &entry);
}

static void read_dump(struct jit_file *file, jit_entry_fn emit, void *ctx)
{
	struct dump_record record;
	struct stat status;
	AUTO_FCLOSE FILE *in =
		open_trusted(file, fcntl(file->dump, F_DUPFD_CLOEXEC, 0), DUMP_SIZE_LIMIT, &status);

	file->is_behind = true;
	if (!in || fseeko(in, 0, SEEK_SET) || (!file->position && !read_dump_header(file, in)))
		return;
	while (!fseeko(in, file->position, SEEK_SET) &&
	       fread(&record, sizeof(record), 1, in) == 1 && record.size >= sizeof(record) &&
	       file->position + record.size <= status.st_size) {
		if (record.type == DUMP_CODE_LOAD || record.type == DUMP_CODE_MOVE)
			read_dump_code(file, in, &record, emit, ctx);
		if (record.type == DUMP_CODE_LOAD)
			file->next = (struct jit_details){ 0 };
		else if (record.type == DUMP_FRAMES)
			file->next.frames = file->position;
		else if (record.type == DUMP_LINES)
			file->next.lines = file->position;
		file->position += record.size;
	}
	file->is_behind = file->position != status.st_size;
}

/* "START SIZE name", in hexadecimal. */
static void parse_map_line(char *line, jit_entry_fn emit, void *ctx)
{
	struct jit_entry entry = { 0 };
	char *size, *name, *end;

	entry.start = strtoull(line, &size, 16);
	entry.size = strtoull(size, &name, 16);
	if (size == line || name == size || !isblank((unsigned char)*name))
		return;
	name += strspn(name, " \t");
	for (end = name + strlen(name); end > name && isspace((unsigned char)end[-1]);)
		*--end = '\0';
	entry.name = name;
	if (*name)
		emit(ctx, &entry);
}

static uint64_t mark_before(FILE *in, off_t position)
{
	size_t size = MIN(position, MARK_SIZE);
	char bytes[MARK_SIZE] = { 0 };

	return pread(fileno(in), bytes, size, position - size) < 0 ? 0 : XXH3_64bits(bytes, size);
}

/* A name that is too long is cut. False at the end of the file, even in mid-line. */
static bool read_line(FILE *in, char *line, size_t room)
{
	size_t length = 0;
	int c;

	for (c = getc_unlocked(in); c != EOF && c != '\n'; c = getc_unlocked(in))
		if (length + 1 < room)
			line[length++] = c;
	line[length] = '\0';
	return c != EOF;
}

static uint64_t hash_line(const char *line, uint64_t of_earlier)
{
	return XXH3_64bits_withSeed(line, strlen(line), of_earlier);
}

static bool has_same_lines(const struct jit_file *file, FILE *in)
{
	char line[JIT_NAME_SIZE];
	uint64_t hash = 0;

	while (ftello(in) < file->position && read_line(in, line, sizeof(line)))
		hash = hash_line(line, hash);
	return hash == file->lines_hash;
}

/* A map that only grows is not read again from its start, as that may be a gigabyte. */
static bool was_rewritten(const struct jit_file *file, FILE *in, const struct stat *status)
{
	if (mark_before(in, file->position) != file->mark)
		return true;
	return timespec_ns(status->st_mtim) != file->written && status->st_size <= file->size &&
	       !has_same_lines(file, in);
}

static void read_map(struct jit_file *file, bool is_final, jit_entry_fn emit, void *ctx)
{
	char name[32], line[JIT_NAME_SIZE];
	AUTO_FCLOSE FILE *in = NULL;
	struct error ignored;
	struct stat status;

	snprintf(name, sizeof(name), "perf-%u.map", file->own_pid);
	in = open_trusted(file, file_open_regular(file->tmp, name, O_NOFOLLOW, &ignored),
			  MAP_SIZE_LIMIT, &status);
	/* An earlier process with the same number may have left its map behind. */
	if (!in || timespec_ns(status.st_mtim) < file->stale_before)
		return;
	if (was_rewritten(file, in, &status)) {
		file->position = 0;
		file->lines_hash = 0;
	}
	file->written = timespec_ns(status.st_mtim);
	file->size = status.st_size;
	if (fseeko(in, file->position, SEEK_SET))
		return;
	for (; read_line(in, line, sizeof(line)); file->position = ftello(in)) {
		file->lines_hash = hash_line(line, file->lines_hash);
		parse_map_line(line, emit, ctx);
	}
	if (is_final)
		parse_map_line(line, emit, ctx);
	file->mark = mark_before(in, file->position);
}

void jit_file_read(struct jit_file *file, bool is_final, jit_entry_fn emit, void *ctx)
{
	if (file->dump >= 0)
		read_dump(file, emit, ctx);
	else if (file->tmp >= 0)
		read_map(file, is_final, emit, ctx);
}

void jit_file_close(struct jit_file *file)
{
	cleanup_close(&file->tmp);
	cleanup_close(&file->dump);
}
