/* The samples of a round are all older than its first read, so a page is read once a round. */
#include "libcollect/runtime/hotspot/pages.h"

#include <string.h>

#include "libcollect/machine.h"

/* A divisor of every page size, so that one of ours is readable as a whole or not at all. */
#define PAGE_BYTES 1024
#define SLOTS 509
/* A longer read would only push out pages that are wanted again. */
#define LONGEST_CACHED (2 * PAGE_BYTES)

struct hotspot_page {
	uint64_t address;
	uint64_t read_at; /* 0 if the slot is empty */
	uint8_t bytes[PAGE_BYTES];
};

bool hotspot_pages_advance(struct hotspot_pages *pages, uint64_t time)
{
	pages->sample_time = time;
	if (time < pages->now)
		return false;
	pages->now = MAX(machine_clock(), time + 1);
	return true;
}

static const uint8_t *find_page(struct hotspot_pages *pages, uint64_t address, bool may_be_old)
{
	struct hotspot_page *page;
	uint8_t bytes[PAGE_BYTES];
	bool is_held;

	if (!pages->slots)
		pages->slots = calloc(SLOTS, sizeof(*pages->slots));
	if (!pages->slots || !address)
		return NULL;
	page = &pages->slots[address / PAGE_BYTES % SLOTS];
	is_held = page->read_at && page->address == address;
	if (is_held && page->read_at == pages->now)
		return page->bytes;
	if (!memory_read(&pages->memory, address, bytes, sizeof(bytes)))
		return is_held && may_be_old ? page->bytes : NULL;
	page->address = address;
	page->read_at = pages->now;
	return memcpy(page->bytes, bytes, sizeof(bytes));
}

static bool copy_pages(struct hotspot_pages *pages, uint64_t address, uint8_t *to, size_t size,
		       bool is_code)
{
	while (size) {
		size_t within = address % PAGE_BYTES;
		size_t part = MIN(size, PAGE_BYTES - within);
		const uint8_t *bytes = find_page(pages, address - within, is_code);

		if (bytes)
			memcpy(to, bytes + within, part);
		else if (is_code)
			memset(to, 0, part);
		else
			return false;
		address += part;
		to += part;
		size -= part;
	}
	return true;
}

bool hotspot_read(struct hotspot_pages *pages, uint64_t address, void *to, size_t size)
{
	if (size > LONGEST_CACHED)
		return memory_read(&pages->memory, address, to, size);
	return copy_pages(pages, address, to, size, false);
}

uint64_t hotspot_read_number(struct hotspot_pages *pages, uint64_t address, size_t size)
{
	uint64_t number = 0;

	/* Both ports are little-endian. */
	return hotspot_read(pages, address, &number, MIN(size, sizeof(number))) ? number : 0;
}

bool hotspot_read_string(struct hotspot_pages *pages, uint64_t address, char *to, size_t size)
{
	while (size) {
		size_t part = MIN(size, PAGE_BYTES - address % PAGE_BYTES);

		if (!hotspot_read(pages, address, to, part))
			return false;
		if (memchr(to, '\0', part))
			return true;
		address += part;
		to += part;
		size -= part;
	}
	return false;
}

void hotspot_read_code(struct hotspot_pages *pages, uint64_t address, void *to, size_t size)
{
	copy_pages(pages, address, to, size, true);
}

void hotspot_pages_free(struct hotspot_pages *pages)
{
	free(pages->slots);
	pages->slots = NULL;
}
