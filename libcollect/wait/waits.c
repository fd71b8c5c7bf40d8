/* A thread is off the CPU from one switch to the next. Its waking, where that is known, parts this
 * into time blocked and time in the run queue. A long wait is stored in pieces as it goes on, so
 * that a deadlock shows and a crash loses little.
 */
#include "libcollect/wait/waits.h"

#include <limits.h>

#include "libcollect/heap/overhead.h"
#include "libcollect/runtime/function.h"
#include "libcollect/store/trace.h"
#include "libcollect/task/data.h"
#include "libcollect/task/kernel.h"
#include "libcollect/wait/kind.h"
#include "libdb/carry.h"
#include "libdb/label.h"
#include "libutil/text.h"

#define PIECE_NS NS_PER_SEC
/* A live reader shows only the last few seconds, in which one piece must be little. */
#define WATCHED_PIECE_NS (100 * NS_PER_MS)
/* Each split at a pause earns a rest. Meanwhile a wait gets the right length, but not the right time. */
#define SPLIT_REST_NS (100 * NS_PER_MS)
#define MOST_REST_SAVED_NS (16 * SPLIT_REST_NS)
#define PEEK_AFTER_NS (10 * NS_PER_MS)
#define PEEKS_A_ROUND 128
/* The kernel's own form of a device's number. */
#define MINOR_BITS 20

static uint64_t watched_until(const struct waits *waits, const struct thread *thread)
{
	/* The kernel's threads wait for work, which tells nothing. */
	if (thread->has_exited || process_is_of_kernel(thread->process))
		return 0;
	return waits->wanted_until(waits->ctx, thread->process);
}

/* After a gap in the records of tasks, a thread may have ended, until it is seen again. */
static bool is_known_to_wait(const struct thread *thread)
{
	enum wait_state state = thread->wait.state;

	return !thread->expires && (state == WAIT_BLOCKED || state == WAIT_READY);
}

static bool is_watched(const struct waits *waits, const struct thread *thread)
{
	return watched_until(waits, thread) == UINT64_MAX;
}

static void begin(const struct waits *waits, struct thread *thread, enum wait_state state,
		  uint64_t time)
{
	struct thread_wait *wait = &thread->wait;

	wait->state = state;
	wait->began = wait->stored_until = time;
	wait->paused_ns = waits->paused_ns(waits->ctx, thread->process, time);
	wait->is_counted = wait->was_peeked = wait->had_glance = wait->is_carried_over = false;
}

static void forget(struct thread_wait *wait)
{
	*wait = (struct thread_wait){ .device = wait->device };
}

/* The wait as a sample that still lacks its time and length. False if the file has no room. */
static bool describe(struct waits *waits, struct thread *thread, struct stored_sample *piece)
{
	const struct thread_wait *wait = &thread->wait;
	struct store *store = waits->store;
	struct db_wait record = { .kind = DB_WAIT_CPU };

	if (wait->state != WAIT_READY)
		record = (struct db_wait){ .kind = wait->kind,
					   .lock = wait->lock,
					   .file = wait->file };
	*piece = (struct stored_sample){
		.cpu = DB_ANY,
		.event = store->config->event_count - 1,
		.detail = db_writer_add(store->writer, DB_WAIT, &record),
		.frame = wait->frame,
	};
	if (!piece->frame)
		piece->frame = store_stack(store, &(struct location){ .flags = DB_FRAME_CUT }, 1);
	return piece->detail && piece->frame;
}

/* Counts the wait that @piece is of, and notes its length so far. */
static void store_length(struct store *store, struct thread *thread,
			 const struct stored_sample *piece)
{
	struct thread_wait *wait = &thread->wait;
	uint32_t slice = store_slice_at(store, piece->time);
	db_id context = store_context(store, thread, piece);

	if (!context)
		return;
	if (!wait->is_counted) {
		wait->first_slice = slice;
		wait->is_counted =
			db_writer_count(store->writer, DB_WAIT_PEAK, context, piece->frame, 1, 0);
	}
	if (slice == wait->first_slice) {
		db_writer_count(store->writer, DB_WAIT_PEAK, context, piece->frame, 0,
				piece->time + piece->period - wait->began);
	} else {
		bool opens_slice = store_slice_at(store, piece->time - 1) != slice;

		db_writer_count(store->writer, DB_WAIT_CARRY, context, piece->frame,
				opens_slice ? piece->time - wait->began : 0, piece->period);
		if (opens_slice)
			wait->is_carried_over = false;
		/* What came before this piece is in another file's carry. */
		if (wait->is_carried_over)
			db_writer_count(store->writer, DB_WAIT_PEAK, context, piece->frame, 0,
					piece->time + piece->period - wait->began);
	}
}

static void store_piece(struct waits *waits, struct thread *thread, uint64_t until)
{
	struct thread_wait *wait = &thread->wait;
	uint64_t from = wait->stored_until;
	struct stored_sample piece;
	bool has_room;

	wait->stored_until = MAX(from, until);
	if (until <= from)
		return;
	has_room = describe(waits, thread, &piece);
	piece.time = from;
	if (has_room)
		trace_add(waits->store, thread, &piece,
			  (struct db_trace_entry){ .kind = DB_TRACE_WAIT,
						   .time = until,
						   .frame = piece.frame,
						   .amount = until - from,
						   .detail = from - wait->began });
	for (piece.time = from; piece.time < until; piece.time += piece.period) {
		piece.period = MIN(until, store_slice_end(waits->store, piece.time)) - piece.time;
		if (has_room && store_sample(waits->store, thread, &piece))
			store_length(waits->store, thread, &piece);
		else
			waits->unstored++;
	}
}

/* A pause ends a wait, and a resume begins another. A process may ask for thousands a second, so
 * those that have ended since the last piece are taken for one, at the start of this.
 */
static void store_until(struct waits *waits, struct thread *thread, uint64_t until)
{
	struct thread_wait *wait = &thread->wait;
	uint64_t end = MIN(until, watched_until(waits, thread));

	if (end > wait->stored_until) {
		uint64_t paused =
			waits->paused_ns(waits->ctx, thread->process, end) - wait->paused_ns;

		if (paused)
			begin(waits, thread, wait->state, MIN(wait->stored_until + paused, end));
		store_piece(waits, thread, end);
	}
	if (wait->stored_until < until)
		begin(waits, thread, wait->state, until);
}

/* Puts the whole of a wait that ends at @until down to the frame @waker, slice by slice. */
static void store_waker(struct waits *waits, struct thread *thread, db_id waker, uint64_t until)
{
	struct store *store = waits->store;
	struct stored_sample piece;

	if (!waker || !describe(waits, thread, &piece))
		return;
	piece.labels = db_label_add(store->writer, 0, DB_LABEL_WAITER, piece.frame);
	if (!piece.labels)
		return;
	for (piece.time = thread->wait.began; piece.time < until; piece.time += piece.period) {
		uint64_t end = MIN(until, store_slice_end(store, piece.time));
		db_id context = store_context(store, thread, &piece);

		piece.period = end - piece.time;
		if (context)
			db_writer_count(store->writer, DB_WAKER, context, waker,
					end == until ? 1 : 0, piece.period);
	}
}

static void trace_waking(struct waits *waits, struct thread *thread, const struct thread *waker,
			 db_id stack, uint64_t time)
{
	struct stored_sample piece;

	if (!waits->store->trace || !describe(waits, thread, &piece))
		return;
	piece.time = time;
	piece.labels = db_label_add(waits->store->writer, 0, DB_LABEL_WAITER, piece.frame);
	trace_add(waits->store, thread, &piece,
		  (struct db_trace_entry){ .kind = DB_TRACE_WAKING,
					   .time = time,
					   .frame = stack,
					   .amount = time - MIN(time, thread->wait.began),
					   .detail = waker->tid });
}

static const struct wait_function *function_at(struct waits *waits, const struct location *location)
{
	static const struct wait_function says_nothing = { .kind = DB_WAIT_OTHER };
	uint64_t key = (uintptr_t)location->binary * 0x9e3779b97f4a7c15 + location->offset;
	const struct wait_function *function = map_get(&waits->functions, key);
	struct kernel_symbol symbol;

	if (function)
		return function;
	if (kernel_name(waits->store->kernel, location, &symbol))
		function = wait_function_find(symbol.name);
	function = function ?: &says_nothing;
	map_put(&waits->functions, key, (void *)function);
	return function;
}

static bool is_in_kernel(const struct location *location)
{
	return location->binary && (location->binary->kind == DB_IMAGE_KERNEL ||
				    location->binary->kind == DB_IMAGE_MODULE);
}

/* Only the innermost function of a runtime is asked. */
static const struct wait_function *cause_in_program(const struct waits *waits, struct stack *stack)
{
	static const struct wait_function collector = { .kind = DB_WAIT_OTHER,
							.is_in_program = true };

	if (waits->store->config->has_heap && heap_overhead_isolate(stack))
		return &collector;
	for (size_t i = 0; i < stack->count; i++)
		if (stack->locations[i].function)
			return wait_runtime_function_find(stack->locations[i].function->name);
	return NULL;
}

/* Stores the stack of @record without the scheduler's own frames, and tells what it waits for. */
static db_id store_wait_stack(struct waits *waits, struct thread *thread,
			      const struct record *record, const struct wait_function **cause)
{
	struct stack *stack = waits->stack;
	const struct wait_function *in_program;
	size_t first = 0;

	stack_build(stack, thread, record);
	in_program = cause_in_program(waits, stack);
	*cause = NULL;
	for (size_t i = 0; i < stack->count && is_in_kernel(&stack->locations[i]); i++) {
		const struct wait_function *function = function_at(waits, &stack->locations[i]);

		if (function->kind == DB_WAIT_UNKNOWN) {
			bool is_last = i + 1 == stack->count;

			if (first == i && !is_last)
				first++;
			continue;
		}
		*cause = function;
		if (function->kind != DB_WAIT_OTHER)
			break;
	}
	if (in_program)
		*cause = in_program;
	return store_stack(waits->store, stack->locations + first, stack->count - first);
}

/* The flags that say whether, and why, the stack that was last built is cut. */
static uint32_t outermost_flags(const struct waits *waits)
{
	return waits->stack->locations[waits->stack->count - 1].flags;
}

/* The kernel's copy is small, and ends at a page that is not in memory. A peek reads on. */
static bool is_copy_short(const struct waits *waits)
{
	enum db_cut cause = db_frame_cut_cause(outermost_flags(waits));

	return cause == DB_CUT_TOO_DEEP || cause == DB_CUT_ABSENT_PAGE;
}

static db_id store_lock(struct waits *waits, const struct thread *thread, uint64_t address)
{
	struct location location = data_locate(thread->process, address);

	return store_data(waits->store, &location, &(struct record_sample){ 0 });
}

static db_id store_device(struct waits *waits, uint32_t number)
{
	char *name = map_get(&waits->devices, number);

	if (!name) {
		char link[64], target[PATH_MAX] = "";
		int prefix = snprintf(link, sizeof(link), "/sys/dev/block/");

		snprintf(link + prefix, sizeof(link) - prefix, "%u:%u", number >> MINOR_BITS,
			 number & ((1U << MINOR_BITS) - 1));
		if (readlink(link, target, sizeof(target) - 1) > 0)
			name = text_format("/dev/%s", basename(target));
		else
			name = text_format("device %s", link + prefix);
		if (!name || map_put(&waits->devices, number, name)) {
			free(name);
			return 0;
		}
	}
	return db_writer_string(waits->store->writer, name);
}

static uint64_t first_argument(const struct record_sample *sample)
{
	if (sample->flags & RECORD_NARROW)
		return (uint32_t)sample->registers->values[ARCH_NARROW_FIRST_ARGUMENT];
	return sample->registers->values[ARCH_FIRST_ARGUMENT];
}

static void on_blocking(struct waits *waits, struct thread *thread, const struct record *record)
{
	const struct record_sample *sample = &record->wait.stack;
	struct thread_wait *wait = &thread->wait;
	const struct wait_function *cause;

	if (!is_watched(waits, thread))
		return;
	wait->frame = store_wait_stack(waits, thread, record, &cause);
	wait->has_short_copy = is_copy_short(waits);
	wait->kind = cause ? cause->kind : DB_WAIT_UNKNOWN;
	wait->is_settled = cause && cause->is_in_program;
	if (cause && cause->is_futex && sample->registers)
		wait->lock = store_lock(waits, thread, first_argument(sample));
	if (cause && cause->is_select && sample->registers &&
	    wait_select_only_sleeps(first_argument(sample)))
		wait->kind = DB_WAIT_SLEEP;
	if (cause && cause->has_no_device)
		wait->device = 0;
	if (wait->kind == DB_WAIT_DISK && wait->device)
		wait->file = store_device(waits, wait->device);
}

static void on_switch(struct waits *waits, struct thread *thread, const struct record *record)
{
	struct thread_wait *wait = &thread->wait;

	if (record->turn == RECORD_SWITCHED_IN) {
		if (wait->state != WAIT_NONE)
			store_until(waits, thread, record->time);
		forget(wait);
		return;
	}
	begin(waits, thread, record->turn == RECORD_PREEMPTED ? WAIT_READY : WAIT_BLOCKED,
	      record->time);
	/* A device stands for a thread's disk waits only until it does something else. */
	if (wait->state == WAIT_BLOCKED && wait->kind != DB_WAIT_DISK)
		wait->device = 0;
}

static void note_waker(struct waits *waits, struct thread *thread, struct thread *waker,
		       const struct record *record)
{
	const struct wait_function *cause = NULL;
	db_id stack = 0;

	if (thread->wait.kind == DB_WAIT_LOCK)
		stack = store_wait_stack(waits, waker, record, &cause);
	/* The thread that the timer interrupted had no part in it. */
	if (thread->wait.kind == DB_WAIT_SLEEP || (cause && cause->is_timeout))
		return;
	store_waker(waits, thread, stack, record->time);
	trace_waking(waits, thread, waker, stack, record->time);
}

static void on_waking(struct waits *waits, struct thread *waker, const struct record *record)
{
	struct thread *thread = map_get(&waits->tasks->threads, record->wait.woken_tid);

	if (!thread || thread->wait.state != WAIT_BLOCKED)
		return;
	store_until(waits, thread, record->time);
	if (waker && is_watched(waits, thread))
		note_waker(waits, thread, waker, record);
	begin(waits, thread, WAIT_READY, record->time);
}

static void apply_system_call(struct waits *waits, struct thread *thread,
			      const struct record *record)
{
	struct thread_wait *wait = &thread->wait;

	if (wait->kind == DB_WAIT_UNKNOWN || wait->kind == DB_WAIT_OTHER)
		wait->kind = record->wait.kind;
	if (!wait->lock && record->wait.stack.data_address)
		wait->lock = store_lock(waits, thread, record->wait.stack.data_address);
	if (*record->wait.file && wait->kind == record->wait.kind)
		wait->file = db_writer_string(waits->store->writer, record->wait.file);
}

static bool lacks_stack(const struct thread_wait *wait)
{
	return !wait->frame || wait->has_short_copy;
}

static void on_peek(struct waits *waits, struct thread *thread, const struct record *record)
{
	struct thread_wait *wait = &thread->wait;
	const struct wait_function *cause = NULL;
	const struct thread_wait before = *wait;

	if ((wait->state != WAIT_BLOCKED && wait->state != WAIT_UNSEEN) ||
	    wait->began > record->wait.since)
		return;
	/* No switch will end its wait. */
	if (record->wait.is_outside) {
		forget(wait);
		return;
	}
	wait->state = WAIT_BLOCKED;
	if (lacks_stack(wait) && record->wait.stack.registers) {
		db_id frame = store_wait_stack(waits, thread, record, &cause);

		/* It has no kernel frames, which only the missing callers make up for. */
		if (!wait->frame || !(outermost_flags(waits) & DB_FRAME_CUT))
			wait->frame = frame;
	}
	if (cause && cause->is_in_program) {
		wait->kind = cause->kind;
		wait->is_settled = true;
	}
	if (!wait->is_settled)
		apply_system_call(waits, thread, record);
	if (wait->kind != before.kind || wait->lock != before.lock || wait->file != before.file ||
	    wait->frame != before.frame)
		wait->is_counted = false;
}

static void set_watching(struct waits *waits, uint64_t time, bool on)
{
	map_for_each(slot, &waits->tasks->threads) {
		struct thread *thread = slot->value;

		if (is_known_to_wait(thread))
			store_until(waits, thread, time);
		forget(&thread->wait);
		if (on)
			begin(waits, thread, WAIT_UNSEEN, time);
	}
	waits->is_blind = !on;
}

void waits_note_pause(struct waits *waits, struct process *process, uint64_t time)
{
	struct thread *thread;

	if (!rest_is_over(&process->splits, time))
		return;
	rest_add(&process->splits, time, SPLIT_REST_NS, MOST_REST_SAVED_NS);
	LIST_FOREACH(thread, &process->threads, siblings)
		if (is_known_to_wait(thread))
			store_until(waits, thread, time);
}

/* The process is read from /proc once it has counters again, and may be waiting by then. */
static void on_name(struct waits *waits, struct thread *thread, const struct record *record)
{
	if (thread->process->is_reattached && thread->wait.state == WAIT_NONE)
		begin(waits, thread, WAIT_UNSEEN, record->time);
}

void waits_feed(struct waits *waits, const struct record *record)
{
	struct thread *thread = map_get(&waits->tasks->threads, record->tid);

	if (record->type == RECORD_WATCHING)
		set_watching(waits, record->time, record->is_on);
	if (waits->is_blind)
		return;
	if (record->type == RECORD_WAKING)
		on_waking(waits, thread, record);
	if (!thread || !record->pid)
		return;
	if (record->type == RECORD_SWITCH)
		on_switch(waits, thread, record);
	else if (record->type == RECORD_BLOCKING)
		on_blocking(waits, thread, record);
	else if (record->type == RECORD_QUEUEING)
		thread->wait.device = record->wait.device;
	else if (record->type == RECORD_PEEK)
		on_peek(waits, thread, record);
	else if (record->type == RECORD_NAME)
		on_name(waits, thread, record);
	else if (record->type == RECORD_FORK && !waits->store->config->in_cgroup)
		begin(waits, thread, WAIT_READY, record->time);
}

static bool deserves_peek(const struct waits *waits, const struct thread *thread, uint64_t now)
{
	const struct thread_wait *wait = &thread->wait;
	bool lacks = lacks_stack(wait) || (wait->kind != DB_WAIT_SLEEP && !wait->lock);
	bool may_be_outside = waits->store->config->in_cgroup;

	return (lacks || may_be_outside) && !wait->was_peeked && !thread->expires &&
	       now > wait->began + PEEK_AFTER_NS && is_watched(waits, thread);
}

/* Past a round's share of peeks, a glance keeps the time of threads that never switch. */
static void request_peek(struct waits *waits, struct thread *thread)
{
	struct thread_wait *wait = &thread->wait;
	const struct peek_request request = {
		.pid = thread->process->pid,
		.tid = thread->tid,
		.wants_stack = lacks_stack(wait),
		.was_seen = wait->state != WAIT_UNSEEN,
		.is_followed = thread->process->known,
		.is_glance = waits->requests.count >= PEEKS_A_ROUND,
	};

	if (!request.is_glance)
		wait->was_peeked = vec_push(&waits->requests, request) == 0;
	else if (!request.was_seen && !wait->had_glance)
		wait->had_glance = vec_push(&waits->requests, request) == 0;
}

void waits_end_round(struct waits *waits, uint64_t now, bool all)
{
	uint64_t piece = db_writer_is_watched(waits->store->writer) ? WATCHED_PIECE_NS : PIECE_NS;

	map_for_each(slot, &waits->tasks->threads) {
		struct thread *thread = slot->value;
		struct thread_wait *wait = &thread->wait;
		bool awaits_class = wait->had_glance && !wait->was_peeked;

		if ((wait->state == WAIT_BLOCKED || wait->state == WAIT_UNSEEN) &&
		    deserves_peek(waits, thread, now))
			request_peek(waits, thread);
		if (is_known_to_wait(thread) &&
		    (all || (!awaits_class && now > wait->stored_until + piece)))
			store_until(waits, thread, now);
	}
}

void waits_carry_over(struct waits *waits, const struct db_writer *from, bool are_counted)
{
	struct db_carrier carrier = { .from = from, .to = waits->store->writer };

	map_for_each(slot, &waits->tasks->threads) {
		struct thread_wait *wait = &((struct thread *)slot->value)->wait;

		wait->frame = db_carry(&carrier, wait->frame);
		wait->lock = db_carry(&carrier, wait->lock);
		wait->file = db_carry(&carrier, wait->file);
		if (!are_counted)
			wait->is_counted = false;
		wait->is_carried_over = true;
	}
	db_carrier_finish(&carrier);
}

void waits_free(struct waits *waits)
{
	map_for_each(slot, &waits->devices)
		free(slot->value);
	map_free(&waits->devices);
	map_free(&waits->functions);
	vec_free(&waits->requests);
}
