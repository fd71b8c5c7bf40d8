/* The limit on the folder of kept copies. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libcollect/store/kept_room.h"
#include "libutil/file.h"

#define SIZE 10
#define ROOM_FOR 100
#define NAME(number) name_of((char[32]){ 0 }, number)

static char scratch[] = "/tmp/kept-room-XXXXXX";
static struct kept_room room;
static struct error err;
static time_t now;

static int set_up(void **state)
{
	memset(scratch + strlen(scratch) - 6, 'X', 6);
	if (!mkdtemp(scratch))
		return -1;
	room = (struct kept_room){ .dir = open(scratch, O_RDONLY), .limit = ROOM_FOR * SIZE };
	return 0;
}

static int tear_down(void **state)
{
	close(room.dir);
	kept_room_free(&room);
	return file_remove_tree(AT_FDCWD, scratch, &err);
}

static const char *name_of(char name[32], int number)
{
	snprintf(name, 32, "%08x-0123", number);
	return name;
}

static void use(int number)
{
	const struct timespec time = { .tv_sec = ++now };

	assert_int_equal(utimensat(room.dir, NAME(number), (struct timespec[]){ time, time }, 0),
			 0);
}

static void add(struct kept_room *through, int number)
{
	AUTO_CLOSE int fd = -1;

	assert_int_equal(kept_room_reserve(through, SIZE, &err), 0);
	fd = openat(room.dir, NAME(number), O_WRONLY | O_CREAT, 0600);
	assert_int_equal(ftruncate(fd, SIZE), 0);
	use(number);
}

static int count_from(int first, int past)
{
	int count = 0;

	for (int number = first; number < past; number++)
		if (!faccessat(room.dir, NAME(number), F_OK, 0))
			count++;
	return count;
}

static void the_least_lately_used_go(void **state)
{
	for (int number = 0; number < 3 * ROOM_FOR; number++) {
		add(&room, number);
		use(0);
		assert_int_equal(count_from(0, number + 1), MIN(number + 1, ROOM_FOR));
	}
	assert_int_equal(count_from(2 * ROOM_FOR + 1, 3 * ROOM_FOR), ROOM_FOR - 1);
	assert_int_equal(kept_room_reserve(&room, room.limit + 1, &err), -EFBIG);
}

static void two_recordings_keep_near_the_limit(void **state)
{
	struct kept_room other = room;

	for (int number = 0; number < 3 * ROOM_FOR; number++) {
		add(number % 2 ? &room : &other, number);
		assert_true(count_from(0, number + 1) <= ROOM_FOR + ROOM_FOR / 8);
	}
	assert_int_equal(count_from(2 * ROOM_FOR + ROOM_FOR / 8, 3 * ROOM_FOR),
			 ROOM_FOR - ROOM_FOR / 8);
	kept_room_free(&other);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(the_least_lately_used_go, set_up, tear_down),
		cmocka_unit_test_setup_teardown(two_recordings_keep_near_the_limit, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
