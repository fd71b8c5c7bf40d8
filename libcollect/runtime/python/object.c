/* Types, strings and bytes. */
#include "libcollect/runtime/python/object.h"

#include "libutil/text.h"

/* Of a string's state, above its kind_shift. */
#define KIND_MASK 7
#define IS_COMPACT 8
#define IS_ASCII 16

uint64_t python_read_word(const struct python_heap *heap, uint64_t address)
{
	uint64_t word;

	return memory_read(heap->memory, address, &word, sizeof(word)) ? word : 0;
}

static bool is_type(struct python_heap *heap, uint64_t address, enum python_type type)
{
	static const char names[PYTHON_TYPES][8] = {
		[PYTHON_CODE] = "code",
		[PYTHON_STRING] = "str",
		[PYTHON_BYTES] = "bytes",
	};
	size_t size = strlen(names[type]) + 1;
	char name[sizeof(*names)];
	uint64_t name_address;

	if (heap->types[type])
		return address == heap->types[type];
	if (!python_is_address(address))
		return false;
	name_address = python_read_word(heap, address + heap->layout.object.type_name_at);
	if (!memory_read(heap->memory, name_address, name, size) || memcmp(name, names[type], size))
		return false;
	heap->types[type] = address;
	return true;
}

int python_read_object(struct python_heap *heap, uint64_t address, enum python_type type,
		       struct python_header *header, size_t size)
{
	ssize_t got;

	*header = (struct python_header){ 0 };
	if (!python_is_address(address))
		return -EINVAL;
	got = heap->memory->read(heap->memory, address, header, size);
	if (got == -ESRCH)
		return -ESRCH;
	if (got != (ssize_t)size ||
	    !is_type(heap, python_word(header, heap->layout.object.type_at), type))
		return -EINVAL;
	return 0;
}

/* The allocator puts the link of its free list where the count of references was. From 3.14 on,
 * that word ends in 16 bits of flags.
 */
bool python_is_alive(const struct python_heap *heap, const struct python_header *header)
{
	uint64_t count = python_word(header, 0) << 16 >> 16;

	return heap->layout.is_free_threaded || (count && count <= UINT32_MAX);
}

static size_t put_character(char *out, uint32_t point)
{
	/* That is how Python holds a byte of a path that it could not decode. */
	if (point >= 0xdc80 && point <= 0xdcff) {
		*out = (char)(point & 0xff);
		return 1;
	}
	if (!point || point > TEXT_LAST_POINT)
		point = '?';
	return text_encode(out, point);
}

bool python_read_string(struct python_heap *heap, uint64_t address, char text[PYTHON_TEXT_SIZE])
{
	const struct python_layout *layout = &heap->layout;
	uint8_t units[PYTHON_TEXT_SIZE * sizeof(uint32_t)];
	size_t length, width, used = 0;
	struct python_header header;
	uint32_t state;

	if (python_read_object(heap, address, PYTHON_STRING, &header, layout->string.ascii_at) ||
	    !python_is_alive(heap, &header))
		return false;
	state = python_word(&header, layout->string.state_at) >> layout->string.kind_shift;
	width = state & KIND_MASK;
	if (!(state & IS_COMPACT) || (width != 1 && width != 2 && width != 4))
		return false;
	length = MIN(python_word(&header, layout->string.length_at), PYTHON_TEXT_SIZE);
	address += state & IS_ASCII ? layout->string.ascii_at : layout->string.wide_at;
	if (!memory_read(heap->memory, address, units, length * width))
		return false;
	for (size_t i = 0; i < length && used + TEXT_LONGEST_CHARACTER < PYTHON_TEXT_SIZE; i++) {
		uint32_t point = 0;

		memcpy(&point, units + i * width, width);
		used += put_character(text + used, point);
	}
	text[used] = '\0';
	return true;
}

int64_t python_bytes_size(struct python_heap *heap, uint64_t address)
{
	const struct python_layout *layout = &heap->layout;
	struct python_header header;
	int ret = python_read_object(heap, address, PYTHON_BYTES, &header, layout->object.bytes_at);

	if (ret)
		return ret;
	return (int64_t)python_word(&header, layout->object.size_at);
}
