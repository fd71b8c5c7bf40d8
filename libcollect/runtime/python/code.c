/* Reads code objects, and looks again at each before it names a later sample. */
#include "libcollect/runtime/python/code.h"

#include <xxhash.h>

#define MOST_BYTES (32 << 20)
#define MOST_BYTECODE (16 << 20)
#define MOST_LINE_TABLE (1 << 20)
#define MOST_TABLE_COMPARED 1024
#define MOST_COPIES 256
#define PAGE 4096
#define MOST_PAGES_SOUGHT 8
#define CODE_UNIT 2
/* From 3.14 on, a frame keeps the kind of its reference in the pointer's lowest bits. */
#define REFERENCE_TAG 3ULL

/* Code that is made and dropped in a loop takes the very addresses of the last, and so do its names and
 * lines. An object that has lasted this long is seldom of that kind. A look at it holds for a little
 * while, and a comparison of those contents for longer.
 */
#define SETTLED_NS (250 * NS_PER_MS)
#define SETTLED_TRUST_NS (10 * NS_PER_MS)
#define SETTLED_CONTENTS_NS (100 * NS_PER_MS)
/* An object that is found gone names the samples up to then, if it was seen this lately. */
#define LATELY_NS (100 * NS_PER_MS)

static int read_identity(struct python_heap *heap, uint64_t address,
			 struct python_identity *identity, bool *is_alive)
{
	const struct python_layout *layout = &heap->layout;
	size_t size = MAX(layout->code.bytecode_at, layout->code.lines_at + sizeof(uint64_t));
	struct python_header header;
	int ret = python_read_object(heap, address, PYTHON_CODE, &header, size);

	*identity = (struct python_identity){
		.name = python_word(&header, layout->code.name_at),
		.file = python_word(&header, layout->code.file_at),
		.lines = python_word(&header, layout->code.lines_at),
		.first_line = (uint32_t)python_word(&header, layout->code.first_line_at),
	};
	if (layout->frame.position_unit) {
		identity->bytecode =
			python_word(&header, layout->code.bytecode_at) + layout->object.bytes_at;
	} else {
		identity->bytecode = address + layout->code.bytecode_at;
		identity->units = python_word(&header, layout->object.size_at);
	}
	*is_alive = python_is_alive(heap, &header);
	return ret;
}

static bool read_size(struct python_heap *heap, struct python_code *code)
{
	uint64_t size = MIN(code->identity.units, MOST_BYTECODE) * CODE_UNIT;

	if (heap->layout.frame.position_unit)
		size = python_bytes_size(heap,
					 code->identity.bytecode - heap->layout.object.bytes_at);
	code->size = size;
	return size && size <= MOST_BYTECODE;
}

/* A function whose table is too large has no lines. */
static bool read_lines(struct python_heap *heap, struct python_code *code)
{
	int64_t size = python_bytes_size(heap, code->identity.lines);
	AUTO_FREE uint8_t *table = NULL;

	if (size < 0 || size > MOST_LINE_TABLE)
		return size >= 0;
	table = malloc(size + 1);
	if (!table ||
	    !memory_read(heap->memory, code->identity.lines + heap->layout.object.bytes_at, table,
			 size))
		return false;
	code->table_compared = MIN(size, MOST_TABLE_COMPARED);
	code->table_hash = XXH3_64bits(table, code->table_compared);
	return !python_lines_decode(&code->lines, heap->layout.lines, code->identity.first_line,
				    table, size);
}

static bool read_function(struct python_heap *heap, struct python_code *code)
{
	char name[PYTHON_TEXT_SIZE], file[PYTHON_TEXT_SIZE];
	struct binary *image;

	/* The frame that checks what __init__() returns has that name for its file too. */
	if (code->identity.name == code->identity.file && !code->identity.first_line)
		return true;
	if (!python_read_string(heap, code->identity.name, name) ||
	    !python_read_string(heap, code->identity.file, file))
		return false;
	image = binary_new(DB_IMAGE_SOURCE, *file ? file : "<unnamed>");
	if (image)
		code->function =
			runtime_function_new(image, *name ? name : "<unnamed>", image->path);
	binary_put(image);
	return code->function && read_lines(heap, code);
}

static bool has_same_names(struct python_heap *heap, const struct python_code *code)
{
	char text[PYTHON_TEXT_SIZE];

	if (!code->function)
		return true;
	if (python_read_string(heap, code->identity.name, text) && *text &&
	    strcmp(text, code->function->name))
		return false;
	return !python_read_string(heap, code->identity.file, text) || !*text ||
	       !strcmp(text, code->function->file);
}

static bool has_same_lines(struct python_heap *heap, const struct python_code *code)
{
	uint8_t table[MOST_TABLE_COMPARED];

	return !code->table_compared ||
	       !memory_read(heap->memory, code->identity.lines + heap->layout.object.bytes_at,
			    table, code->table_compared) ||
	       XXH3_64bits(table, code->table_compared) == code->table_hash;
}

static void free_code(struct python_code *code)
{
	runtime_function_free(code->function);
	vec_free(&code->lines.runs);
	free(code);
}

static size_t bytes_of(const struct python_code *code)
{
	size_t bytes = sizeof(*code) + code->lines.runs.capacity * sizeof(struct python_line);

	if (code->function)
		bytes += sizeof(*code->function) + sizeof(struct binary) +
			 strlen(code->function->name) + 2 * strlen(code->function->file);
	return bytes;
}

/* How many ranges start at or before @pointer. */
static size_t ranges_up_to(const struct python_codes *codes, uint64_t pointer)
{
	size_t low = 0, high = codes->ranges.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (codes->ranges.items[middle].start <= pointer)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* It takes the place of those that it overlaps. */
static void add_range(struct python_codes *codes, uint64_t start, struct python_code *code)
{
	size_t first = ranges_up_to(codes, start);
	size_t end = ranges_up_to(codes, start + code->size);
	struct python_range *items;

	if (!python_is_address(start & ~7ULL) ||
	    vec_reserve(&codes->ranges, codes->ranges.count + 1))
		return;
	items = codes->ranges.items;
	if (first && start - items[first - 1].start <= items[first - 1].code->size)
		first--;
	memmove(items + first + 1, items + end, (codes->ranges.count - end) * sizeof(*items));
	items[first] = (struct python_range){ .start = start, .code = code };
	codes->ranges.count = codes->ranges.count + 1 - (end - first);
	codes->bytes += sizeof(*items);
}

static struct python_code *add_code(struct python_codes *codes, uint64_t address,
				    const struct python_identity *identity)
{
	struct python_code *code = python_codes_are_full(codes) ? NULL : malloc(sizeof(*code));
	struct python_identity after;
	bool is_alive;

	if (!code)
		return NULL;
	*code = (struct python_code){ .address = address,
				      .identity = *identity,
				      .read_at = codes->now,
				      .checked_at = codes->now,
				      .follows_another = map_get(&codes->by_address, address) };
	/* The second look shows that the parts are of one object. */
	if (!read_size(&codes->heap, code) || !read_function(&codes->heap, code) ||
	    read_identity(&codes->heap, address, &after, &is_alive) || !is_alive ||
	    memcmp(&after, identity, sizeof(after)) || vec_push(&codes->all, code)) {
		free_code(code);
		return NULL;
	}
	codes->bytes += bytes_of(code);
	codes->last_new_at = codes->now;
	if (map_put(&codes->by_address, address, code))
		return NULL;
	add_range(codes, identity->bytecode, code);
	return code;
}

static bool is_settled(const struct python_code *code)
{
	return !code->is_gone && code->checked_at - code->read_at >= SETTLED_NS;
}

static bool is_unchanged(struct python_codes *codes, struct python_code *code,
			 const struct python_identity *identity)
{
	if (code->is_gone || memcmp(&code->identity, identity, sizeof(*identity)))
		return false;
	if (is_settled(code) && codes->now < code->compared_at + SETTLED_CONTENTS_NS)
		return true;
	if (!has_same_names(&codes->heap, code) || !has_same_lines(&codes->heap, code))
		return false;
	code->compared_at = codes->now;
	return true;
}

/* @code is what was last seen at @address, or NULL. Returns what to hold for it now. */
static struct python_code *look_at(struct python_codes *codes, uint64_t address,
				   struct python_code *code)
{
	struct python_identity identity;
	bool is_alive;
	int ret = read_identity(&codes->heap, address, &identity, &is_alive);

	if (!ret && is_alive) {
		if (!code || !is_unchanged(codes, code, &identity))
			return add_code(codes, address, &identity);
		code->checked_at = codes->now;
		return code;
	}
	if (!code || code->is_gone)
		return NULL;
	code->is_gone = true;
	if (code->follows_another && code->checked_at - code->read_at < SETTLED_NS)
		return NULL;
	/* A process that ends leaves nothing to look at, however old the object. */
	if (ret != -ESRCH && codes->sampled - code->checked_at > LATELY_NS)
		return NULL;
	code->checked_at = codes->now;
	return code;
}

const struct python_code *python_code_at(struct python_codes *codes, uint64_t address)
{
	struct python_code *code = map_get(&codes->by_address, address);

	if (!code || codes->sampled > code->checked_at + (is_settled(code) ? SETTLED_TRUST_NS : 0))
		code = look_at(codes, address, code);
	if (code && code->follows_another && codes->sampled < code->read_at)
		return NULL;
	return code;
}

const struct python_code *python_code_around(struct python_codes *codes, uint64_t pointer,
					     uint32_t *offset)
{
	size_t count = ranges_up_to(codes, pointer);
	struct python_range range;

	if (!count || pointer % CODE_UNIT)
		return NULL;
	range = codes->ranges.items[count - 1];
	if (pointer - range.start > range.code->size ||
	    python_code_at(codes, range.code->address) != range.code)
		return NULL;
	*offset = pointer - range.start;
	return range.code;
}

bool python_code_shares_bytecode(const struct python_codes *codes, uint64_t address,
				 const struct python_code *code)
{
	const struct python_code *other = map_get(&codes->by_address, address);

	return other && other->identity.bytecode == code->identity.bytecode;
}

void python_code_seek(struct python_codes *codes, uint64_t pointer)
{
	const struct python_heap *heap = &codes->heap;
	uint64_t end = pointer & ~(sizeof(uint64_t) - 1), words[PAGE / sizeof(uint64_t)];

	if (!heap->types[PYTHON_CODE] || pointer % CODE_UNIT || !python_is_address(end))
		return;
	for (size_t page = 0; page < MOST_PAGES_SOUGHT; page++) {
		uint64_t start = (end - 1) / PAGE * PAGE;

		if (!memory_read(heap->memory, start, words, end - start))
			return;
		for (size_t i = (end - start) / sizeof(*words); i-- > 0;) {
			if (words[i] == heap->types[PYTHON_CODE]) {
				python_code_at(codes, start + i * sizeof(*words) -
							      heap->layout.object.type_at);
				return;
			}
		}
		end = start;
	}
}

/* Without the GIL, threads of 3.14 run copies of the bytecode. An array of them follows its length. */
static void read_copies(struct python_codes *codes, struct python_code *code)
{
	const struct python_heap *heap = &codes->heap;
	uint64_t array = python_read_word(heap, code->address + heap->layout.code.copies_at);
	size_t count = python_read_word(heap, array);
	uint64_t copies[MOST_COPIES];

	count = MIN(count, MOST_COPIES);
	if (python_codes_are_full(codes) ||
	    !memory_read(heap->memory, array + sizeof(uint64_t), copies, count * sizeof(*copies)))
		return;
	for (size_t i = 1; i < count; i++)
		add_range(codes, copies[i], code);
}

static bool find_in_copy(struct python_codes *codes, const struct python_code *code,
			 uint64_t pointer, uint32_t *offset)
{
	if (!codes->heap.layout.code.copies_at)
		return false;
	if (python_code_around(codes, pointer, offset) == code)
		return true;
	read_copies(codes, map_get(&codes->by_address, code->address));
	return python_code_around(codes, pointer, offset) == code;
}

struct python_place python_place_of(struct python_codes *codes, const struct record_link *link)
{
	const struct python_code *code =
		python_code_at(codes, link->words[PYTHON_WORD_CODE] & ~REFERENCE_TAG);
	uint64_t position = link->words[PYTHON_WORD_POSITION];
	uint8_t unit = codes->heap.layout.frame.position_unit;
	uint32_t in_copy;
	int64_t offset;

	if (!code)
		return (struct python_place){ 0 };
	if (unit)
		offset = (int64_t)(int32_t)position * unit;
	else
		offset = (int64_t)(position - code->identity.bytecode);
	/* Up to 3.12, a frame that has not begun is one instruction before its code. */
	if (offset < 0 && offset >= -CODE_UNIT)
		return (struct python_place){ .code = code, .line = code->identity.first_line };
	if (offset < 0 || offset >= code->size) {
		if (!find_in_copy(codes, code, position, &in_copy))
			return (struct python_place){ 0 };
		offset = in_copy;
	}
	return (struct python_place){ .code = code,
				      .line = python_lines_find(&code->lines, offset) };
}

bool python_codes_are_full(const struct python_codes *codes)
{
	return codes->bytes > MOST_BYTES;
}

void python_codes_clear(struct python_codes *codes)
{
	vec_for_each(code, &codes->all)
		free_code(*code);
	vec_free(&codes->all);
	vec_free(&codes->ranges);
	map_free(&codes->by_address);
	codes->bytes = 0;
}
