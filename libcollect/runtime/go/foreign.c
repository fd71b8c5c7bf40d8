/* Tells whether the C function on a stack is the one that a goroutine asked for. cgo's wrapper for
 * a function without a result ends in a jump, and so is on no stack itself.
 */
#include "libcollect/runtime/go/go.h"

#define LONGEST_FORWARDER 1024
#define MOST_FUNCTIONS 16

struct search {
	const struct walk *walk;
	const struct go *go;
	uint64_t found[MOST_FUNCTIONS];
	size_t count;
};

uint64_t go_foreign_function(const struct walk *walk, uint64_t address)
{
	const struct mapping *mapping = space_find(&walk->process->space, address);
	struct cfi_table *rules = mapping ? binary_rules(mapping->binary) : NULL;
	uint64_t into;

	if (!rules || !cfi_table_offset_in_function(rules, mapping_offset(mapping, address), &into))
		return 0;
	return address - into;
}

static void add(struct search *search, uint64_t address)
{
	for (size_t i = 0; i < search->count; i++)
		if (search->found[i] == address)
			return;
	if (search->count < MOST_FUNCTIONS)
		search->found[search->count++] = address;
}

static void add_destinations(struct search *search, uint64_t entry)
{
	const struct go_machine *machine = search->go->machine;
	const struct memory *memory = &search->go->memory;
	uint64_t own = go_foreign_function(search->walk, entry);
	uint8_t code[LONGEST_FORWARDER];
	ssize_t size = memory->read(memory, entry, code, sizeof(code));

	for (ssize_t at = 0; own && at < size; at += machine->alignment) {
		struct go_reference jump = machine->decode(code + at, size - at, entry + at);
		uint64_t other;

		if (jump.use != GO_USE_JUMP && jump.use != GO_USE_JUMP_THROUGH)
			continue;
		if (go_foreign_function(search->walk, entry + at) != own)
			return;
		/* The stubs of a PLT are one function to the unwind table, so its first jump ends one. */
		if (jump.use == GO_USE_JUMP_THROUGH) {
			if (memory_read(memory, jump.target, &other, sizeof(other)))
				add(search, other);
			return;
		}
		other = go_foreign_function(search->walk, jump.target);
		if (other && other != own)
			add(search, jump.target);
	}
}

bool go_foreign_leads_to(const struct walk *walk, const struct go *go, uint64_t entry,
			 uint64_t function)
{
	struct search search = { .walk = walk, .go = go, .found = { entry }, .count = 1 };

	for (size_t i = 0; i < search.count; i++) {
		if (go_foreign_function(walk, search.found[i]) == function)
			return true;
		add_destinations(&search, search.found[i]);
	}
	return false;
}
