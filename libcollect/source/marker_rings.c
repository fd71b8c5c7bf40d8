/* The program can write anything into its ring at any time, so each value is read once and bounded. */
#include "libcollect/source/marker_rings.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

#include "libcollect/machine.h"
#include "libcollect/task/markers.h"
#include "libutil/file.h"
#include "libutil/proc.h"
#include "libutil/text.h"
#include "opscope_markers.h"

#define MOST_RINGS 1024
#define MOST_UNFINISHED 1024
/* If the collector dies, the program goes back to the kernel's records after this long. */
#define LEASE_NS (2 * NS_PER_SEC)

struct marker_ring {
	struct opscope_ring *shared;
	uint32_t pid;
	uint64_t inode;
	uint64_t offered; /* earlier markers were for another collector */
	uint64_t tail;
	VEC(uint64_t) unfinished; /* slots that were claimed, but not yet filled */
};

static bool has_ring(const struct marker_rings *rings, uint64_t inode)
{
	vec_for_each(ring, &rings->all)
		if ((*ring)->inode == inode)
			return true;
	return false;
}

/* Sealed, it cannot shrink and so raise SIGBUS here. Returns a descriptor, or -1. */
static int open_ring(uint32_t pid, long number, struct stat *status)
{
	struct error ignored;
	char path[64];
	int fd, seals;

	snprintf(path, sizeof(path), "/proc/%u/fd/%ld", pid, number);
	fd = file_open_regular(AT_FDCWD, path, 0, &ignored);
	if (fd < 0)
		return -1;
	seals = fcntl(fd, F_GET_SEALS);
	if (seals >= 0 && seals & F_SEAL_SHRINK && !fstat(fd, status) &&
	    status->st_size == sizeof(struct opscope_ring)) {
		int writable = open(FILE_FD_PATH(fd), O_RDWR | O_CLOEXEC);

		close(fd);
		return writable;
	}
	close(fd);
	return -1;
}

/* In another namespace of processes or of time, its numbers would mean something else. */
static bool is_understood(const struct opscope_ring *shared, const struct record *offer)
{
	uint64_t offered_at = __atomic_load_n(&shared->offered_at, __ATOMIC_RELAXED);

	return shared->magic == OPSCOPE_RING_MAGIC && shared->pid == offer->pid &&
	       offered_at <= machine_clock() && offered_at + OPSCOPE_RING_OFFER_NS > offer->time;
}

struct offer {
	const struct record *mapping;
	record_fn emit;
	void *ctx;
};

static int offer_if_it_is_ring(int dir, const char *number, void *ctx, struct error *err)
{
	const struct offer *offer = ctx;
	struct record record = *offer->mapping;
	char path[MARKERS_PATH_SIZE], text[64];

	/* stat() could wait for a server that one of the other files is on. */
	text[MAX(readlinkat(dir, number, text, sizeof(text) - 1), 0)] = '\0';
	if (!markers_is_ring(text))
		return 0;
	snprintf(text, sizeof(text), OPSCOPE_MARKER_RING "%s", number);
	markers_path(path, text);
	record.map = (struct record_map){ .end = 1, .path = path };
	offer->emit(offer->ctx, &record);
	return 0;
}

void marker_rings_offer(const struct record *mapping, record_fn emit, void *ctx)
{
	AUTO_CLOSE int folder = proc_open(mapping->pid, "fd", O_RDONLY | O_DIRECTORY);
	struct offer offer = { .mapping = mapping, .emit = emit, .ctx = ctx };
	struct error ignored;

	if (folder >= 0)
		file_for_each(folder, ".", offer_if_it_is_ring, &offer, &ignored);
}

void marker_rings_take_up(void *ctx, const struct record *record)
{
	struct marker_rings *rings = ctx;
	struct opscope_ring *shared;
	struct marker_ring *ring;
	AUTO_CLOSE int fd = -1;
	const char *number;
	struct stat status;

	if (record->type != RECORD_MAP)
		return;
	number = markers_argument(record->map.path, OPSCOPE_MARKER_RING);
	if (!number)
		return;
	fd = open_ring(record->pid, strtol(number, NULL, 10), &status);
	if (fd < 0 || rings->all.count == MOST_RINGS || has_ring(rings, status.st_ino))
		return;
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (shared == MAP_FAILED)
		return;
	ring = is_understood(shared, record) ? malloc(sizeof(*ring)) : NULL;
	if (!ring || vec_push(&rings->all, ring)) {
		free(ring);
		munmap(shared, sizeof(*shared));
		return;
	}
	*ring = (struct marker_ring){ .shared = shared,
				      .pid = record->pid,
				      .inode = status.st_ino,
				      .offered = record->time,
				      .tail = __atomic_load_n(&shared->head, __ATOMIC_RELAXED) };
	ring->tail -= MIN(ring->tail, OPSCOPE_RING_SLOTS / 2);
}

struct reading {
	struct batch *held;
	uint64_t now;
	uint64_t lost;
};

/* False if the slot has yet to be filled. */
static bool relay(const struct marker_ring *ring, uint64_t position, struct reading *reading)
{
	const struct opscope_ring_slot *shared =
		&ring->shared->slots[position % OPSCOPE_RING_SLOTS];
	/* Pairs with the release in put_in_ring(): the slot of this turn is complete. */
	uint64_t turn = __atomic_load_n(&shared->turn, __ATOMIC_ACQUIRE);
	struct opscope_ring_slot slot = *shared;
	char path[MARKERS_PATH_SIZE];

	if (turn <= position)
		return false;
	/* Pairs with the fence there: a later turn's writing shows in the number. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (turn != position + 1 || __atomic_load_n(&shared->turn, __ATOMIC_RELAXED) != turn) {
		reading->lost++;
		return true;
	}
	slot.marker[sizeof(slot.marker) - 1] = '\0';
	markers_path(path, slot.marker);
	if (slot.time >= ring->offered &&
	    batch_add(reading->held,
		      &(struct record){
			      .type = RECORD_MAP,
			      .time = MIN(slot.time, reading->now),
			      .pid = ring->pid,
			      .tid = slot.tid,
			      .map = { .end = 1, .path = path, .flags = RECORD_MAP_RELAYED } }))
		reading->lost++;
	return true;
}

/* A thread that is preempted in the middle of a marker must not hold up the others'. */
static void read_ring(struct marker_ring *ring, struct reading *reading)
{
	uint64_t head = __atomic_load_n(&ring->shared->head, __ATOMIC_RELAXED);
	size_t kept = 0;

	/* Every marker that is read has its time by now. */
	reading->now = machine_clock();
	vec_for_each(position, &ring->unfinished)
		if (!relay(ring, *position, reading))
			ring->unfinished.items[kept++] = *position;
	ring->unfinished.count = kept;
	if (head - ring->tail > OPSCOPE_RING_SLOTS) {
		reading->lost += MIN(head - ring->tail - OPSCOPE_RING_SLOTS, OPSCOPE_RING_SLOTS);
		ring->tail = head - OPSCOPE_RING_SLOTS;
	}
	for (; ring->tail != head; ring->tail++)
		if (!relay(ring, ring->tail, reading) &&
		    (ring->unfinished.count == MOST_UNFINISHED ||
		     vec_push(&ring->unfinished, ring->tail)))
			reading->lost++;
	__atomic_store_n(&ring->shared->tail, head, __ATOMIC_RELAXED);
	__atomic_store_n(&ring->shared->wanted_until, reading->now + LEASE_NS, __ATOMIC_RELAXED);
}

static void free_ring(struct marker_ring *ring)
{
	munmap(ring->shared, sizeof(*ring->shared));
	vec_free(&ring->unfinished);
	free(ring);
}

void marker_rings_read(struct marker_rings *rings, const struct batch *batch, struct batch *held)
{
	struct reading reading = { .held = held };
	size_t kept = 0;

	batch_for_each(batch, marker_rings_take_up, rings);
	vec_for_each(ring, &rings->all) {
		bool has_ended = kill((*ring)->pid, 0) && errno == ESRCH;

		read_ring(*ring, &reading);
		if (has_ended)
			free_ring(*ring);
		else
			rings->all.items[kept++] = *ring;
	}
	rings->all.count = kept;
	if (reading.lost)
		batch_add(held, &(struct record){ .type = RECORD_LOSS,
						  .count = { .event = RECORD_ANY_EVENT,
							     .what = DB_LOSS_MAPPINGS,
							     .count = reading.lost } });
}

void marker_rings_free(struct marker_rings *rings)
{
	vec_for_each(ring, &rings->all) {
		__atomic_store_n(&(*ring)->shared->wanted_until, 0, __ATOMIC_RELAXED);
		free_ring(*ring);
	}
	vec_free(&rings->all);
}
