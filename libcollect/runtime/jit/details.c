/* Parses jitdump's records of unwinding and of lines. */
#include "libcollect/runtime/jit/details.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "libcollect/runtime/jit/dump.h"

#define RECORD_SIZE_LIMIT (4 << 20)
#define MOST_PADDING 8
/* Node frees a file's name before it writes it, so malloc() has put its own words at the start. */
#define V8_SPOILT_BYTES 16

/* What follows the head of the record at @position, with a NUL after it. NULL if that is less than
 * @least bytes.
 */
static char *read_record(const struct jit_file *file, off_t position, size_t least, size_t *size)
{
	struct dump_record record;
	char *body;

	if (!position || pread(file->dump, &record, sizeof(record), position) != sizeof(record) ||
	    record.size < sizeof(record) + least || record.size > RECORD_SIZE_LIMIT)
		return NULL;
	*size = record.size - sizeof(record);
	body = calloc(1, *size + 1);
	if (body && pread(file->dump, body, *size, position + sizeof(record)) == (ssize_t)*size)
		return body;
	free(body);
	return NULL;
}

static uint64_t as_loaded(const struct jit_code *code, uint64_t address)
{
	return code->details.loaded_at + (address - code->start);
}

void jit_details_rule(const struct jit_file *file, const struct jit_code *code, uint64_t address,
		      struct cfi_rule *rule)
{
	struct cfi_generated generated;
	struct dump_frames frames;
	size_t size;
	AUTO_FREE char *body = read_record(file, code->details.frames, sizeof(frames), &size);

	if (!body)
		return;
	memcpy(&frames, body, sizeof(frames));
	if (frames.size > size - sizeof(frames) || frames.index_size >= frames.size)
		return;
	generated = (struct cfi_generated){
		.eh_frame = body + sizeof(frames),
		.size = frames.size - frames.index_size,
		.address = code->details.loaded_at + roundup(code->size, DUMP_FRAMES_ALIGNMENT),
	};
	cfi_describe_generated(&generated, as_loaded(code, address), rule);
}

/* A search through the entries of one record of lines. */
struct search {
	const char *entries;
	size_t size;
	uint64_t count;
	uint64_t start; /* of the code, as the entries give it */
	uint64_t code_size;
	uint64_t wanted;
	struct dump_line best;
	const char *best_file;
};

/* False if the entry at @at is not one of this code's. */
static bool consider(struct search *search, size_t at, const char *file)
{
	struct dump_line line;

	memcpy(&line, search->entries + at, sizeof(line));
	if (line.address - search->start > search->code_size)
		return false;
	if (line.address <= search->wanted && line.address >= search->best.address) {
		search->best = line;
		search->best_file = file;
	}
	return true;
}

/* These two return whether the entries fill the record, but for its padding. */
static bool search_entries(struct search *search)
{
	const char *file = "";
	size_t at = 0;

	for (uint64_t i = 0; i < search->count; i++) {
		const char *text;

		if (at + sizeof(struct dump_line) >= search->size)
			return false;
		text = search->entries + at + sizeof(struct dump_line);
		if (strcmp(text, DUMP_SAME_FILE))
			file = text;
		if (!consider(search, at, file))
			return false;
		at += sizeof(struct dump_line) + strlen(text) + 1;
	}
	return at + MOST_PADDING >= search->size;
}

/* Node 20 repeats the name in each entry, and Node 18 has it only in the first. */
static bool search_spoilt_entries(struct search *search, const char *file)
{
	size_t length = strlen(file), spoilt = MIN(length, V8_SPOILT_BYTES), at = 0;
	bool repeats_name = search->count <= search->size / (sizeof(struct dump_line) + length + 1);

	search->best = (struct dump_line){ 0 };
	for (uint64_t i = 0; i < search->count; i++) {
		const char *expected = repeats_name || !i ? file : DUMP_SAME_FILE;
		size_t skipped = expected == file ? spoilt : 0, size = strlen(expected) + 1;

		if (at + sizeof(struct dump_line) + size > search->size ||
		    strcmp(search->entries + at + sizeof(struct dump_line) + skipped,
			   expected + skipped) ||
		    !consider(search, at, file))
			return false;
		at += sizeof(struct dump_line) + size;
	}
	return at + MOST_PADDING >= search->size;
}

/* False if @text does not end with a colon and a number. */
static bool cut_number(char *text)
{
	char *colon = strrchr(text, ':');

	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
		return false;
	*colon = '\0';
	return true;
}

/* V8 names a function "JS:*name FILE:LINE:COLUMN"; in Node 18, without the column. */
static bool file_in_name(const char *name, char file[JIT_NAME_SIZE])
{
	const char *start = strchr(name, ' ');

	if (!start)
		return false;
	snprintf(file, JIT_NAME_SIZE, "%s", start + 1);
	if (!cut_number(file))
		return false;
	cut_number(file);
	return true;
}

uint32_t jit_details_line(const struct jit_file *file, const struct jit_code *code,
			  uint64_t address, char source[JIT_NAME_SIZE])
{
	struct dump_lines lines;
	struct search search;
	size_t size;
	AUTO_FREE char *body = read_record(file, code->details.lines, sizeof(lines), &size);

	if (!body)
		return 0;
	memcpy(&lines, body, sizeof(lines));
	if (lines.start != code->details.loaded_at)
		return 0;
	search = (struct search){ .entries = body + sizeof(lines),
				  .size = size - sizeof(lines),
				  .count = lines.count,
				  .start = lines.start + file->line_skew,
				  .code_size = code->size,
				  .wanted = as_loaded(code, address) + file->line_skew };
	if (file->line_skew && file_in_name(code->name, source) &&
	    search_spoilt_entries(&search, source))
		return search.best.number;
	search.best = (struct dump_line){ 0 };
	if (!search_entries(&search) || !search.best.number || !*search.best_file)
		return 0;
	snprintf(source, JIT_NAME_SIZE, "%s", search.best_file);
	return search.best.number;
}
