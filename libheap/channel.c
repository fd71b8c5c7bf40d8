/* The threads' side of opscope_heap.h. A thread waits for a collector that is behind, so that large
 * blocks stay exact, but not for one that has died or stopped.
 *
 * The calls are raw ones: another preloaded library may wrap the C library's, and allocate there.
 */
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/uio.h>

#include "libheap/heap.h"
#include "libheap/registers.h"

#define NS_PER_SEC 1000000000ULL
#define NAP_NS 20000000
#define PATIENCE_NS (5 * NS_PER_SEC)
/* The collector is woken this many times for each filling of the slots. */
#define BELLS 4

bool heap_has_runtime;
static struct heap_channel *channel;
static uintptr_t main_stack_end;

static uint64_t now(void)
{
	struct timespec time = { 0 };

	syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_SEC + time.tv_nsec;
}

/* A program may have a getenv() of its own, as bash has, which does not work yet. */
static const char *find_setting(void)
{
	for (char **entry = environ; *entry; entry++)
		if (!strncmp(*entry, HEAP_ENV "=", sizeof(HEAP_ENV)))
			return *entry + sizeof(HEAP_ENV);
	return NULL;
}

/* Takes a number and the character after it off *@text. */
static uint64_t take_number(const char **text)
{
	uint64_t number = 0;

	for (; **text >= '0' && **text <= '9'; ++*text)
		number = number * 10 + (**text - '0');
	if (**text)
		++*text;
	return number;
}

uint64_t heap_connect(void)
{
	const char *setting = find_setting();
	struct heap_channel *found;
	struct shmid_ds status;
	int id;

	if (!setting)
		return 0;
	id = (int)take_number(&setting);
	if (syscall(SYS_shmctl, id, IPC_STAT, &status) || status.shm_segsz != sizeof(*found))
		return 0;
	found = (void *)syscall(SYS_shmat, id, NULL, 0);
	if (found == (void *)-1)
		return 0;
	if (found->token != take_number(&setting)) {
		syscall(SYS_shmdt, found);
		return 0;
	}
	/* It holds other processes' stacks. */
	syscall(SYS_madvise, found, sizeof(*found), MADV_DONTDUMP);
	/* The kernel puts these bytes above the first frame, and below the arguments' text. */
	main_stack_end = getauxval(AT_RANDOM);
	channel = found;
	opscope_heap_send((struct heap_message){ .kind = HEAP_HELLO });
	return channel->interval;
}

bool heap_is_recording(void)
{
	return channel && !__atomic_load_n(&channel->is_closed, __ATOMIC_RELAXED);
}

uint64_t heap_next_serial(void)
{
	return __atomic_add_fetch(&channel->serial, 1, __ATOMIC_RELAXED);
}

void heap_count_loss(void)
{
	__atomic_add_fetch(&channel->lost, 1, __ATOMIC_RELAXED);
}

/* Pairs with the release in heap_futex_raise(): the slots that were freed before it are seen. */
static uint32_t read_progress(void)
{
	return __atomic_load_n(&channel->progress, __ATOMIC_ACQUIRE);
}

/* Waits a little for the collector to get past @progress. False if it is time to give up. */
static bool await_collector(uint32_t progress, uint64_t since)
{
	if (!heap_is_recording() || __atomic_load_n(&channel->is_stalled, __ATOMIC_RELAXED))
		return false;
	heap_futex_raise(&channel->bell);
	heap_futex_wait(&channel->progress, progress, NAP_NS);
	if (now() - since < PATIENCE_NS &&
	    (read_progress() != progress || !syscall(SYS_kill, channel->collector, 0) ||
	     errno != ESRCH))
		return true;
	__atomic_store_n(&channel->is_stalled, true, __ATOMIC_RELAXED);
	return false;
}

/* The index of a slot, or -1. See (A). */
static int try_claim(uint32_t tid)
{
	uint32_t first = __atomic_fetch_add(&channel->cursor, 1, __ATOMIC_RELAXED);

	for (uint32_t i = 0; i < HEAP_SLOTS; i++) {
		uint32_t index = (first + i) % HEAP_SLOTS, expected = HEAP_SLOT_FREE;
		uint32_t *state = &channel->states[index];

		if (__atomic_load_n(state, __ATOMIC_RELAXED) == HEAP_SLOT_FREE &&
		    __atomic_compare_exchange_n(state, &expected, tid, false, __ATOMIC_ACQUIRE,
						__ATOMIC_RELAXED))
			return (int)index;
	}
	return -1;
}

static int claim(uint32_t tid)
{
	uint64_t since = 0;

	for (;;) {
		uint32_t progress = read_progress();
		int index = try_claim(tid);

		if (index >= 0)
			return index;
		since = since ?: now();
		if (!await_collector(progress, since))
			return -1;
	}
}

static void await_storing(int index, uint64_t time)
{
	for (;;) {
		uint32_t progress = read_progress();

		if (__atomic_load_n(&channel->states[index], __ATOMIC_RELAXED) != HEAP_SLOT_READY ||
		    __atomic_load_n(&channel->slots[index].time, __ATOMIC_RELAXED) != time ||
		    !await_collector(progress, time))
			return;
	}
}

/* glibc keeps a thread's descriptor just above its stack. On any other stack this is too much. */
static size_t stack_size_above(uintptr_t pointer)
{
	uintptr_t of_thread = (uintptr_t)pthread_self() - pointer;
	uintptr_t of_main = main_stack_end - pointer;

	if (of_main < HEAP_STACK_BYTES)
		return of_main;
	return of_thread < HEAP_STACK_BYTES ? of_thread : HEAP_STACK_BYTES;
}

/* The kernel does the copying, as a fiber's stack may end anywhere. */
__attribute__((noinline)) static void take_stack(struct heap_slot *slot, void *copy, uint32_t tid)
{
	struct iovec from, to;
	long size;

	heap_take_registers(slot->registers);
	from.iov_base = (void *)slot->registers[ARCH_SP];
	from.iov_len = stack_size_above(slot->registers[ARCH_SP]);
	to = (struct iovec){ .iov_base = copy, .iov_len = from.iov_len };
	size = syscall(SYS_process_vm_readv, tid, &to, 1L, &from, 1L, 0L);
	slot->stack_size = size > 0 ? size : 0;
}

static bool deliver(struct heap_message message)
{
	uint32_t tid = syscall(SYS_gettid);
	int index = claim(tid);
	struct heap_slot *slot;
	uint64_t time;

	if (index < 0)
		return false;
	slot = &channel->slots[index];
	if (heap_kind_has_stack(message.kind)) {
		take_stack(slot, channel->stacks[index], tid);
		message.waits = heap_has_runtime;
	}
	time = now();
	slot->time = time;
	slot->pid = syscall(SYS_getpid);
	slot->tid = tid;
	slot->message = message;
	/* (B). It fails if the collector took the thread for dead. */
	if (!__atomic_compare_exchange_n(&channel->states[index], &tid, HEAP_SLOT_READY, false,
					 __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		return false;
	if (message.waits)
		await_storing(index, time);
	else if ((index + 1) % (HEAP_SLOTS / BELLS) == 0)
		heap_futex_raise(&channel->bell);
	return true;
}

bool opscope_heap_send(struct heap_message message)
{
	int saved_errno = errno;
	bool is_sent = heap_is_recording() && deliver(message);

	if (!is_sent)
		heap_count_loss();
	errno = saved_errno;
	return is_sent;
}
