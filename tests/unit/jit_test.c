/* The names of generated code, from plain records and a jitdump with made-up times. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libcollect/machine.h"
#include "libcollect/runtime/jit/jit.h"
#include "libcollect/store/store.h"
#include "libdb/part.h"
#include "libdb/writer.h"
#include "libutil/file.h"

#define BASE 0x10000
#define CODE_SIZE 0x40
#define SLOT(number) (BASE + (number)*0x100)
#define NO_NAME ""
#define MAX_SAMPLES 4096
/* No process has these numbers, so they have no files of their own. */
#define CHILD 5000001
#define GRANDCHILD 5000002

struct dump_record {
	uint32_t type, size;
	uint64_t time;
	uint32_t pid, tid;
	uint64_t vma, fields[4];
};

/* This process plays the JIT. */
static struct world {
	struct pipeline_config config;
	struct store store;
	struct binary *anon;
	struct jit *jit;
	uint32_t round;
	char path[64];
	int fd;
	size_t count;
	struct {
		db_id frame;
		const char *name;
	} samples[MAX_SAMPLES];
} world;

static struct error err;

static void put(const void *data, size_t size)
{
	assert_int_equal(file_write_all(world.fd, data, size), 0);
}

static void begin(const char *path_format)
{
	struct db_writer *writer;

	memset(&world, 0, sizeof(world));
	world.store.config = &world.config;
	assert_int_equal(db_writer_create_in_memory(&writer, &err), 0);
	assert_int_equal(store_attach(&world.store, writer, 0, &err), 0);
	world.anon = binary_new(DB_IMAGE_ANON, "anon");
	world.anon->start = BASE;
	world.anon->end = SLOT(256);
	world.anon->pid = getpid();
	snprintf(world.path, sizeof(world.path), path_format, getpid());
	unlink(world.path);
	world.fd = open(world.path, O_WRONLY | O_CREAT | O_EXCL, 0600);
	assert_true(jit_watch(&world.jit, getpid(), &world.store));
}

static int begin_map(void **state)
{
	begin("/tmp/perf-%d.map");
	return 0;
}

static int begin_dump(void **state)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
	struct record record = { .type = RECORD_MAP, .pid = getpid() };
	struct stat status;

	begin("/tmp/jit-%d.dump");
	put(header, sizeof(header));
	assert_int_equal(fstat(world.fd, &status), 0);
	record.map = (struct record_map){ .path = world.path,
					  .device = status.st_dev,
					  .inode = status.st_ino };
	jit_use_dump(world.jit, &record);
	return 0;
}

static int end(void **state)
{
	jit_free(world.jit);
	binary_put(world.anon);
	free(world.store.events);
	close(world.fd);
	return unlink(world.path);
}

static void list(int slot, const char *name)
{
	dprintf(world.fd, "%x %x %s\n", SLOT(slot), CODE_SIZE, name);
	world.round++;
}

#define LOAD_SIZE (sizeof(struct dump_record) - sizeof(uint64_t))

static void begin_load(uint64_t time, uint64_t start, const char *name)
{
	put(&(struct dump_record){ .size = LOAD_SIZE + strlen(name) + 1,
				   .time = time,
				   .pid = getpid(),
				   .fields = { start, CODE_SIZE } },
	    LOAD_SIZE);
	world.round++;
}

static void end_load(const char *name)
{
	put(name, strlen(name) + 1);
	world.round++;
}

static void load(uint64_t time, uint64_t start, const char *name)
{
	begin_load(time, start, name);
	end_load(name);
}

static void move(uint64_t time, int from, int to)
{
	put(&(struct dump_record){ .type = 1,
				   .size = sizeof(struct dump_record),
				   .time = time,
				   .fields = { SLOT(from), SLOT(to), CODE_SIZE } },
	    sizeof(struct dump_record));
	world.round++;
}

/* Takes a sample, which must have @name in the end. */
static void sample_in(struct jit *jit, uint64_t time, uint64_t address, const char *name)
{
	struct location location = { .binary = world.anon, .offset = address - BASE };

	jit_locate(jit, world.round, time, address, &location);
	world.samples[world.count].frame = store_stack(&world.store, &location, 1);
	world.samples[world.count++].name = name;
}

static void sample(uint64_t time, uint64_t address, const char *name)
{
	sample_in(world.jit, time, address, name);
}

static struct jit *run_child(struct jit *parent, uint32_t pid, uint64_t time)
{
	struct jit *child = jit_fork(parent, pid, time);

	assert_true(jit_watch(&child, pid, &world.store));
	return child;
}

static const char *name_of(const struct db_part *part, db_id frame_id)
{
	const struct db_frame *frame = db_part_get(part, frame, frame_id);

	db_part_for_each(id, part, DB_SYMBOL) {
		const struct db_symbol *symbol = db_part_get(part, symbol, id);

		if (symbol->image == frame->image && frame->offset - symbol->offset < symbol->size)
			return db_part_string(part, symbol->name);
	}
	return NO_NAME;
}

static void check_names(void)
{
	struct db_part *part;

	jit_settle(world.jit, UINT64_MAX);
	assert_int_equal(db_writer_to_part(world.store.writer, "test", &part, &err), 0);
	for (size_t i = 0; i < world.count; i++)
		assert_string_equal(name_of(part, world.samples[i].frame), world.samples[i].name);
	db_part_free(part);
}

static void each_sample_has_the_code_of_its_time(void **state)
{
	load(10, SLOT(0), "old");
	load(20, SLOT(0), "new");
	move(30, 0, 1);
	load(40, SLOT(1) + 8, "overlapping");
	sample(9, SLOT(0), NO_NAME);
	sample(10, SLOT(0), "old");
	sample(19, SLOT(0) + CODE_SIZE - 1, "old");
	sample(19, SLOT(0) + CODE_SIZE, NO_NAME);
	sample(20, SLOT(0), "new");
	sample(30, SLOT(0), NO_NAME);
	sample(30, SLOT(1), "new");
	sample(40, SLOT(1), NO_NAME);
	sample(40, SLOT(1) + 8, "overlapping");
	check_names();
}

static void samples_wait_for_a_buffered_dump(void **state)
{
	load(10, SLOT(0), "stays");
	load(11, SLOT(1), "goes");
	begin_load(20, SLOT(1), "comes");
	sample(15, SLOT(0), "stays");
	/* One address was sampled on both sides of a change. */
	sample(15, SLOT(1), NO_NAME);
	sample(16, SLOT(1) + 1, "goes");
	sample(25, SLOT(1), NO_NAME);
	sample(25, SLOT(1) + 2, "comes");
	end_load("comes");
	check_names();
}

static void seeded_histories_agree_with_an_array(void **state)
{
	static const char *const names[] = { "a", "b", "c", "d", "e" };
	const char *truth[8] = { 0 };
	unsigned int seed = 1;

	for (uint64_t time = 1; time < MAX_SAMPLES; time++) {
		int slot = rand_r(&seed) % 8, other = rand_r(&seed) % 8, choice = rand_r(&seed) % 8;

		if (choice < 2) {
			truth[slot] = names[rand_r(&seed) % ARRAY_SIZE(names)];
			load(time, SLOT(slot), truth[slot]);
		} else if (choice == 2 && slot != other) {
			move(time, slot, other);
			truth[other] = truth[slot];
			truth[slot] = NULL;
		} else {
			sample(time, SLOT(slot) + rand_r(&seed) % CODE_SIZE,
			       truth[slot] ?: NO_NAME);
		}
	}
	check_names();
}

static void a_child_has_the_code_of_the_fork(void **state)
{
	struct jit *idle, *child, *grandchild;

	load(10, SLOT(0), "inherited");
	load(30, SLOT(0), "parent's");
	load(30, SLOT(1), "later");
	idle = jit_fork(world.jit, CHILD, 20);
	grandchild = run_child(idle, GRANDCHILD, 35);
	jit_free(idle);
	child = run_child(world.jit, CHILD, 40);
	sample_in(grandchild, 50, SLOT(0), "inherited");
	sample_in(grandchild, 50, SLOT(1), NO_NAME);
	sample_in(child, 50, SLOT(0), "parent's");
	sample(50, SLOT(1), "later");
	jit_free(child);
	jit_free(grandchild);
	check_names();
}

static void a_child_has_nothing_from_a_buffered_dump(void **state)
{
	struct jit *child;

	load(10, SLOT(0), "replaced");
	begin_load(20, SLOT(0), "buffered");
	child = run_child(world.jit, CHILD, 30);
	sample_in(child, 40, SLOT(0), NO_NAME);
	jit_free(child);
	check_names();
}

static void a_map_names_earlier_samples(void **state)
{
	sample(machine_clock(), SLOT(0) + 4, "late");
	sample(machine_clock(), SLOT(1), NO_NAME);
	list(0, "late");
	sample(machine_clock(), SLOT(0), "late");
	check_names();
}

static void a_map_gives_no_name_where_two_are_possible(void **state)
{
	uint64_t before_reading;

	list(0, "old");
	sample(machine_clock(), SLOT(0), "old");
	list(0, "new");
	before_reading = machine_clock();
	sample(before_reading, SLOT(0), NO_NAME);
	sample(machine_clock(), SLOT(0), "new");
	check_names();
}

static void later_names_stay_with_the_parent(void **state)
{
	struct jit *child;

	list(0, "inherited");
	child = run_child(world.jit, CHILD, machine_clock());
	sample_in(child, machine_clock(), SLOT(0), "inherited");
	sample_in(child, machine_clock(), SLOT(1), NO_NAME);
	sample(machine_clock(), SLOT(1), "parent's");
	list(1, "parent's");
	jit_free(child);
	check_names();
}

static void exec_leaves_the_map_behind(void **state)
{
	list(0, "former");
	world.jit = jit_exec(world.jit, machine_clock() + NS_PER_SEC);
	assert_true(jit_watch(&world.jit, getpid(), &world.store));
	sample(machine_clock(), SLOT(0), NO_NAME);
	check_names();
}

#define WITH_DUMP(test) cmocka_unit_test_setup_teardown(test, begin_dump, end)
#define WITH_MAP(test) cmocka_unit_test_setup_teardown(test, begin_map, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_DUMP(each_sample_has_the_code_of_its_time),
		WITH_DUMP(samples_wait_for_a_buffered_dump),
		WITH_DUMP(seeded_histories_agree_with_an_array),
		WITH_DUMP(a_child_has_the_code_of_the_fork),
		WITH_DUMP(a_child_has_nothing_from_a_buffered_dump),
		WITH_MAP(a_map_names_earlier_samples),
		WITH_MAP(a_map_gives_no_name_where_two_are_possible),
		WITH_MAP(later_names_stay_with_the_parent),
		WITH_MAP(exec_leaves_the_map_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
