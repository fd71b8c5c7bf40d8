/* Sample files against a plain array of the same counts, over seeded sequences of additions. */
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "libdb/part.h"
#include "libdb/watch.h"
#include "libdb/writer.h"
#include "libutil/file.h"

#define SEEDS 12
#define MOST_OFFSETS 5000
#define FLIPS 40

struct fixture {
	char folder[32];
	char path[128];
	struct db_writer *writer;
	unsigned int seed;
	uint64_t counts[MOST_OFFSETS];
};

static void begin(struct fixture *fixture, unsigned int seed)
{
	struct error err;
	glob_t found;
	int dir;

	*fixture = (struct fixture){ .folder = "/tmp/db_test-XXXXXX", .seed = seed };
	assert_non_null(mkdtemp(fixture->folder));
	dir = open(fixture->folder, O_RDONLY | O_DIRECTORY);
	assert_int_equal(db_writer_create(&fixture->writer, dir, &err), 0);
	close(dir);
	snprintf(fixture->path, sizeof(fixture->path), "%s/*.opdb", fixture->folder);
	assert_int_equal(glob(fixture->path, 0, NULL, &found), 0);
	snprintf(fixture->path, sizeof(fixture->path), "%s", found.gl_pathv[0]);
	globfree(&found);
}

static void end(const struct fixture *fixture)
{
	struct error err;

	assert_int_equal(file_remove_tree(AT_FDCWD, fixture->folder, &err), 0);
}

/* The counts pass 32 bits. */
static void add_some(struct fixture *fixture)
{
	size_t offsets =
		1 + rand_r(&fixture->seed) % (rand_r(&fixture->seed) % 2 ? 100 : MOST_OFFSETS);

	for (size_t left = 2 * offsets; left; left--) {
		struct db_frame frame = { .offset = rand_r(&fixture->seed) % offsets };
		uint64_t count = 3ULL * rand_r(&fixture->seed) + 1;
		db_id id = db_writer_add(fixture->writer, DB_FRAME, &frame);

		assert_true(db_writer_count(fixture->writer, DB_SAMPLE, 0, id, count, 2 * count));
		fixture->counts[frame.offset] += count;
	}
}

/* Whether the file opens. If it does it must hold exactly the counts. */
static bool opens_whole(const struct fixture *fixture)
{
	uint64_t counts[MOST_OFFSETS] = { 0 };
	struct db_part *part;
	struct error err;

	if (db_part_open(&part, fixture->path, 0, &err))
		return false;
	db_part_for_each(id, part, DB_SAMPLE) {
		const struct db_counter *sample = db_part_get(part, counter, id);
		uint64_t *count = &counts[db_part_get(part, frame, sample->item)->offset];

		assert_int_equal(*count, 0);
		assert_int_equal(sample->weight, 2 * sample->count);
		*count = sample->count;
	}
	db_part_free(part);
	assert_memory_equal(counts, fixture->counts, sizeof(counts));
	return true;
}

static void reads_what_was_committed_and_what_was_closed(void **state)
{
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		struct fixture fixture;

		begin(&fixture, seed);
		for (int round = 0; round < 3; round++) {
			add_some(&fixture);
			db_writer_commit(fixture.writer);
			assert_true(opens_whole(&fixture));
		}
		db_writer_close(fixture.writer);
		assert_true(opens_whole(&fixture));
		end(&fixture);
	}
}

static void add_news(struct db_watch *watch, uint64_t *counts)
{
	const struct db_part *news;
	struct error err;

	assert_int_equal(db_watch_read(watch, &news, &err), 0);
	db_part_for_each(id, news, DB_SAMPLE) {
		const struct db_counter *sample = db_part_get(news, counter, id);

		assert_int_equal(sample->weight, 2 * sample->count);
		counts[db_part_get(news, frame, sample->item)->offset] += sample->count;
	}
}

static void a_watch_gives_each_growth_once(void **state)
{
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		uint64_t counts[MOST_OFFSETS] = { 0 };
		struct db_watch *watch;
		struct fixture fixture;
		struct error err;

		begin(&fixture, seed);
		assert_int_equal(db_watch_open(&watch, fixture.path, 0, &err), 0);
		for (int round = 0; round < 8; round++) {
			add_some(&fixture);
			db_writer_commit(fixture.writer);
			add_news(watch, counts);
			assert_memory_equal(counts, fixture.counts, sizeof(counts));
		}
		add_some(&fixture);
		db_writer_close(fixture.writer);
		add_news(watch, counts);
		assert_memory_equal(counts, fixture.counts, sizeof(counts));
		db_watch_free(watch);
		end(&fixture);
	}
}

static void flip(const char *path, unsigned int bit)
{
	AUTO_CLOSE int fd = open(path, O_RDWR);
	off_t at = bit / 8 % lseek(fd, 0, SEEK_END);
	uint8_t byte;

	assert_int_equal(pread(fd, &byte, 1, at), 1);
	byte ^= 1 << bit % 8;
	assert_int_equal(pwrite(fd, &byte, 1, at), 1);
}

static void never_gives_wrong_counts_after_a_bit_flips(void **state)
{
	size_t refused = 0;

	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		struct fixture fixture;

		begin(&fixture, seed);
		add_some(&fixture);
		db_writer_close(fixture.writer);
		for (int i = 0; i < FLIPS; i++) {
			unsigned int bit = rand_r(&fixture.seed);

			flip(fixture.path, bit);
			refused += !opens_whole(&fixture);
			flip(fixture.path, bit);
		}
		end(&fixture);
	}
	assert_true(refused > SEEDS * FLIPS / 2);
}

static uint64_t any_number(unsigned int *seed)
{
	uint64_t number =
		(uint64_t)rand_r(seed) << 33 ^ (uint64_t)rand_r(seed) << 16 ^ rand_r(seed);

	return number >> rand_r(seed) % 64;
}

/* Sealing stores references and weights as differences, which must hold for any values. */
static void sealing_keeps_every_byte_but_the_checks(void **state)
{
	struct db_part *plain, *sealed;
	struct fixture fixture;
	struct error err;
	db_id frames[8] = { 0 };

	begin(&fixture, 5);
	for (int i = 0; i < MOST_OFFSETS; i++) {
		struct db_frame frame = { .caller = frames[rand_r(&fixture.seed) % 8],
					  .offset = any_number(&fixture.seed) };
		uint64_t count = any_number(&fixture.seed);
		char text[100];

		frames[1 + i % 7] = db_writer_add(fixture.writer, DB_FRAME, &frame);
		db_writer_count(fixture.writer, DB_SAMPLE, 0, frames[rand_r(&fixture.seed) % 8],
				count, i % 3 ? 1000 * count : any_number(&fixture.seed));
		snprintf(text, sizeof(text), "%*d", i % 90, i);
		db_writer_string(fixture.writer, text);
	}
	db_writer_commit(fixture.writer);
	assert_int_equal(db_part_open(&plain, fixture.path, 0, &err), 0);
	db_writer_close(fixture.writer);
	assert_int_equal(db_part_open(&sealed, fixture.path, 0, &err), 0);
	assert_int_equal(db_part_id_limit(sealed), db_part_id_limit(plain));
	for (db_id id = 2; id < db_part_id_limit(plain);) {
		const struct db_head *before = db_part_record(plain, id);
		const struct db_head *after = db_part_record(sealed, id);

		assert_int_equal(after->check, 0);
		assert_memory_equal(&after->type, &before->type,
				    (size_t)before->units * DB_UNIT - sizeof(before->check));
		id += before->units;
	}
	db_part_free(plain);
	db_part_free(sealed);
	end(&fixture);
}

static void the_writer_knows_of_a_watch(void **state)
{
	struct db_watch *watch;
	struct fixture fixture;
	struct error err;

	begin(&fixture, 1);
	assert_false(db_writer_is_watched(fixture.writer));
	assert_int_equal(db_watch_open(&watch, fixture.path, 0, &err), 0);
	assert_true(db_writer_is_watched(fixture.writer));
	assert_true(db_watch_is_written(watch));
	db_watch_free(watch);
	assert_false(db_writer_is_watched(fixture.writer));
	db_writer_close(fixture.writer);
	end(&fixture);
}

static void puts_each_moment_in_its_tick(void **state)
{
	for (uint64_t ns = 1; ns < 1ULL << 55; ns += ns / 7 + 1) {
		uint32_t tick = db_tick_at(ns);

		assert_true(db_tick_ns(tick) <= ns && ns < db_tick_ns(tick + 1));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_what_was_committed_and_what_was_closed),
		cmocka_unit_test(a_watch_gives_each_growth_once),
		cmocka_unit_test(never_gives_wrong_counts_after_a_bit_flips),
		cmocka_unit_test(sealing_keeps_every_byte_but_the_checks),
		cmocka_unit_test(the_writer_knows_of_a_watch),
		cmocka_unit_test(puts_each_moment_in_its_tick),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
