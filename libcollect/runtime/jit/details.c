/* Parses jitdump's records of unwinding and of lines. */
#include "libcollect/runtime/jit/details.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "libcollect/runtime/jit/dump.h"

#define RECORD_SIZE_LIMIT (4 << 20)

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

uint32_t jit_details_line(const struct jit_file *file, const struct jit_code *code,
			  uint64_t address, char source[JIT_NAME_SIZE])
{
	uint64_t wanted = as_loaded(code, address) + file->line_skew;
	const char *name = "", *best_name = "";
	struct dump_line line, best = { 0 };
	struct dump_lines lines;
	size_t size, at = sizeof(lines);
	AUTO_FREE char *body = read_record(file, code->details.lines, sizeof(lines), &size);

	if (!body)
		return 0;
	memcpy(&lines, body, sizeof(lines));
	if (lines.start != code->details.loaded_at)
		return 0;
	for (uint64_t i = 0; i < lines.count && at + sizeof(line) < size; i++) {
		const char *text = body + at + sizeof(line);

		memcpy(&line, body + at, sizeof(line));
		at += sizeof(line) + strlen(text) + 1;
		if (strcmp(text, DUMP_SAME_FILE))
			name = text;
		if (line.address <= wanted && line.address >= best.address) {
			best = line;
			best_name = name;
		}
	}
	snprintf(source, JIT_NAME_SIZE, "%s", best_name);
	return *best_name ? best.number : 0;
}
