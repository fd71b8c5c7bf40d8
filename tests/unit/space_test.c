/* An address space against an array with an entry for each address, over seeded mappings. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libcollect/task/space.h"

#define ADDRESSES 64

static void gives_each_address_to_its_latest_mapping(void **state)
{
	unsigned int seed = 1;

	for (int run = 0; run < 200; run++) {
		struct place truth[ADDRESSES] = { 0 };
		struct space space = { 0 };

		for (int left = rand_r(&seed) % 20; left >= 0; left--) {
			struct mapping mapping = { .start = rand_r(&seed) % ADDRESSES,
						   .offset = rand_r(&seed),
						   .binary = binary_new(DB_IMAGE_FILE, "file"),
						   .is_data = rand_r(&seed) % 4 == 0 };

			mapping.end =
				mapping.start + 1 + rand_r(&seed) % (ADDRESSES - mapping.start);
			for (uint64_t at = mapping.start; at < mapping.end; at++)
				truth[at] =
					(struct place){ mapping.is_data ? NULL : mapping.binary,
							mapping.offset + at - mapping.start, 0 };
			space_add(&space, mapping);
		}
		for (uint64_t at = 0; at < ADDRESSES; at++) {
			const struct mapping *found = space_find(&space, at);

			assert_ptr_equal(found ? found->binary : NULL, truth[at].binary);
			if (found)
				assert_int_equal(mapping_offset(found, at), truth[at].offset);
		}
		space_clear(&space);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		gives_each_address_to_its_latest_mapping) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
