/* The driver's ring logic, in user space: writers nested at every possible point, and a reader on
 * another thread.
 */
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "libutil/util.h"

#include <cmocka.h>

/* The kernel's primitives. An interrupt may come before each of them. */
static void maybe_interrupt(void);

typedef uint64_t u64;
typedef uint64_t local64_t;

#define barrier() (maybe_interrupt(), __atomic_signal_fence(__ATOMIC_SEQ_CST))
#define READ_ONCE(x) (maybe_interrupt(), __atomic_load_n(&(x), __ATOMIC_RELAXED))
#define WRITE_ONCE(x, value)                                     \
	({                                                       \
		__typeof__(x) once_ = (value);                   \
		maybe_interrupt();                               \
		__atomic_store_n(&(x), once_, __ATOMIC_RELAXED); \
	})
#define smp_load_acquire(p) (maybe_interrupt(), __atomic_load_n(p, __ATOMIC_ACQUIRE))
#define smp_store_release(p, value) \
	(maybe_interrupt(), __atomic_store_n(p, value, __ATOMIC_RELEASE))
#define local64_read(p) READ_ONCE(*(p))
#define local64_cmpxchg(p, old, new) (maybe_interrupt(), __sync_val_compare_and_swap(p, old, new))

#include "module/ring.h"

#define RING_BYTES 65536UL
#define MAX_NESTING 4
/* More than the points in one write at which an interrupt can come, with two nested in it. */
#define MAX_STEPS 80

/* A record is words: its size, its length before padding, its serial, then serial + index. */
enum {
	SIZE,
	LENGTH,
	SERIAL,
	HEADER_WORDS
};

static struct {
	struct ring ring;
	struct opscope_ring_page page;
	u64 taken, lost, wakeups, serial_sum; /* the writers' */
	u64 read, read_sum, damaged; /* the reader's */
	unsigned int depth, step, interrupt_at[2];
	unsigned int seed; /* if nonzero, interrupts come at random */
	bool read_at_each_step;
	bool finished;
} state;

static void write_record(u64 most_words, u64 words)
{
	u64 serial = ++state.taken, *record;
	struct ring_claim claim;

	ring_enter(&state.ring);
	record = ring_claim(&state.ring, most_words * 8, 0, &claim);
	if (record) {
		maybe_interrupt();
		for (u64 i = HEADER_WORDS; i < words; i++)
			record[i] = serial + i;
		ring_trim(&state.ring, &claim, words * 8);
		maybe_interrupt();
		record[SIZE] = claim.size;
		record[LENGTH] = words;
		record[SERIAL] = serial;
		state.serial_sum += serial;
	} else {
		state.lost++;
	}
	if (ring_leave(&state.ring))
		state.wakeups++;
}

static bool is_whole(const u64 *record, u64 room)
{
	if (record[LENGTH] < HEADER_WORDS || record[LENGTH] * 8 > record[SIZE] ||
	    record[SIZE] > room)
		return false;
	for (u64 i = HEADER_WORDS; i < record[LENGTH]; i++)
		if (record[i] != record[SERIAL] + i)
			return false;
	return true;
}

static void drain(void)
{
	u64 head = __atomic_load_n(&state.page.head, __ATOMIC_ACQUIRE), tail = state.page.tail;

	while (tail != head) {
		u64 *record = (u64 *)(state.ring.data + tail % RING_BYTES);

		if (!is_whole(record, head - tail)) {
			state.damaged++;
			break;
		}
		state.read++;
		state.read_sum += record[SERIAL];
		tail += record[SIZE];
		record[LENGTH] = 0; /* so that it cannot pass for a new one on the next lap */
	}
	__atomic_store_n(&state.page.tail, head, __ATOMIC_RELEASE);
}

static void maybe_interrupt(void)
{
	unsigned int step = ++state.step;
	bool due = state.seed ? rand_r(&state.seed) % 40 == 0 :
				step == state.interrupt_at[0] || step == state.interrupt_at[1];

	if (due && state.depth < MAX_NESTING) {
		state.depth++;
		write_record(40, HEADER_WORDS + step % 30);
		state.depth--;
	}
	if (state.read_at_each_step)
		drain();
}

static void assert_all_accounted_for(void)
{
	drain();
	assert_int_equal(state.damaged, 0);
	assert_int_equal(state.ring.writers, 0);
	assert_int_equal(state.page.head, state.ring.claimed);
	assert_int_equal(state.read + state.lost, state.taken);
	assert_int_equal(state.read_sum, state.serial_sum);
}

static int map_ring(void **unused)
{
	AUTO_CLOSE int fd = memfd_create("ring", 0);
	char *data = mmap(NULL, 2 * RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	state = (__typeof__(state)){ 0 };
	state.ring = (struct ring){
		.page = &state.page, .data = data, .size = RING_BYTES, .watermark = RING_BYTES / 4
	};
	return ftruncate(fd, RING_BYTES) || data == MAP_FAILED ||
	       mmap(data + RING_BYTES, RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
		    fd, 0) == MAP_FAILED;
}

static int unmap_ring(void **unused)
{
	return munmap(state.ring.data, 2 * RING_BYTES);
}

static void two_interrupts_anywhere_expose_only_whole_records(void **unused)
{
	unsigned int most_steps = 0;

	state.read_at_each_step = true;
	for (unsigned int first = 1; first < MAX_STEPS; first++) {
		for (unsigned int second = first; second < MAX_STEPS; second++) {
			state.step = 0;
			state.interrupt_at[0] = first;
			state.interrupt_at[1] = second;
			write_record(64, 10);
			assert_all_accounted_for();
			most_steps = MAX(most_steps, state.step);
		}
	}
	assert_true(most_steps >= 1 && most_steps < MAX_STEPS);
	assert_int_equal(state.lost, 0);
	assert_true(state.page.head > 4 * RING_BYTES);
}

static void a_full_ring_drops_new_records_and_keeps_the_old(void **unused)
{
	for (int i = 0; i < 2000; i++)
		write_record(8, 8);
	assert_int_equal(state.lost, 2000 - RING_BYTES / 64);
	assert_all_accounted_for();
	assert_int_equal(state.read_sum, state.read * (state.read + 1) / 2);
}

static void a_claim_leaves_the_spare_room(void **unused)
{
	struct ring_claim claim;

	assert_null(ring_claim(&state.ring, RING_BYTES + 8, 0, &claim));
	assert_null(ring_claim(&state.ring, RING_BYTES - 64, 72, &claim));
	assert_non_null(ring_claim(&state.ring, RING_BYTES - 64, 64, &claim));
	assert_non_null(ring_claim(&state.ring, 64, 0, &claim));
	assert_null(ring_claim(&state.ring, 8, 0, &claim));
}

static void a_trim_frees_the_rest_of_a_claim(void **unused)
{
	write_record(1000, 5);
	assert_int_equal(state.page.head, 40);
}

static void the_reader_is_woken_once_at_the_watermark(void **unused)
{
	for (u64 lap = 0; lap < 3; lap++) {
		for (u64 i = 1; i < RING_BYTES / 4 / 64; i++)
			write_record(8, 8);
		assert_int_equal(state.wakeups, lap);
		for (int i = 0; i < 100; i++)
			write_record(8, 8);
		assert_int_equal(state.wakeups, lap + 1);
		drain();
	}
}

static void a_false_tail_cannot_lead_out_of_the_ring(void **unused)
{
	static const u64 distances[] = {
		1, -1ULL, -7ULL, RING_BYTES, -RING_BYTES, -RING_BYTES - 1, 1ULL << 63, INT64_MAX,
	};
	unsigned int seed = 1, granted = 0;

	for (int i = 0; i < 10000; i++) {
		u64 size = 8 + rand_r(&seed) % (RING_BYTES / 4) * 8;
		struct ring_claim claim;
		char *room;

		state.page.tail = state.ring.claimed + distances[i % ARRAY_SIZE(distances)];
		room = ring_claim(&state.ring, size, 0, &claim);
		if (room)
			assert_true((size_t)(room - state.ring.data) <= 2 * RING_BYTES - size);
		granted += !!room;
	}
	assert_true(granted > 0);
}

static void *read_until_finished(void *unused)
{
	while (!__atomic_load_n(&state.finished, __ATOMIC_ACQUIRE)) {
		drain();
		sched_yield();
	}
	return NULL;
}

static void a_reader_on_another_thread_accounts_for_everything(void **unused)
{
	pthread_t reader;

	state.seed = 7;
	assert_int_equal(pthread_create(&reader, NULL, read_until_finished, NULL), 0);
	while (state.ring.claimed < 200 * RING_BYTES) {
		u64 lost = state.lost;

		write_record(100, HEADER_WORDS + state.taken % 90);
		if (state.lost != lost)
			sched_yield();
	}
	__atomic_store_n(&state.finished, true, __ATOMIC_RELEASE);
	pthread_join(reader, NULL);
	assert_all_accounted_for();
}

#define RING_TEST(name) cmocka_unit_test_setup_teardown(name, map_ring, unmap_ring)

int main(void)
{
	const struct CMUnitTest tests[] = {
		RING_TEST(two_interrupts_anywhere_expose_only_whole_records),
		RING_TEST(a_full_ring_drops_new_records_and_keeps_the_old),
		RING_TEST(a_claim_leaves_the_spare_room),
		RING_TEST(a_trim_frees_the_rest_of_a_claim),
		RING_TEST(the_reader_is_woken_once_at_the_watermark),
		RING_TEST(a_false_tail_cannot_lead_out_of_the_ring),
		RING_TEST(a_reader_on_another_thread_accounts_for_everything),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
