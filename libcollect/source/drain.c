/* One pass over all the rings is a round. Whatever a sample depends on, such as the mapping of its
 * code, was in a ring before the sample was taken. So the records up to the moment at which a round
 * began are complete, and can be put in order.
 */
#include "libcollect/source/drain.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "libcollect/log.h"
#include "libcollect/machine.h"
#include "libcollect/source/bell.h"
#include "libcollect/source/sources.h"
#include "libcollect/thread.h"

/* A new mapping's file must be opened soon, before it is deleted or its namespace is gone. Looking
 * this often costs a busy program less than an interrupt for each such record would. Once no task
 * has changed for a while, the thread leaves that to the bell.
 */
#define ROUND_MS 20
#define QUIET_NS (200 * NS_PER_MS)
#define NO_TIMEOUT (-1)
#define PAUSED_ROUND_MS 250
/* The module's watermark holds many stacks, which may refer to a process's memory. */
#define MODULE_STACKS_SLEEP_MS 100
/* A command line must be read while its process lives. One new process is often the first of many,
 * so for a while after each the rounds come faster.
 */
#define EAGER_ROUND_MS 2
#define EAGER_NS (100 * NS_PER_MS)
/* A runtime that must read a process soon after each sample asks for haste, which lasts a while.
 * The taker then makes the rounds itself, so that one thread wakes for each and not two.
 */
#define FULL_HASTE_REST_NS NS_PER_MS
#define MILD_HASTE_REST_NS (5 * NS_PER_MS)
#define HASTE_NS (50 * NS_PER_MS)
/* Samples alone are handed on this seldom, or by this much. */
#define HAND_OVER_NS (200 * NS_PER_MS)
#define HAND_OVER_BYTES (256 << 10)
/* The longer there has been no record at all, the longer the taker waits, up to this. */
#define LONGEST_REST_NS (600 * NS_PER_MS)
/* Each taking begins with cold caches. So once samples have come alone for a while, and the taker is
 * patient, they wait nearly the second that a crash may lose.
 */
#define STEADY_AFTER_NS NS_PER_SEC
#define STEADY_REST_NS (800 * NS_PER_MS)
#define STEADY_STACKS_BYTES (4 << 20)
#define DROP_STACKS_AT (64 << 20)
#define DROP_SAMPLES_AT (128 << 20)
#define DROP_TASKS_AT (192 << 20)
#define DRAIN_NICENESS (-10)
#define WAKE_UPS_AT_ONCE 64

struct drain {
	struct log log;
	int epoll;
	int nudge; /* an eventfd that wakes the thread */
	int cpu_watch;
	pthread_t thread;
	bool has_thread;
	bool copies_stacks;
	int sleep_ms; /* or NO_TIMEOUT */

	pthread_mutex_t lock; /* for all that follows */
	pthread_cond_t ready;
	struct sources sources;
	struct bell *bell; /* or NULL */
	struct batch batch;
	uint64_t horizon;
	uint64_t sampled_at; /* the horizon of the last round that brought a sample */
	uint64_t stirred_at; /* and that brought a record of a task or a wait */
	uint64_t taken_at;
	uint64_t eager_until;
	uint64_t hasty_until;
	uint64_t fully_hasty_until;
	enum drain_patience patience; /* the taker's, when it last began to wait */
	bool reads_commands;
	bool has_urgent;
	bool is_ready;
	bool sampling;
	bool is_asleep; /* the thread, while the bell listens for it */
	bool stopping;
	uint64_t samples_dropped[EVENT_MAX_SAMPLED];
	uint64_t tasks_dropped;
	uint64_t first_task_dropped_at;
};

static void queue_sample(struct drain *drain, const struct record *record)
{
	struct record shorter;

	drain->sampled_at = drain->horizon;
	if (drain->batch.bytes > DROP_STACKS_AT) {
		shorter = *record;
		shorter.sample.stack_size = 0;
		shorter.sample.link_count = 0;
		shorter.sample.flags &= ~(RECORD_HAS_LINKS | RECORD_LINKS_CUT);
		record = &shorter;
	}
	if (drain->batch.bytes > DROP_SAMPLES_AT || batch_add(&drain->batch, record))
		drain->samples_dropped[record->sample.event]++;
}

/* Each calls for a look at its process. An exit may be the detaching of one that runs on. */
static bool is_urgent(const struct record *record)
{
	return record->type == RECORD_MAP || record->type == RECORD_GAP ||
	       (record->type == RECORD_EXIT && record->pid == record->tid);
}

static bool is_new_program(const struct record *record)
{
	return record->type == RECORD_EXEC ||
	       (record->type == RECORD_FORK && record->pid == record->tid);
}

static void queue(void *ctx, const struct record *record)
{
	bool is_count = record->type == RECORD_LOSS || record->type == RECORD_TOTAL;
	/* The heap's source holds its writers back, and a dropped free would be a false leak. */
	bool is_bounded = is_count || record->type == RECORD_HEAP;
	struct drain *drain = ctx;

	if (record->type == RECORD_SAMPLE) {
		queue_sample(drain, record);
		return;
	}
	if (!is_count)
		drain->stirred_at = drain->horizon;
	/* The wait keeps its time, from the switches. */
	if (record_has_stack(record) && !is_bounded && drain->batch.bytes > DROP_STACKS_AT)
		return;
	if (is_urgent(record) || is_new_program(record))
		drain->has_urgent = true;
	if (is_new_program(record) && drain->reads_commands)
		drain->eager_until = record->time + EAGER_NS;
	if ((drain->batch.bytes <= DROP_TASKS_AT || is_bounded) &&
	    !batch_add(&drain->batch, record))
		return;
	if (!drain->tasks_dropped || record->time < drain->first_task_dropped_at)
		drain->first_task_dropped_at = record->time;
	drain->tasks_dropped++;
}

static void queue_loss(struct drain *drain, uint32_t event, enum db_loss cause, uint64_t *count)
{
	struct record record = { .type = RECORD_LOSS,
				 .count = { .event = event, .what = cause, .count = *count } };

	if (*count && !batch_add(&drain->batch, &record))
		*count = 0;
}

static void queue_own_losses(struct drain *drain)
{
	struct record gap = { .type = RECORD_GAP, .time = drain->first_task_dropped_at };

	for (uint32_t event = 0; event < EVENT_MAX_SAMPLED; event++)
		queue_loss(drain, event, DB_LOSS_BACKLOG, &drain->samples_dropped[event]);
	if (drain->tasks_dropped && !batch_add(&drain->batch, &gap))
		queue_loss(drain, RECORD_ANY_EVENT, DB_LOSS_MAPPINGS, &drain->tasks_dropped);
}

static void run_round(struct drain *drain, bool with_counts)
{
	drain->horizon = machine_clock();
	sources_for_each(each, &drain->sources) {
		struct source *source = *each;

		source->ops->drain(source, queue, drain);
		if (with_counts && source->ops->report_counts)
			source->ops->report_counts(source, queue, drain);
	}
}

static void give_up_bell(struct drain *drain)
{
	bell_close(drain->bell);
	drain->bell = NULL;
	eventfd_write(drain->nudge, 1);
}

static void follow_hotplug(struct drain *drain)
{
	struct id_list cpus = { 0 };
	struct error err;

	machine_new_cpus(drain->cpu_watch, &cpus);
	if (!cpus.count)
		return;
	run_round(drain, true);
	vec_for_each(cpu, &cpus) {
		log_say(&drain->log, COLLECT_DEBUG, "CPU %u has come online", *cpu);
		sources_for_each(each, &drain->sources) {
			struct source *source = *each;

			if (source->ops->cpu_online && source->ops->cpu_online(source, *cpu, &err))
				log_error(&drain->log, &err);
		}
		if (drain->bell && !bell_cover_cpu(drain->bell, *cpu))
			give_up_bell(drain);
	}
	vec_free(&cpus);
	/* Until now nothing recorded what tasks did there. */
	queue(drain, &(struct record){ .type = RECORD_GAP, .time = machine_clock() });
}

static bool is_quiet(const struct drain *drain)
{
	return drain->sampling && drain->horizon >= drain->stirred_at + QUIET_NS &&
	       drain->horizon >= drain->eager_until;
}

/* The bell may ring just before the record itself is written, so one more round follows any ring. */
static bool may_sleep(struct drain *drain)
{
	if (!drain->bell)
		return false;
	if (is_quiet(drain))
		return bell_listen(drain->bell);
	bell_muffle(drain->bell);
	return false;
}

static int round_ms(const struct drain *drain)
{
	if (drain->is_asleep)
		return drain->sleep_ms;
	if (!drain->sampling)
		return PAUSED_ROUND_MS;
	return drain->horizon < drain->eager_until ? EAGER_ROUND_MS : ROUND_MS;
}

static bool is_steady(const struct drain *drain)
{
	return drain->patience == DRAIN_PATIENT &&
	       drain->horizon >= drain->stirred_at + STEADY_AFTER_NS;
}

static bool is_worth_taking(const struct drain *drain)
{
	size_t enough =
		drain->copies_stacks && is_steady(drain) ? STEADY_STACKS_BYTES : HAND_OVER_BYTES;

	/* A waiting thread must be looked at while it waits. */
	if (drain->has_urgent || drain->sources.waits || drain->sources.heap ||
	    drain->batch.bytes >= enough)
		return true;
	return drain->batch.entries.count && drain->horizon < drain->eager_until;
}

/* Only root may. It keeps a busy machine from starving the rings' reader. A ring of stacks fills in
 * a fraction of a second, and among thousands of runnable threads no niceness is enough for that.
 */
static void raise_priority(const struct drain *drain)
{
	const struct sched_param lowest = { .sched_priority = sched_get_priority_min(SCHED_FIFO) };

	setpriority(PRIO_PROCESS, gettid(), DRAIN_NICENESS);
	if (drain->copies_stacks)
		pthread_setschedparam(pthread_self(), SCHED_FIFO, &lowest);
}

static void *run(void *arg)
{
	struct epoll_event events[WAKE_UPS_AT_ONCE];
	struct drain *drain = arg;

	raise_priority(drain);
	pthread_mutex_lock(&drain->lock);
	while (!drain->stopping) {
		bool has_news = drain->is_ready;
		int timeout, count;

		drain->is_asleep = may_sleep(drain);
		timeout = round_ms(drain);
		pthread_mutex_unlock(&drain->lock);
		/* Only now, or the taker would wake just to wait for the lock. */
		if (has_news)
			pthread_cond_signal(&drain->ready);
		count = epoll_wait(drain->epoll, events, WAKE_UPS_AT_ONCE, timeout);
		pthread_mutex_lock(&drain->lock);
		for (int i = 0; i < count; i++)
			if (events[i].data.ptr == &drain->cpu_watch)
				follow_hotplug(drain);
		run_round(drain, false);
		if (is_worth_taking(drain))
			drain->is_ready = true;
	}
	pthread_mutex_unlock(&drain->lock);
	return NULL;
}

static uint64_t rest_ns(const struct drain *drain)
{
	uint64_t latest = MAX(drain->sampled_at, drain->stirred_at);
	uint64_t idle = drain->patience == DRAIN_PROMPT ? 0 : drain->horizon - latest;

	if (drain->horizon < drain->fully_hasty_until)
		return FULL_HASTE_REST_NS;
	if (drain->horizon < drain->hasty_until)
		return MILD_HASTE_REST_NS;
	if (is_steady(drain))
		return STEADY_REST_NS;
	return MAX(HAND_OVER_NS, MIN(idle / 2, LONGEST_REST_NS));
}

static struct timespec next_taking(const struct drain *drain)
{
	uint64_t waited = machine_clock() - drain->taken_at;
	uint64_t rest = rest_ns(drain);
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + rest - MIN(waited, rest);

	return (struct timespec){ .tv_sec = deadline / NS_PER_SEC,
				  .tv_nsec = deadline % NS_PER_SEC };
}

bool drain_wait(struct drain *drain, enum drain_patience patience)
{
	struct timespec deadline;
	bool stopping;

	pthread_mutex_lock(&drain->lock);
	drain->patience = patience;
	deadline = next_taking(drain);
	while (!drain->is_ready && !drain->stopping) {
		if (pthread_cond_timedwait(&drain->ready, &drain->lock, &deadline) == ETIMEDOUT) {
			run_round(drain, false);
			break;
		}
	}
	stopping = drain->stopping;
	pthread_mutex_unlock(&drain->lock);
	return !stopping;
}

uint64_t drain_take(struct drain *drain, struct batch *batch, bool now)
{
	struct batch empty = *batch;
	uint64_t horizon;

	pthread_mutex_lock(&drain->lock);
	if (now)
		run_round(drain, true);
	if (drain->is_asleep && !is_quiet(drain))
		eventfd_write(drain->nudge, 1);
	queue_own_losses(drain);
	*batch = drain->batch;
	drain->batch = empty;
	drain->is_ready = drain->has_urgent = false;
	horizon = drain->taken_at = drain->horizon;
	pthread_mutex_unlock(&drain->lock);
	return horizon;
}

void drain_note_stored(struct drain *drain, uint64_t horizon)
{
	if (!drain->sources.heap)
		return;
	pthread_mutex_lock(&drain->lock);
	drain->sources.heap->ops->note_stored(drain->sources.heap, horizon);
	pthread_mutex_unlock(&drain->lock);
}

void drain_look_ahead(struct drain *drain, record_fn visit, void *ctx)
{
	struct source *tasks = drain->sources.tasks;

	pthread_mutex_lock(&drain->lock);
	tasks->ops->drain(tasks, queue, drain);
	batch_for_each(&drain->batch, visit, ctx);
	if (drain->tasks_dropped)
		visit(ctx, &(struct record){ .type = RECORD_GAP });
	pthread_mutex_unlock(&drain->lock);
}

int drain_enable(struct drain *drain, bool on, struct error *err)
{
	int ret = 0;

	pthread_mutex_lock(&drain->lock);
	sources_for_each(source, &drain->sources)
		if (!ret && *source != drain->sources.tasks)
			ret = (*source)->ops->enable(*source, on, err);
	drain->sampling = on;
	pthread_mutex_unlock(&drain->lock);
	/* The thread may be in the long sleep of a pause. */
	eventfd_write(drain->nudge, 1);
	return ret;
}

void drain_count(struct drain *drain, uint32_t event, struct cpu_time *time)
{
	pthread_mutex_lock(&drain->lock);
	sources_for_each(source, &drain->sources)
		if ((*source)->ops->count)
			(*source)->ops->count(*source, event, time);
	pthread_mutex_unlock(&drain->lock);
}

bool drain_is_enclosed(struct drain *drain)
{
	bool is_enclosed;

	pthread_mutex_lock(&drain->lock);
	is_enclosed = drain->sources.samples->is_enclosed;
	pthread_mutex_unlock(&drain->lock);
	return is_enclosed;
}

void drain_leave_enclosure(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	drain->sources.samples->ops->leave_enclosure(drain->sources.samples);
	pthread_mutex_unlock(&drain->lock);
}

bool drain_renew_cgroup(struct drain *drain)
{
	struct error err;
	int ret = 0;

	if (!drain->sources.samples->ops->renew_cgroup)
		return false;
	pthread_mutex_lock(&drain->lock);
	run_round(drain, true);
	sources_for_each(source, &drain->sources)
		if (!ret && (*source)->ops->renew_cgroup)
			ret = (*source)->ops->renew_cgroup(*source, &err);
	pthread_mutex_unlock(&drain->lock);
	if (ret)
		log_error(&drain->log, &err);
	return !ret;
}

bool drain_reattach(struct drain *drain, uint32_t pid)
{
	bool is_allowed = true;

	pthread_mutex_lock(&drain->lock);
	sources_for_each(source, &drain->sources)
		if (is_allowed && (*source)->ops->reattach)
			is_allowed = (*source)->ops->reattach(*source, pid);
	if (drain->bell)
		give_up_bell(drain);
	pthread_mutex_unlock(&drain->lock);
	return is_allowed;
}

static void hasten(struct drain *drain, enum runtime_haste haste)
{
	pthread_mutex_lock(&drain->lock);
	drain->hasty_until = drain->horizon + HASTE_NS;
	if (haste == HASTE_FULL)
		drain->fully_hasty_until = drain->hasty_until;
	pthread_mutex_unlock(&drain->lock);
}

void drain_grant(struct drain *drain, const struct runtime_wishes *wishes)
{
	struct source *source = drain->sources.samples;

	if (wishes->haste != HASTE_NONE)
		hasten(drain, wishes->haste);
	if (!wishes->chains.count || !source->ops->follow)
		return;
	pthread_mutex_lock(&drain->lock);
	vec_for_each(plan, &wishes->chains)
		source->ops->follow(source, plan);
	pthread_mutex_unlock(&drain->lock);
}

const struct source *drain_sample_source(const struct drain *drain)
{
	return drain->sources.samples;
}

const char *drain_lacks(const struct drain *drain)
{
	return drain->sources.waits ? drain->sources.waits->lacks : NULL;
}

static int watch(const struct drain *drain, int *fd)
{
	struct epoll_event wake = { .events = EPOLLIN | EPOLLET, .data.ptr = fd };

	return epoll_ctl(drain->epoll, EPOLL_CTL_ADD, *fd, &wake);
}

/* Waits and blocks are read as they come. */
static bool may_leave_rings_alone(const struct collect_config *config)
{
	return !config->off_cpu && !config->heap;
}

static int sleep_ms(const struct collect_config *config)
{
	if (config->source == COLLECT_MODULE && config->stack_depth)
		return MODULE_STACKS_SLEEP_MS;
	return NO_TIMEOUT;
}

static int start(struct drain *drain, const struct collect_config *config, struct error *err)
{
	struct source *tasks;
	int ret;

	if (drain->epoll < 0 || watch(drain, &drain->nudge))
		return error_sys(err, "cannot wait for samples");
	if (config->source == COLLECT_MODULE || !config->pids.count || config->enclosure) {
		drain->cpu_watch = machine_watch_cpus();
		if (watch(drain, &drain->cpu_watch) && !config->enclosure)
			log_say(&drain->log, COLLECT_NOTE,
				"CPUs that come online later will be missed: the kernel's messages about devices cannot be read");
	}
	ret = sources_open(&drain->sources, config, drain->epoll, err);
	tasks = drain->sources.tasks;
	/* Even before a command's exec(), so as to hear if the kernel detaches it there. */
	if (!ret)
		ret = tasks->ops->enable(tasks, true, err);
	if (!ret && may_leave_rings_alone(config))
		drain->bell = bell_open(tasks);
	drain->horizon = drain->taken_at = drain->stirred_at = machine_clock();
	drain->sampling = config->start_on_exec;
	drain->reads_commands = collect_records_arguments(config);
	if (config->start_on_exec && drain->reads_commands)
		drain->eager_until = machine_clock() + EAGER_NS;
	if (!ret)
		ret = thread_start(&drain->thread, "drain", run, drain, err);
	drain->has_thread = !ret;
	return ret;
}

static void init_monotonic(pthread_cond_t *condition)
{
	pthread_condattr_t attributes;

	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(condition, &attributes);
	pthread_condattr_destroy(&attributes);
}

/* Whoever holds the lock while the thread waits for it gets the thread's priority. */
static void init_inheriting(pthread_mutex_t *lock)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
}

int drain_open(struct drain **out, const struct collect_config *config, struct error *err)
{
	struct drain *drain = malloc(sizeof(*drain));
	int ret;

	if (!drain)
		return error_nomem(err);
	*drain = (struct drain){ .log = log_of(config),
				 .epoll = epoll_create1(EPOLL_CLOEXEC),
				 .nudge = eventfd(0, EFD_CLOEXEC),
				 .cpu_watch = -1,
				 .copies_stacks = config->stack_depth,
				 .sleep_ms = sleep_ms(config) };
	init_inheriting(&drain->lock);
	init_monotonic(&drain->ready);
	ret = start(drain, config, err);
	if (ret)
		drain_close(drain);
	else
		*out = drain;
	return ret;
}

void drain_stop(struct drain *drain)
{
	if (!drain->has_thread)
		return;
	pthread_mutex_lock(&drain->lock);
	drain->stopping = true;
	pthread_cond_broadcast(&drain->ready);
	pthread_mutex_unlock(&drain->lock);
	eventfd_write(drain->nudge, 1);
	pthread_join(drain->thread, NULL);
	drain->has_thread = false;
}

void drain_close(struct drain *drain)
{
	if (!drain)
		return;
	drain_stop(drain);
	bell_close(drain->bell);
	sources_close(&drain->sources);
	cleanup_close(&drain->cpu_watch);
	cleanup_close(&drain->nudge);
	cleanup_close(&drain->epoll);
	batch_free(&drain->batch);
	free(drain);
}
