/* The collector's side of opscope_heap.h. */
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "libcollect/machine.h"
#include "libcollect/source/source.h"
#include "libcollect/thread.h"
#include "opscope_heap.h"

/* A program that overwrites the bell must not keep the listener from ending. */
#define LISTEN_NS (500 * NS_PER_MS)
#define RECLAIM_NS NS_PER_SEC
#define FEW_SLOTS (HEAP_SLOTS / 8)
#define LARGEST_BLOCK (1ULL << 56)

struct heap_source {
	struct source source;
	struct heap_channel *channel;
	uint32_t event; /* that losses count under */
	int bell; /* an eventfd, as epoll cannot wait for a futex */
	pthread_t listener;
	bool has_listener;
	bool is_closing;
	uint64_t since; /* with until: when it was enabled */
	uint64_t until;
	uint64_t drained_at;
	uint64_t reclaimed_at;
	uint64_t lost; /* as last reported */
	uint64_t stored_by[HEAP_SLOTS]; /* the horizon that frees a slot; 0 if it is not taken */
};

static void *listen_to_bell(void *arg)
{
	struct heap_source *heap = arg;

	while (!__atomic_load_n(&heap->is_closing, __ATOMIC_RELAXED)) {
		uint32_t rung = __atomic_load_n(&heap->channel->bell, __ATOMIC_ACQUIRE);

		eventfd_write(heap->bell, 1);
		heap_futex_wait(&heap->channel->bell, rung, LISTEN_NS);
	}
	return NULL;
}

static int enable(struct source *source, bool on, struct error *err)
{
	struct heap_source *heap = (struct heap_source *)source;

	if (on)
		heap->since = machine_clock();
	heap->until = on ? UINT64_MAX : machine_clock();
	return 0;
}

static bool is_wanted(const struct heap_source *heap, const struct heap_slot *slot)
{
	const struct heap_message *message = &slot->message;

	if (message->kind == HEAP_HELLO || message->kind == HEAP_OWN_MALLOC)
		return true;
	if (message->kind >= HEAP_KIND_END || slot->time < heap->since || slot->time > heap->until)
		return false;
	if (message->kind == HEAP_FREE)
		return true;
	return message->blocks && message->blocks <= message->bytes &&
	       MAX(message->bytes, message->old_bytes) <= LARGEST_BLOCK &&
	       MAX(message->address, message->old_address) <= UINT64_MAX - LARGEST_BLOCK;
}

static void take_slot(struct heap_source *heap, size_t index, record_fn emit, void *ctx)
{
	struct record record = { .type = RECORD_HEAP };
	struct record_sample *sample = &record.heap.stack;
	struct record_registers registers;
	struct heap_slot slot;

	/* Only this copy is looked at: the program could change the slot after any check. */
	memcpy(&slot, &heap->channel->slots[index], sizeof(slot));
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	slot.time = MIN(slot.time, machine_clock());
	/* Even if it is older, it is stored only with this round's records. */
	heap->stored_by[index] = MAX(slot.time, heap->drained_at + 1);
	if (!is_wanted(heap, &slot))
		return;
	record.time = slot.time;
	record.heap.pid = slot.pid;
	record.heap.tid = slot.tid;
	record.heap.message = &slot.message;
	if (heap_kind_has_stack(slot.message.kind)) {
		memcpy(registers.values, slot.registers, sizeof(registers.values));
		sample->ip = registers.values[ARCH_PC];
		sample->registers = &registers;
		sample->stack = heap->channel->stacks[index];
		sample->stack_size = MIN(slot.stack_size, HEAP_STACK_BYTES);
	}
	if (slot.message.waits && !__atomic_load_n(&heap->channel->is_stalled, __ATOMIC_RELAXED))
		sample->flags |= RECORD_STANDS_STILL;
	emit(ctx, &record);
}

/* A thread may be killed while it fills in a slot. */
static void reclaim_slots(struct heap_channel *channel)
{
	for (size_t i = 0; i < HEAP_SLOTS; i++) {
		uint32_t tid = __atomic_load_n(&channel->states[i], __ATOMIC_RELAXED);

		if (tid == HEAP_SLOT_FREE || tid == HEAP_SLOT_READY)
			continue;
		if (tid > INT32_MAX || (sched_getscheduler((pid_t)tid) < 0 && errno == ESRCH))
			__atomic_compare_exchange_n(&channel->states[i], &tid, HEAP_SLOT_FREE,
						    false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	}
}

static void report_losses(struct heap_source *heap, record_fn emit, void *ctx)
{
	uint64_t lost = __atomic_load_n(&heap->channel->lost, __ATOMIC_RELAXED);

	if (lost <= heap->lost)
		return;
	emit(ctx, &(struct record){ .type = RECORD_LOSS,
				    .count = { .event = heap->event,
					       .what = DB_LOSS_BACKLOG,
					       .count = lost - heap->lost } });
	heap->lost = lost;
}

static void drain(struct source *source, record_fn emit, void *ctx)
{
	struct heap_source *heap = (struct heap_source *)source;
	uint64_t now = machine_clock();

	/* See (B). */
	for (size_t i = 0; i < HEAP_SLOTS; i++)
		if (!heap->stored_by[i] &&
		    __atomic_load_n(&heap->channel->states[i], __ATOMIC_ACQUIRE) == HEAP_SLOT_READY)
			take_slot(heap, i, emit, ctx);
	heap->drained_at = now;
	report_losses(heap, emit, ctx);
	if (now - heap->reclaimed_at < RECLAIM_NS)
		return;
	reclaim_slots(heap->channel);
	heap->reclaimed_at = now;
}

static void note_stored(struct source *source, uint64_t horizon)
{
	struct heap_source *heap = (struct heap_source *)source;
	size_t freed = 0;

	for (size_t i = 0; i < HEAP_SLOTS; i++) {
		if (!heap->stored_by[i] || heap->stored_by[i] > horizon)
			continue;
		heap->stored_by[i] = 0;
		/* A stray write to its state must not bring the message again. */
		memset(&heap->channel->slots[i], 0, sizeof(struct heap_slot));
		/* See (A). */
		__atomic_store_n(&heap->channel->states[i], HEAP_SLOT_FREE, __ATOMIC_RELEASE);
		freed++;
	}
	if (!freed)
		return;
	/* A slot's first use costs its thread page faults, so a quiet program keeps to the first few. */
	if (freed <= FEW_SLOTS)
		__atomic_store_n(&heap->channel->cursor, 0, __ATOMIC_RELAXED);
	__atomic_store_n(&heap->channel->is_stalled, false, __ATOMIC_RELAXED);
	heap_futex_raise(&heap->channel->progress);
}

static void close_source(struct source *source)
{
	struct heap_source *heap = (struct heap_source *)source;

	if (heap->has_listener) {
		__atomic_store_n(&heap->channel->is_closed, true, __ATOMIC_RELAXED);
		heap_futex_raise(&heap->channel->progress);
		__atomic_store_n(&heap->is_closing, true, __ATOMIC_RELAXED);
		heap_futex_raise(&heap->channel->bell);
		pthread_join(heap->listener, NULL);
	}
	cleanup_close(&heap->bell);
	free(heap);
}

int source_heap_open(struct source **out, const struct source_params *params, struct error *err)
{
	static const struct source_ops ops = {
		.enable = enable,
		.drain = drain,
		.note_stored = note_stored,
		.close = close_source,
	};
	const struct collect_config *config = params->config;
	struct epoll_event wake = { .events = EPOLLIN | EPOLLET };
	struct heap_source *heap = calloc(1, sizeof(*heap));
	int ret;

	if (!heap)
		return error_nomem(err);
	heap->source.ops = &ops;
	heap->channel = config->heap_channel;
	heap->event = config->events.count;
	heap->until = config->start_on_exec ? UINT64_MAX : 0;
	heap->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (heap->bell < 0 || epoll_ctl(params->epoll, EPOLL_CTL_ADD, heap->bell, &wake))
		ret = error_sys(err, "cannot wait for allocations");
	else
		ret = thread_start(&heap->listener, "heap", listen_to_bell, heap, err);
	if (ret) {
		close_source(&heap->source);
		return ret;
	}
	heap->has_listener = true;
	*out = &heap->source;
	return 0;
}
