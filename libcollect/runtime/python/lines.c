/* Decodes CPython's three kinds of line table. Sums may wrap, which a sound table's do not. */
#include "libcollect/runtime/python/lines.h"

#define CODE_UNIT 2
#define RANGE_WITHOUT_LINE (-128)

/* An entry of a table of locations opens with a byte that has its top bit set. */
#define OPENS_ENTRY 0x80
#define VARINT_GOES_ON 0x40
#define VARINT_BITS 6

enum location_form {
	FORM_SAME_LINE = 10, /* it and the next two advance the line by 0, 1 and 2 */
	FORM_NO_COLUMNS = 13,
	FORM_LONG = 14,
	FORM_NO_LOCATION = 15,
};

struct decoder {
	const uint8_t *at;
	const uint8_t *end;
	uint32_t line;
};

/* What one entry of a table covers. */
struct span {
	uint32_t bytes;
	uint32_t line;
};

/* So much code has the present line, and then the line changes. */
static struct span next_step(struct decoder *decoder)
{
	struct span span = { .bytes = *decoder->at++, .line = decoder->line };

	if (decoder->at < decoder->end)
		decoder->line += (int8_t)*decoder->at++;
	return span;
}

static struct span next_range(struct decoder *decoder)
{
	struct span span = { .bytes = *decoder->at++ };
	int8_t change = RANGE_WITHOUT_LINE;

	if (decoder->at < decoder->end)
		change = (int8_t)*decoder->at++;
	if (change != RANGE_WITHOUT_LINE) {
		decoder->line += change;
		span.line = decoder->line;
	}
	return span;
}

/* The lowest bit is the sign. */
static uint32_t take_signed(struct decoder *decoder)
{
	uint32_t value = 0;

	for (int shift = 0; shift < 32 && decoder->at < decoder->end; shift += VARINT_BITS) {
		uint8_t byte = *decoder->at++;

		value |= (uint32_t)(byte & (VARINT_GOES_ON - 1)) << shift;
		if (!(byte & VARINT_GOES_ON))
			break;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

static struct span next_location(struct decoder *decoder)
{
	uint8_t opening = *decoder->at++;
	uint8_t form = opening >> 3 & 0xf;

	if (form == FORM_NO_COLUMNS || form == FORM_LONG)
		decoder->line += take_signed(decoder);
	else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
		decoder->line += form - FORM_SAME_LINE;
	while (decoder->at < decoder->end && !(*decoder->at & OPENS_ENTRY))
		decoder->at++;
	return (struct span){ .bytes = ((opening & 7) + 1) * CODE_UNIT,
			      .line = form == FORM_NO_LOCATION ? 0 : decoder->line };
}

static int add_run(struct python_lines *lines, uint32_t start, uint32_t number)
{
	if (lines->runs.count && lines->runs.items[lines->runs.count - 1].number == number)
		return 0;
	return vec_push(&lines->runs, (struct python_line){ .start = start, .number = number });
}

int python_lines_decode(struct python_lines *lines, enum python_line_format format,
			uint32_t first_line, const uint8_t *table, size_t size)
{
	static struct span (*const next[])(struct decoder *) = {
		[PYTHON_LINES_STEPS] = next_step,
		[PYTHON_LINES_RANGES] = next_range,
		[PYTHON_LINES_LOCATIONS] = next_location,
	};
	struct decoder decoder = { .at = table, .end = table + size, .line = first_line };
	uint32_t offset = 0;

	while (decoder.at < decoder.end) {
		struct span span = next[format](&decoder);

		if (span.bytes && add_run(lines, offset, span.line))
			return -ENOMEM;
		offset += span.bytes;
	}
	return add_run(lines, offset, format == PYTHON_LINES_STEPS ? decoder.line : 0);
}

uint32_t python_lines_find(const struct python_lines *lines, uint32_t offset)
{
	size_t low = 0, high = lines->runs.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (lines->runs.items[middle].start <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? lines->runs.items[low - 1].number : 0;
}
