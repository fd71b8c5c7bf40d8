/* Decodes Go's table. Each offset is checked against the part that it points into. */
#include "libimage/gotable.h"

#include <errno.h>

#include "libimage/gomodule.h"

#define HEADER_QUANTUM_AT 6
#define HEADER_WORD_SIZE_AT 7
#define HEADER_COUNT_AT 8
#define INDEX_ENTRY_SIZE 8
#define NO_OFFSET UINT32_MAX
/* How often a value may change within a function. A frame's size does so about twice a return. */
#define MOST_SIZE_CHANGES (1 << 14)
#define MOST_CHANGES (1 << 21)

/* The places of a function's 32-bit fields, as far as they are alike in all versions. */
enum field {
	FIELD_NAME = 4,
	FIELD_FRAME_SIZES = 16,
	FIELD_FILES = 20,
	FIELD_LINES = 24,
	FIELD_SERIES_COUNT = 28,
	FIELD_UNIT = 32,
};

/* After the fields come the offsets of further series of values, and then those of other data. */
#define SERIES_INLINED 2
#define DATA_INLINED 3
#define FLAGS_FROM_END 3
#define DATA_COUNT_FROM_END 1

static const struct version {
	uint32_t magic;
	uint8_t fields_size;
	uint8_t data_word; /* of the module: what the offsets of data are measured from */
	uint8_t inlined_size;
	uint8_t inlined_name_at;
	uint8_t inlined_call_at;
	/* 0 if it has no such lines. */
	uint8_t start_line_at;
	uint8_t inlined_start_line_at;
} versions[] = {
	/* Go 1.18 and 1.19 */
	{ .magic = 0xfffffff0,
	  .fields_size = 40,
	  .data_word = 38,
	  .inlined_size = 20,
	  .inlined_name_at = 12,
	  .inlined_call_at = 16 },
	/* From Go 1.20 */
	{ .magic = 0xfffffff1,
	  .fields_size = 44,
	  .data_word = 40,
	  .inlined_size = 16,
	  .inlined_name_at = 4,
	  .inlined_call_at = 8,
	  .start_line_at = 36,
	  .inlined_start_line_at = 12 },
};

struct gotable {
	struct gomodule module;
	const struct version *version;
	uint32_t count;
	uint8_t quantum; /* the unit of distances in code */
};

/* A series: pairs of a change of value, and the length of the code for which it then holds. */
struct series {
	const struct gotable *table;
	uint64_t next; /* the offset of what follows the buffer */
	uint8_t buffer[128];
	size_t at;
	size_t size;
};

static bool read_number(const struct gotable *table, uint64_t address, size_t size, uint64_t *value)
{
	const struct gotable_source *source = &table->module.source;
	uint8_t bytes[sizeof(*value)];

	if (source->read(source->ctx, address, bytes, size) != size)
		return false;
	*value = gomodule_number(&table->module, bytes, size);
	return true;
}

/* NO_OFFSET if it cannot be read, which no part is long enough for. */
static uint32_t read32(const struct gotable *table, uint64_t address)
{
	uint64_t value;

	return read_number(table, address, sizeof(uint32_t), &value) ? value : NO_OFFSET;
}

static uint8_t read8(const struct gotable *table, uint64_t address)
{
	uint64_t value;

	return read_number(table, address, sizeof(uint8_t), &value) ? value : 0;
}

static uint64_t length_of(const struct gotable *table, enum gomodule_word part)
{
	return MIN(table->module.words[part + 1], NO_OFFSET);
}

static bool locate(const struct gotable *table, enum gomodule_word part, uint64_t offset,
		   uint64_t *address)
{
	*address = table->module.words[part] + offset;
	return offset < length_of(table, part);
}

static uint64_t index_entry(const struct gotable *table, uint32_t index)
{
	return table->module.words[GOMODULE_INDEX] + (uint64_t)index * INDEX_ENTRY_SIZE;
}

/* The index has one more entry, for the end of the last function. */
static uint64_t start_of(const struct gotable *table, uint32_t index)
{
	return table->module.words[GOMODULE_TEXT] + read32(table, index_entry(table, index));
}

static const struct version *version_of(uint32_t magic)
{
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++)
		if (versions[i].magic == magic)
			return &versions[i];
	return NULL;
}

static bool accept_module(void *ctx)
{
	struct gotable *table = ctx;
	const uint64_t *words = table->module.words;
	uint64_t header = words[GOMODULE_HEADER], count;

	table->version = version_of(read32(table, header));
	table->quantum = read8(table, header + HEADER_QUANTUM_AT);
	if (!table->version || !table->quantum ||
	    read8(table, header + HEADER_WORD_SIZE_AT) != table->module.word_size ||
	    !read_number(table, header + HEADER_COUNT_AT, table->module.word_size, &count) ||
	    count != length_of(table, GOMODULE_INDEX) - 1)
		return false;
	table->count = count;
	/* The end is elsewhere if a linker has put code of its own between parts of Go's. */
	return start_of(table, 0) == words[GOMODULE_LOWEST_PC] &&
	       start_of(table, count) == words[GOMODULE_HIGHEST_PC];
}

int gotable_open(struct gotable **out, Elf *elf, struct gotable_source source)
{
	struct gotable found = { .module.source = source };

	if (!gomodule_find(&found.module, elf, accept_module, &found))
		return -ENOENT;
	*out = malloc(sizeof(found));
	if (!*out)
		return -ENOMEM;
	**out = found;
	return 0;
}

void gotable_close(struct gotable *table)
{
	free(table);
}

bool gotable_covers(const struct gotable *table, uint64_t address)
{
	return address >= table->module.words[GOMODULE_LOWEST_PC] &&
	       address < table->module.words[GOMODULE_HIGHEST_PC];
}

uint32_t gotable_count(const struct gotable *table)
{
	return table->count;
}

static uint32_t field_of(const struct gotable *table, const struct gotable_function *function,
			 enum field field)
{
	return read32(table, function->record + field);
}

static uint64_t end_of_fields(const struct gotable *table, const struct gotable_function *function)
{
	return function->record + table->version->fields_size;
}

bool gotable_function(const struct gotable *table, uint32_t index,
		      struct gotable_function *function)
{
	uint32_t record;

	if (index >= table->count)
		return false;
	*function = (struct gotable_function){ .start = start_of(table, index),
					       .end = start_of(table, index + 1),
					       .index = index };
	record = read32(table, index_entry(table, index) + sizeof(uint32_t));
	if (function->start >= function->end || !gotable_covers(table, function->start) ||
	    !gotable_covers(table, function->end - 1) ||
	    !locate(table, GOMODULE_RECORDS, record, &function->record))
		return false;
	function->flags = read8(table, end_of_fields(table, function) - FLAGS_FROM_END);
	return locate(table, GOMODULE_NAMES, field_of(table, function, FIELD_NAME),
		      &function->name);
}

bool gotable_function_at(const struct gotable *table, uint64_t address,
			 struct gotable_function *function)
{
	uint32_t low = 0, high = table->count;

	if (!gotable_covers(table, address))
		return false;
	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (start_of(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	return gotable_function(table, low, function) && address >= function->start &&
	       address < function->end;
}

static bool refill(struct series *series)
{
	const struct gotable *table = series->table;
	const struct gotable_source *source = &table->module.source;
	uint64_t address, left;

	if (!locate(table, GOMODULE_VALUES, series->next, &address))
		return false;
	left = length_of(table, GOMODULE_VALUES) - series->next;
	series->size = source->read(source->ctx, address, series->buffer,
				    MIN(sizeof(series->buffer), left));
	series->next += series->size;
	series->at = 0;
	return series->size;
}

static bool take_varint(struct series *series, uint32_t *value)
{
	*value = 0;
	for (unsigned int shift = 0; shift < 32; shift += 7) {
		uint8_t byte;

		if (series->at == series->size && !refill(series))
			return false;
		byte = series->buffer[series->at++];
		*value |= (uint32_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

/* The value that the series at @offset has, @distance bytes into its function. */
static bool value_at(const struct gotable *table, uint32_t offset, uint64_t distance,
		     uint32_t most_changes, int32_t *result)
{
	struct series series = { .table = table, .next = offset };
	uint32_t value = -1, change, length;
	uint64_t reached = 0;

	for (uint32_t i = 0; offset && i < most_changes; i++) {
		if (!take_varint(&series, &change) || (i && !change) ||
		    !take_varint(&series, &length))
			return false;
		/* The lowest bit is the sign. */
		value += change & 1 ? ~(change >> 1) : change >> 1;
		reached += (uint64_t)length * table->quantum;
		if (distance < reached) {
			*result = (int32_t)value;
			return true;
		}
	}
	return false;
}

bool gotable_frame_size(const struct gotable *table, const struct gotable_function *function,
			uint64_t address, int32_t *size)
{
	return value_at(table, field_of(table, function, FIELD_FRAME_SIZES),
			address - function->start, MOST_SIZE_CHANGES, size);
}

static uint32_t start_line_in(const struct gotable *table, uint64_t record, uint8_t at)
{
	uint32_t line = at ? read32(table, record + at) : 0;

	return line <= INT32_MAX ? line : 0;
}

uint32_t gotable_start_line(const struct gotable *table, const struct gotable_function *function)
{
	return start_line_in(table, function->record, table->version->start_line_at);
}

bool gotable_line(const struct gotable *table, const struct gotable_function *function,
		  uint64_t address, uint64_t *file, uint32_t *line)
{
	uint64_t distance = address - function->start, slot;
	int32_t in_unit, number;

	if (!value_at(table, field_of(table, function, FIELD_FILES), distance, MOST_CHANGES,
		      &in_unit) ||
	    !value_at(table, field_of(table, function, FIELD_LINES), distance, MOST_CHANGES,
		      &number) ||
	    in_unit < 0 || number <= 0)
		return false;
	*line = number;
	slot = (uint64_t)field_of(table, function, FIELD_UNIT) + in_unit;
	if (slot >= length_of(table, GOMODULE_UNITS))
		return false;
	slot = table->module.words[GOMODULE_UNITS] + slot * sizeof(uint32_t);
	return locate(table, GOMODULE_FILES, read32(table, slot), file);
}

bool gotable_inlined(const struct gotable *table, const struct gotable_function *function,
		     uint64_t address, struct gotable_inlined *inlined)
{
	const struct version *version = table->version;
	uint64_t offsets = end_of_fields(table, function), entry;
	uint64_t series_count = field_of(table, function, FIELD_SERIES_COUNT);
	uint32_t tree;
	int32_t index;

	if (series_count <= SERIES_INLINED ||
	    read8(table, offsets - DATA_COUNT_FROM_END) <= DATA_INLINED)
		return false;
	tree = read32(table, offsets + (series_count + DATA_INLINED) * sizeof(uint32_t));
	if (tree == NO_OFFSET ||
	    !value_at(table, read32(table, offsets + SERIES_INLINED * sizeof(uint32_t)),
		      address - function->start, MOST_CHANGES, &index) ||
	    index < 0)
		return false;
	entry = table->module.words[version->data_word] + tree +
		(uint64_t)index * version->inlined_size;
	inlined->index = index;
	inlined->start_line = start_line_in(table, entry, version->inlined_start_line_at);
	inlined->call = function->start + read32(table, entry + version->inlined_call_at);
	if (inlined->call >= function->end ||
	    !locate(table, GOMODULE_NAMES, read32(table, entry + version->inlined_name_at),
		    &inlined->name))
		return false;
	/* A later Go might move the module's word and keep the magic number. What is then read is
	 * unlikely to give the start of a name, other than the first.
	 */
	return inlined->name != table->module.words[GOMODULE_NAMES] &&
	       !read8(table, inlined->name - 1);
}
