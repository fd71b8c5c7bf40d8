/* An address space against an array with an entry for each address, over seeded mappings. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libcollect/task/space.h"

/* Enough for many blocks. */
#define ADDRESSES 2048

static void check(const struct space *space, const struct location *truth)
{
	const struct mapping *previous = NULL;

	for (uint64_t at = 0; at < ADDRESSES; at++) {
		const struct mapping *found = space_find(space, at);
		const struct mapping *next = space_find_next(space, at);

		assert_ptr_equal(found ? found->binary : NULL, truth[at].binary);
		if (found)
			assert_int_equal(mapping_offset(found, at), truth[at].offset);
		assert_ptr_equal(space_find_previous(space, at), previous);
		if (next && next->end == at + 1)
			previous = next;
	}
}

static void add_any(struct space *space, struct location *truth, unsigned int *seed)
{
	uint64_t longest = rand_r(seed) % 200 ? 4 : ADDRESSES / 2;
	struct mapping mapping = { .start = rand_r(seed) % ADDRESSES,
				   .offset = rand_r(seed),
				   .binary = binary_new(DB_IMAGE_FILE, "file"),
				   .is_data = rand_r(seed) % 4 == 0 };

	mapping.end = mapping.start + 1 + rand_r(seed) % longest;
	mapping.end = MIN(mapping.end, ADDRESSES);
	for (uint64_t at = mapping.start; at < mapping.end; at++)
		truth[at] = (struct location){ .binary = mapping.is_data ? NULL : mapping.binary,
					       .offset = mapping.offset + at - mapping.start };
	space_add(space, mapping);
}

static void gives_each_address_to_its_latest_mapping(void **state)
{
	unsigned int seed = 1;

	for (int run = 0; run < 100; run++) {
		struct location truth[ADDRESSES] = { 0 };
		struct space space = { 0 }, copy = { 0 };

		for (int left = rand_r(&seed) % (1 + run * 30); left > 0; left--)
			add_any(&space, truth, &seed);
		check(&space, truth);
		space_copy(&copy, &space);
		space_clear(&space);
		add_any(&copy, truth, &seed);
		check(&copy, truth);
		space_clear(&copy);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		gives_each_address_to_its_latest_mapping) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
