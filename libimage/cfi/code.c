/* Reads an image's instructions, through a few pages that are kept. */
#include "libimage/cfi/internal.h"
#include "libimage/symbols.h"

#define PAGE_COUNT 4
#define PAGE_BYTES 2048
#define MOST_PADDING 64 /* bytes */

struct code_page {
	uint64_t address;
	size_t size;
	uint8_t bytes[PAGE_BYTES + ARCH_LONGEST_INSTRUCTION];
};

/* NULL unless @address is code. */
static const struct image_segment *segment_of(const struct cfi_table *table, uint64_t address)
{
	size_t count;
	const struct image_segment *segments = image_segments(table->image, &count);

	for (size_t i = 0; i < count; i++)
		if (segments[i].is_code && address - segments[i].address < segments[i].size)
			return &segments[i];
	return NULL;
}

const uint8_t *cfi_code_at(struct cfi_table *table, uint64_t address, size_t *size)
{
	const struct image_segment *segment = segment_of(table, address);
	struct code_page *page;
	uint64_t start;

	*size = 0;
	if (!table->pages)
		table->pages = calloc(PAGE_COUNT, sizeof(*table->pages));
	if (!segment || !table->pages)
		return NULL;
	start = MAX(address - address % PAGE_BYTES, segment->address);
	page = &table->pages[address / PAGE_BYTES % PAGE_COUNT];
	if (page->address != start || !page->size) {
		page->address = start;
		page->size = image_read(table->image, start, page->bytes, sizeof(page->bytes));
	}
	if (address - start >= page->size)
		return NULL;
	*size = page->size - (address - start);
	return page->bytes + (address - start);
}

bool cfi_code_step(struct cfi_table *table, uint64_t address, struct arch_step *step)
{
	size_t size;
	const uint8_t *code = cfi_code_at(table, address, &size);

	*step = (struct arch_step){ 0 };
	return code && table->frames->decode(code, size, step);
}

bool cfi_code_is_stub(const struct cfi_table *table, uint64_t address)
{
	vec_for_each(stub, &table->stubs)
		if (address >= stub->start && address < stub->end)
			return true;
	return false;
}

/* Instructions of several lengths cannot be read backwards, so each length is tried. */
enum cfi_call cfi_code_call_before(struct cfi_table *table, uint64_t address, uint64_t *callee)
{
	enum cfi_call found = CFI_NO_CALL;
	struct arch_step step;

	for (int size = table->frames->shortest_call; size <= table->frames->longest_call; size++) {
		if (!cfi_code_step(table, address - size, &step) || step.size != size ||
		    step.control != ARCH_CONTROL_CALL)
			continue;
		*callee = address - size + step.distance;
		if (step.traits & ARCH_TRAIT_INDIRECT || cfi_code_is_stub(table, *callee))
			found = CFI_CALL_ELSEWHERE;
		else if (segment_of(table, *callee))
			return CFI_CALL_WITHIN;
	}
	return found;
}

struct image_start cfi_code_function(struct cfi_table *table, uint64_t address)
{
	if (!table->starts_read && image_starts_read(&table->starts, image_elf(table->image)))
		table->starts.count = 0;
	table->starts_read = true;
	return image_starts_find(&table->starts, address);
}

uint64_t cfi_code_skip_padding(struct cfi_table *table, uint64_t address)
{
	uint64_t end = address;
	struct arch_step step;

	while (end - address < MOST_PADDING && cfi_code_step(table, end, &step) &&
	       step.traits & ARCH_TRAIT_NOP)
		end += step.size;
	return end;
}
