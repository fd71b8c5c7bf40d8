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
#include "libcollect/source/backlog.h"
#include "libcollect/source/bell.h"
#include "libcollect/source/sources.h"
#include "libcollect/thread.h"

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

	pthread_mutex_t lock; /* for all that follows */
	pthread_cond_t ready;
	struct sources sources;
	struct bell *bell; /* or NULL */
	struct backlog backlog;
	struct pace pace;
	bool is_ready;
	bool is_asleep; /* the thread, while the bell listens for it */
	bool stopping;
};

static void queue(void *ctx, const struct record *record)
{
	struct drain *drain = ctx;

	pace_note_record(&drain->pace, record);
	backlog_add(&drain->backlog, record);
}

static void run_round(struct drain *drain, bool with_counts)
{
	drain->pace.horizon = machine_clock();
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

/* The bell may ring just before the record itself is written, so one more round follows any ring. */
static bool may_sleep(struct drain *drain)
{
	if (!drain->bell)
		return false;
	if (pace_is_quiet(&drain->pace))
		return bell_listen(drain->bell);
	bell_muffle(drain->bell);
	return false;
}

static bool is_worth_taking(const struct drain *drain)
{
	/* A waiting thread must be looked at while it waits. */
	if (drain->sources.waits || drain->sources.heap)
		return true;
	return pace_is_worth_taking(&drain->pace, drain->backlog.batch.bytes);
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
		timeout = pace_round_ms(&drain->pace, drain->is_asleep);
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

static struct timespec next_taking(const struct drain *drain)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + pace_rest_ns(&drain->pace, machine_clock());

	return (struct timespec){ .tv_sec = deadline / NS_PER_SEC,
				  .tv_nsec = deadline % NS_PER_SEC };
}

bool drain_wait(struct drain *drain, enum pace_patience patience)
{
	struct timespec deadline;
	bool stopping;

	pthread_mutex_lock(&drain->lock);
	drain->pace.patience = patience;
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
	uint64_t horizon;

	pthread_mutex_lock(&drain->lock);
	if (now)
		run_round(drain, true);
	if (drain->is_asleep && !pace_is_quiet(&drain->pace))
		eventfd_write(drain->nudge, 1);
	backlog_take(&drain->backlog, batch);
	pace_note_taking(&drain->pace);
	drain->is_ready = false;
	horizon = drain->pace.horizon;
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
	backlog_for_each(&drain->backlog, visit, ctx);
	pthread_mutex_unlock(&drain->lock);
}

int drain_enable(struct drain *drain, bool on, struct error *err)
{
	int ret = 0;

	pthread_mutex_lock(&drain->lock);
	sources_for_each(source, &drain->sources)
		if (!ret && *source != drain->sources.tasks)
			ret = (*source)->ops->enable(*source, on, err);
	drain->pace.is_sampling = on;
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
	pace_hasten(&drain->pace, haste);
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
	pace_start(&drain->pace, config, machine_clock());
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
				 .copies_stacks = config->stack_depth };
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
	backlog_free(&drain->backlog);
	free(drain);
}
