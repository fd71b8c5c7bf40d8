/* Tells the waits that hold work up from those of threads that have nothing to do.
 *
 * A wait for a mutex or for the disk is a delay. A condition or poll() is one only within a
 * piece of work: a thread's main loop calls it beside its work, and a row lock is taken beneath some
 * of that work. Any other wait is one unless its whole thread is idle.
 */
#include "libpp/advice/rules.h"
#include "libpp/profile/openmp.h"
#include "libutil/text.h"

/* A caller that has between these shares of a thread's work is a piece of that work. */
#define LEAST_PIECE 0.1
#define MOST_PIECE 0.9
#define LEAST_PIECE_SAMPLES 2
/* A thread is idle if it works for less than this share of the time that it waits... */
#define IDLE_SHARE 0.01
/* ...unless it is answered more often than this, as a client that waits for replies is. */
#define IDLE_WAIT_NS (100 * NS_PER_MS)
#define LEAST_ANSWERS 10

struct thread {
	const struct pp_sample *const *samples;
	size_t count;
	struct pp_count work; /* in its own code, and not the kernel's or the C library's */
	uint64_t uncut_work; /* the weight of that which has whole stacks */
	double waited_ns;
	uint64_t answers; /* waits for a peer, which are neither sleeps nor for work */
	double answers_ns;
	bool is_first_of_command; /* in any of its samples, as it may have run a wrapper before */
};

struct judge {
	struct pp_adviser *adviser;
	const struct pp_event *clock; /* even if the filter leaves none of its samples */
	struct map delays; /* by key_of() */
	struct pp_count *beneath; /* by frame: the work of the thread at hand */
	bool has_busy_thread;
	/* The functions, by their index, in which idle threads await work. */
	struct map work_waiters;
};

static int compare_threads(const void *a, const void *b)
{
	const struct pp_context *x = (*(const struct pp_sample *const *)a)->context;
	const struct pp_context *y = (*(const struct pp_sample *const *)b)->context;

	if (x->host != y->host)
		return strcmp(x->host, y->host);
	if (x->pid != y->pid)
		return COMPARE(x->pid, y->pid);
	return COMPARE(x->tid, y->tid);
}

static bool is_work(const struct judge *judge, const struct pp_sample *sample)
{
	return sample->context->event == judge->clock && !sample->frame->location->image->is_system;
}

/* Python's locks are semaphores, and its library builds conditions and joins on them. So only one
 * that the program's own function takes is surely a mutex.
 */
static bool is_python_mutex(const struct pp_frame *frame)
{
	const char *const *takers = TEXT_GLOBS("lock_PyThread_acquire_lock*", "rlock_acquire*");
	bool takes_lock = false;

	for (; frame && frame->location->image->record.kind != DB_IMAGE_SOURCE;
	     frame = frame->caller)
		if (text_matches(takers, frame->location->symbol->mangled))
			takes_lock = true;
	return takes_lock && frame && frame->location->symbol->owner == PP_OWNER_PROGRAM;
}

/* One such routine may be built on another, as Java's locks are on conditions. The outermost says
 * what the program asked for.
 */
static enum pp_routine waiting_routine(struct judge *judge, const struct pp_sample *sample)
{
	const unsigned int wanted =
		PP_ROUTINES(LOCK) | PP_ROUTINES(EVENT) | PP_ROUTINES(JOIN) | PP_ROUTINES(SYNC);
	struct pp_routines *routines = &judge->adviser->routines;
	const struct pp_frame *frame = pp_routine_find(routines, sample->frame, wanted);
	enum pp_routine routine = PP_ROUTINE_NONE;

	for (; frame; frame = pp_routine_find(routines, frame->caller, wanted))
		routine = pp_routine_of(routines, frame->location->symbol);
	if (!routine && pp_openmp_is_in_lock(sample->frame))
		return PP_ROUTINE_LOCK;
	return is_python_mutex(sample->frame) ? PP_ROUTINE_LOCK : routine;
}

/* A runtime's own threads have no frame of the program. */
static bool is_of_program(const struct pp_sample *sample)
{
	return pp_finding_at(sample).symbol;
}

static bool is_within_work(const struct judge *judge, const struct thread *thread,
			   const struct pp_frame *frame)
{
	/* Work whose stacks were cut is beneath no frame of a whole stack, not even the first. */
	double whole = frame->cut ? thread->work.weight : thread->uncut_work;

	for (; frame; frame = frame->caller) {
		struct pp_count work = judge->beneath[frame->index];

		if (work.samples >= LEAST_PIECE_SAMPLES &&
		    work.weight >= LEAST_PIECE * thread->work.weight &&
		    work.weight <= MOST_PIECE * whole)
			return true;
	}
	return false;
}

static bool is_busy(const struct judge *judge, const struct thread *thread)
{
	if (thread->answers >= LEAST_ANSWERS && thread->answers_ns < thread->answers * IDLE_WAIT_NS)
		return true;
	return thread->work.samples >= LEAST_PIECE_SAMPLES &&
	       thread->work.weight * judge->adviser->ns_per_weight >=
		       IDLE_SHARE * thread->waited_ns;
}

/* If every thread only waits, that is the program's whole story, and its first thread tells it. */
static bool matters(const struct judge *judge, const struct thread *thread)
{
	return is_busy(judge, thread) || (!judge->has_busy_thread && thread->is_first_of_command);
}

static void note_work_waiters(struct judge *judge, const struct thread *thread)
{
	for (size_t i = 0; i < thread->count; i++) {
		const struct pp_sample *sample = thread->samples[i];
		const struct pp_symbol *waiter;
		enum pp_routine routine;

		if (!pp_event_is_waits(sample->context->event))
			continue;
		routine = waiting_routine(judge, sample);
		waiter = pp_finding_at(sample).symbol;
		if (waiter && (routine == PP_ROUTINE_EVENT || routine == PP_ROUTINE_JOIN))
			must(map_put(&judge->work_waiters, waiter->index, (void *)waiter));
	}
}

/* In some pools, one idle thread waits for work with a lock held, and the rest for that lock. */
static bool is_turn_to_wait(const struct judge *judge, const struct thread *thread,
			    const struct pp_sample *sample)
{
	return !is_busy(judge, thread) &&
	       map_get(&judge->work_waiters, pp_finding_at(sample).symbol->index);
}

static enum pp_delay delay_of_lock(const struct pp_sample *sample)
{
	const struct pp_frame *frame = sample->frame;

	while (frame && frame->location->image->is_system)
		frame = frame->caller;
	return pp_frame_is_in_jvm(frame) ? PP_DELAY_JAVA_LOCK : PP_DELAY_LOCK;
}

static enum pp_delay judge_wait(struct judge *judge, const struct thread *thread,
				const struct pp_sample *sample)
{
	bool is_in_team = sample->frame->activity != PP_COMPUTATION;
	enum db_wait_kind kind = sample->context->wait;
	enum pp_routine routine;

	if (kind == DB_WAIT_UNKNOWN)
		return matters(judge, thread) ? PP_DELAY_UNKNOWN : PP_DELAY_NONE;
	if (kind == DB_WAIT_CPU)
		return PP_DELAY_NONE;
	routine = waiting_routine(judge, sample);
	if (routine == PP_ROUTINE_SYNC)
		return PP_DELAY_SYNC;
	if (kind == DB_WAIT_DISK)
		return PP_DELAY_DISK;
	if (kind == DB_WAIT_OTHER || routine == PP_ROUTINE_JOIN || !is_of_program(sample))
		return PP_DELAY_NONE;
	if (routine == PP_ROUTINE_LOCK && kind == DB_WAIT_LOCK)
		return is_turn_to_wait(judge, thread, sample) ? PP_DELAY_NONE :
								delay_of_lock(sample);
	if (is_in_team || !matters(judge, thread))
		return PP_DELAY_NONE;
	/* Even if select() or a condition is the means. */
	if (kind == DB_WAIT_SLEEP)
		return PP_DELAY_OTHER;
	/* A bare futex is as likely a queue's as a lock's. */
	if (routine == PP_ROUTINE_EVENT || (kind == DB_WAIT_LOCK && !sample->context->file))
		return is_within_work(judge, thread, sample->frame) ? PP_DELAY_OTHER :
								      PP_DELAY_NONE;
	return PP_DELAY_OTHER;
}

/* Takes the thread that *@next begins. */
static struct thread take_thread(struct judge *judge, const struct pp_sample *const **next,
				 const struct pp_sample *const *end)
{
	struct thread thread = { .samples = *next };

	for (; *next < end && !compare_threads(thread.samples, *next); (*next)++) {
		const struct pp_sample *sample = **next;

		thread.count++;
		if (sample->context->pid == sample->context->tid &&
		    sample->context->executable == judge->adviser->profile->launched)
			thread.is_first_of_command = true;
		if (is_work(judge, sample))
			pp_count_add(&thread.work, sample->count);
		if (is_work(judge, sample) && !sample->frame->cut)
			thread.uncut_work += sample->count.weight;
		if (!pp_event_is_waits(sample->context->event) ||
		    sample->context->wait == DB_WAIT_CPU)
			continue;
		thread.waited_ns += sample->count.weight;
		if (sample->context->wait == DB_WAIT_PIPE && !waiting_routine(judge, sample)) {
			thread.answers += sample->waits.count;
			thread.answers_ns += sample->count.weight;
		}
	}
	return thread;
}

static void add_beneath(struct judge *judge, const struct pp_frame *frame, struct pp_count count)
{
	for (; frame; frame = frame->caller)
		pp_count_add(&judge->beneath[frame->index], count);
}

static void clear_beneath(struct judge *judge, const struct pp_frame *frame)
{
	for (; frame && judge->beneath[frame->index].samples; frame = frame->caller)
		judge->beneath[frame->index] = (struct pp_count){ 0 };
}

static uint64_t key_of(const struct pp_sample *sample)
{
	return (uint64_t)sample->context->index << 32 | sample->frame->index;
}

static void add_delay(struct judge *judge, const struct pp_sample *sample, enum pp_delay delay)
{
	if (delay != PP_DELAY_NONE)
		must(map_put(&judge->delays, key_of(sample), (void *)(uintptr_t)delay));
}

static void judge_thread(struct judge *judge, const struct thread *thread)
{
	const struct pp_sample *const *end = thread->samples + thread->count;
	const struct pp_sample *const *at;

	for (at = thread->samples; at < end; at++)
		if (is_work(judge, *at))
			add_beneath(judge, (*at)->frame, (*at)->count);
	for (at = thread->samples; at < end; at++)
		if (pp_event_is_waits((*at)->context->event))
			add_delay(judge, *at, judge_wait(judge, thread, *at));
	for (at = thread->samples; at < end; at++)
		if (is_work(judge, *at))
			clear_beneath(judge, (*at)->frame);
}

/* A thread is judged by all that was loaded of it, whatever --where and --focus choose. */
static void judge_threads(struct judge *judge)
{
	const struct pp_profile *profile = judge->adviser->profile;
	const struct pp_samples *samples = &profile->samples;
	AUTO_FREE const struct pp_sample **sorted =
		must_allocate(const struct pp_sample *, samples->count);
	const struct pp_sample *const *next, *const *end = sorted + samples->count;

	for (size_t i = 0; i < samples->count; i++)
		sorted[i] = &samples->items[i];
	qsort(sorted, samples->count, sizeof(const struct pp_sample *), compare_threads);

	for (next = sorted; next < end;) {
		struct thread thread = take_thread(judge, &next, end);

		if (is_busy(judge, &thread))
			judge->has_busy_thread = true;
		else
			note_work_waiters(judge, &thread);
	}
	judge->beneath = must_allocate(struct pp_count, profile->frames.count);
	for (next = sorted; next < end;) {
		struct thread thread = take_thread(judge, &next, end);

		judge_thread(judge, &thread);
	}
	free(judge->beneath);
	map_free(&judge->work_waiters);
}

static bool may_lack_work(const struct pp_profile *profile)
{
	uint64_t loaded = 0;

	if (!pp_input_has_time_range(profile->input) && !pp_input_splits_threads(profile->input))
		return false;
	vec_for_each(sample, &profile->samples)
		if (!pp_event_is_waits(sample->context->event))
			loaded += sample->count.samples;
	return loaded < pp_profile_kept_samples(profile);
}

uint8_t *pp_judge_waits(struct pp_adviser *adviser)
{
	const struct pp_selection *selection = adviser->selection;
	uint8_t *delays = must_allocate(uint8_t, selection->samples.count);
	struct judge judge = { .adviser = adviser,
			       .clock = adviser->clock ?: pp_profile_clock(adviser->profile) };

	if (!pp_selection_waits(selection))
		return delays;
	if (may_lack_work(adviser->profile))
		pp_note(selection->notes,
			"idle waits are told from delays by their thread's work, of which this choice "
			"shows only a part; `opreport --waits` lists every wait");
	judge_threads(&judge);
	for (size_t i = 0; i < selection->samples.count; i++)
		delays[i] = (uintptr_t)map_get(&judge.delays, key_of(&selection->samples.items[i]));
	map_free(&judge.delays);
	return delays;
}
