/* Samples from opscope.ko's rings. The protocol is in module/ring.h. */
#include "libcollect/source/source.h"

#include <inttypes.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "events/open.h"
#include "libcollect/log.h"
#include "libcollect/machine.h"
#include "libcollect/stack/precise.h"
#include "libutil/file.h"
#include "opscope_abi.h"

#define FLAT_RING_BYTES (256 << 10)
#define STACK_RING_BYTES (16 << 20)
#define STACK_RINGS_MOST (512 << 20)
/* A sample claims room for the most that it may carry, so each part is held to a share of the ring. */
#define LINKS_SHARE 8
#define USER_FRAMES_SHARE 32
#define USER_FRAMES_MOST 1024
#define OLDER_MODULE \
	"the loaded module is from an older opscope, so some stacks of Python, Go and 32-bit programs may lack frames; install the matching one, and unload this one with `opctl --deinit`"

static_assert(EVENT_MAX_SAMPLED <= OPSCOPE_MAX_COUNTERS, "an event is a counter");
static_assert(MAX_CPU_ID < OPSCOPE_MAX_CPUS, "a CPU list fits the bitmap");
static_assert(!OPSCOPE_USER_REGS || OPSCOPE_USER_REGS == ARCH_REGISTERS, "same register order");
static_assert(CHAIN_MOST_HOPS == OPSCOPE_MAX_HOPS, "a plan is passed on whole");
static_assert(sizeof(struct record_link) == sizeof(struct opscope_link), "links are used in place");

struct ring {
	uint32_t cpu;
	struct opscope_ring_page *page;
	struct opscope_tally emitted[EVENT_MAX_SAMPLED];
};

struct module_source {
	struct source source;
	const struct collect_config *config;
	struct log log;
	int fd;
	struct opscope_setup setup;
	struct opscope_extras extras; /* those that the driver granted */
	bool has_noted_refusal; /* of a plan */
	struct opscope_status emitted;
	VEC(struct ring) rings;
};

static struct module_source *module_of(struct source *source)
{
	return (struct module_source *)source;
}

static size_t map_bytes(const struct module_source *module)
{
	return OPSCOPE_MAP_BYTES(getpagesize(), module->setup.ring_bytes);
}

static bool is_mapped(const struct module_source *module, uint32_t cpu)
{
	vec_for_each(ring, &module->rings)
		if (ring->cpu == cpu)
			return true;
	return false;
}

/* The driver makes a ring when it first sees a CPU online, and keeps it from then on. */
static int map_new_rings(struct module_source *module, struct error *err)
{
	int total = ioctl(module->fd, OPSCOPE_IOC_RINGS);

	if (total < 0 || vec_reserve(&module->rings, total))
		return error_sys(err, "cannot list the module's rings");
	for (uint32_t cpu = 0; module->rings.count < (size_t)total && cpu <= MAX_CPU_ID; cpu++) {
		void *page;

		if (is_mapped(module, cpu))
			continue;
		page = mmap(NULL, map_bytes(module), PROT_READ | PROT_WRITE, MAP_SHARED, module->fd,
			    (off_t)OPSCOPE_MAP_OFFSET(cpu, getpagesize()));
		if (page != MAP_FAILED)
			module->rings.items[module->rings.count++] =
				(struct ring){ .cpu = cpu, .page = page };
		else if (errno != ENODEV)
			return error_sys(err, "cannot map the module's ring for CPU %u", cpu);
	}
	return 0;
}

static void decode_chain(const struct opscope_chain *chain, struct record_sample *out)
{
	out->exec_id = chain->exec_id;
	out->link_count = chain->count;
	out->links = (const struct record_link *)chain->links;
	if (chain->flags & OPSCOPE_CHAIN_FOLLOWED)
		out->flags |= RECORD_HAS_LINKS;
	if (chain->flags & OPSCOPE_CHAIN_CUT)
		out->flags |= RECORD_LINKS_CUT;
}

static void decode(const struct module_source *module, const struct opscope_sample *in,
		   uint32_t cpu, struct record *record)
{
	const uint64_t *data = (const uint64_t *)in->data;
	struct record_sample *out = &record->sample;

	*record = (struct record){ .time = in->time, .pid = in->pid, .tid = in->tid };
	*out = (struct record_sample){
		.ip = in->ip,
		.period = in->period,
		.cpu = cpu,
		.event = in->counter,
		.mode = in->flags & OPSCOPE_SAMPLE_KERNEL ? RECORD_KERNEL : RECORD_USER,
		.kernel_depth = in->kernel_frames,
		.kernel_chain = data,
		.user_depth = in->user_frames,
		.user_chain = data + in->kernel_frames,
		.data_address = in->address,
	};
	if (module->config->data_address && in->address)
		out->flags |= RECORD_HAS_DATA;
	if (module->config->events.items[in->counter].is_hardware)
		out->flags |= RECORD_EARLIER_IP;
	if (in->flags & OPSCOPE_SAMPLE_SHED)
		out->flags |= RECORD_KERNEL_CHAIN_CUT | RECORD_USER_CHAIN_CUT;
	if (in->kernel_frames && in->kernel_frames == module->setup.kernel_frames)
		out->flags |= RECORD_KERNEL_CHAIN_CUT;
	if (in->user_frames && in->user_frames == module->extras.user_frames)
		out->flags |= RECORD_USER_CHAIN_CUT;
	if (in->flags & OPSCOPE_SAMPLE_NARROW)
		out->flags |= RECORD_NARROW;
	if (in->flags & OPSCOPE_SAMPLE_REGS) {
		data += in->kernel_frames + in->user_frames;
		out->registers = (const struct record_registers *)data;
		out->stack = data + OPSCOPE_USER_REGS;
		out->stack_size = in->stack_bytes;
		if (!in->stack_bytes)
			out->flags |= RECORD_STACK_ABSENT;
		out->vector_granules = OPSCOPE_SAMPLE_GRANULES(in->flags);
		if (in->flags & OPSCOPE_SAMPLE_CHAIN)
			decode_chain((const void *)((const char *)out->stack + in->stack_bytes),
				     out);
	}
}

static void drain_samples(const struct module_source *module, struct ring *ring, record_fn emit,
			  void *ctx)
{
	const char *data = (const char *)ring->page + getpagesize();
	/* Pairs with the release in ring_leave(): the records below head are complete. */
	uint64_t head = __atomic_load_n(&ring->page->head, __ATOMIC_ACQUIRE);

	for (uint64_t tail = ring->page->tail; tail != head;) {
		const struct opscope_sample *sample =
			(const void *)(data + (tail & (module->setup.ring_bytes - 1)));
		struct record record;

		decode(module, sample, ring->cpu, &record);
		emit(ctx, &record);
		tail += sample->size;
		/* Pairs with the acquire in ring_claim(): we have finished with the record. */
		__atomic_store_n(&ring->page->tail, tail, __ATOMIC_RELEASE);
	}
}

/* Emits @record with what @total has grown by since *@emitted, if anything. */
static void emit_growth(struct record *record, uint32_t what, const __u64 *total, __u64 *emitted,
			record_fn emit, void *ctx)
{
	uint64_t now = __atomic_load_n(total, __ATOMIC_RELAXED);

	if (now == *emitted)
		return;
	record->count.what = what;
	record->count.count = now - *emitted;
	*emitted = now;
	emit(ctx, record);
}

static void drain_losses(const struct module_source *module, struct ring *ring, record_fn emit,
			 void *ctx)
{
	for (uint32_t event = 0; event < module->config->events.count; event++) {
		const struct opscope_tally *tally = &ring->page->tally[event];
		struct opscope_tally *emitted = &ring->emitted[event];
		struct record record = { .type = RECORD_LOSS, .count.event = event };

		emit_growth(&record, DB_LOSS_RING_FULL, &tally->lost, &emitted->lost, emit, ctx);
		emit_growth(&record, DB_LOSS_THROTTLED, &tally->throttled, &emitted->throttled,
			    emit, ctx);
	}
}

static void module_drain(struct source *source, record_fn emit, void *ctx)
{
	struct module_source *module = module_of(source);
	struct error ignored;

	/* A ring that cannot be mapped now keeps its samples and its losses for the next try. */
	map_new_rings(module, &ignored);
	vec_for_each(ring, &module->rings) {
		drain_samples(module, ring, emit, ctx);
		drain_losses(module, ring, emit, ctx);
	}
}

static void module_report_counts(struct source *source, record_fn emit, void *ctx)
{
	struct module_source *module = module_of(source);
	const struct collect_config *config = module->config;
	struct opscope_status *emitted = &module->emitted;
	struct opscope_status status;

	if (ioctl(module->fd, OPSCOPE_IOC_STATUS, &status))
		return;
	for (uint32_t event = 0; event < config->events.count; event++) {
		struct record record = { .type = RECORD_TOTAL, .count.event = event };

		emit_growth(&record, DB_TOTAL_ENABLED_NS, &status.enabled_ns[event],
			    &emitted->enabled_ns[event], emit, ctx);
		emit_growth(&record, DB_TOTAL_RUNNING_NS, &status.running_ns[event],
			    &emitted->running_ns[event], emit, ctx);
	}
	if (status.hotplug_failures != emitted->hotplug_failures)
		log_say(&module->log, COLLECT_NOTE,
			"a CPU that came online is not sampled: its counter would not open");
	emitted->hotplug_failures = status.hotplug_failures;
}

static int module_enable(struct source *source, bool on, struct error *err)
{
	if (ioctl(module_of(source)->fd, on ? OPSCOPE_IOC_START : OPSCOPE_IOC_STOP))
		return error_sys(err, "cannot %s the module's counters", on ? "start" : "stop");
	return 0;
}

static void module_follow(struct source *source, const struct chain_plan *plan)
{
	struct module_source *module = module_of(source);
	struct opscope_plan request = {
		.pid = plan->pid,
		.exec_id = plan->exec_id,
		.threads = plan->threads,
		.next_thread_at = plan->next_thread_at,
		.pthread_at = plan->pthread_at,
		.hop_count = plan->hop_count,
		.next_link_at = plan->next_link_at,
	};

	if (!module->extras.plans)
		return;
	memcpy(request.hop_at, plan->hop_at, sizeof(request.hop_at));
	memcpy(request.word_at, plan->word_at, sizeof(request.word_at));
	if (!ioctl(module->fd, OPSCOPE_IOC_FOLLOW, &request) || errno == ESRCH)
		return;
	if (!module->has_noted_refusal)
		log_say(&module->log, COLLECT_NOTE,
			"the module does not follow the interpreter's frames of process %u (%s), so they are read a little after each sample",
			plan->pid, strerror(errno));
	module->has_noted_refusal = true;
}

static void module_close(struct source *source)
{
	struct module_source *module = module_of(source);
	uint64_t taken = 0;

	vec_for_each(ring, &module->rings) {
		for (size_t event = 0; event < EVENT_MAX_SAMPLED; event++)
			taken += ring->page->tally[event].taken;
		munmap(ring->page, map_bytes(module));
	}
	log_say(&module->log, COLLECT_DEBUG, "the module took %" PRIu64 " samples", taken);
	vec_free(&module->rings);
	cleanup_close(&module->fd);
	free(module);
}

static const struct source_ops module_ops = {
	.enable = module_enable,
	.drain = module_drain,
	.report_counts = module_report_counts,
	.follow = module_follow,
	.close = module_close,
};

static void choose_sizes(const struct source_params *params, struct opscope_setup *setup)
{
	const struct collect_config *config = params->config;
	size_t usual = config->stack_depth ? MIN(STACK_RING_BYTES,
						 STACK_RINGS_MOST / sysconf(_SC_NPROCESSORS_ONLN)) :
					     FLAT_RING_BYTES;
	size_t wanted =
		MIN((config->ring_bytes ?: usual) >> params->shrink, OPSCOPE_MAX_RING_BYTES);

	for (setup->ring_bytes = getpagesize(); setup->ring_bytes < wanted;)
		setup->ring_bytes *= 2;
	setup->watermark_bytes =
		MIN(config->watermark_bytes ?: setup->ring_bytes / 4, setup->ring_bytes / 2);
	if (config->stack_depth) {
		setup->kernel_frames = OPSCOPE_MAX_KERNEL_FRAMES;
		setup->stack_bytes = MIN(setup->ring_bytes / 4, OPSCOPE_MAX_STACK_BYTES);
	}
}

static int set_up(struct module_source *module, const struct source_params *params,
		  struct error *err)
{
	const char *cgroup = module->config->cgroup;
	AUTO_CLOSE int cgroup_fd = cgroup ? machine_open_cgroup(cgroup, err) : -1;
	int ret;

	if (cgroup && cgroup_fd < 0)
		return cgroup_fd;
	module->setup.version = OPSCOPE_ABI_VERSION;
	module->setup.cgroup_fd = cgroup_fd;
	choose_sizes(params, &module->setup);
	if (!ioctl(module->fd, OPSCOPE_IOC_SETUP, &module->setup))
		return 0;
	ret = error_sys(err, "cannot set up " COLLECT_DEVICE);
	if (ret == -EPROTO) {
		error_format(err, 0, "the loaded module is from another version of opscope");
		error_remedy(err, "Unload it with `opctl --deinit`, and install the matching one.");
	} else if (ret == -EBADF) {
		error_format(err, 0, "%s is not a folder of cgroup v2", cgroup);
		error_remedy(err, "For cgroup v1, use --source=perf.");
	}
	return ret;
}

static int extend(struct module_source *module, struct error *err)
{
	size_t ring_bytes = module->setup.ring_bytes;
	const struct opscope_extras extras = {
		.flags = OPSCOPE_EXTRA_NARROW,
		/* The copy serves for one stack. These are for where the chain leaves it. */
		.user_frames =
			MIN(ring_bytes / USER_FRAMES_SHARE / sizeof(uint64_t), USER_FRAMES_MOST),
		.plans = OPSCOPE_MAX_PLANS,
		.links = MIN(ring_bytes / LINKS_SHARE / sizeof(struct opscope_link),
			     OPSCOPE_MAX_LINKS),
	};

	if (!ioctl(module->fd, OPSCOPE_IOC_EXTEND, &extras))
		module->extras = extras;
	else if (errno == ENOTTY)
		log_say(&module->log, COLLECT_NOTE, OLDER_MODULE);
	else
		return error_sys(err, "cannot set up " COLLECT_DEVICE " for stacks");
	return 0;
}

/* False if no CPU is on both lists. An empty list has them all. */
static bool choose_cpus(const struct id_list *a, const struct id_list *b, __u64 *bitmap)
{
	bool any = false;

	for (uint32_t cpu = 0; cpu <= MAX_CPU_ID; cpu++) {
		if ((a->count && !id_list_has(a, cpu)) || (b->count && !id_list_has(b, cpu)))
			continue;
		bitmap[cpu / 64] |= 1ULL << cpu % 64;
		any = true;
	}
	return any;
}

static int explain_refusal(int code, const struct event *event, const struct perf_event_attr *attr,
			   struct error *err)
{
	const struct event_attempt attempt = {
		.name = event->name, .attr = attr, .pid = -1, .cpu = -1
	};

	if (code == -ENOMEM) {
		error_format(err, 0, "the kernel has no memory for the module's rings");
		error_remedy(err, "Lower --cpu-buffer-size.");
		return -ENOBUFS;
	}
	if (code == -ERANGE) {
		error_format(err, 0, "event %s at that rate could hang the machine", event->name);
		error_remedy(err, "Raise its count, or lower the frequency.");
		return code;
	}
	return event_open_explain(code, &attempt, err);
}

static int add_encoding(struct module_source *module, uint32_t index,
			const struct event_encoding *encoding, struct error *err)
{
	const struct collect_config *config = module->config;
	const struct event *event = &config->events.items[index];
	struct opscope_encoding request = {
		.counter = index,
		.flags = (event->kernel ? OPSCOPE_COUNT_KERNEL : 0) |
			 (event->user ? OPSCOPE_COUNT_USER : 0) |
			 (config->data_address ? OPSCOPE_COUNT_ADDRESS : 0) |
			 (config->frequency ? OPSCOPE_COUNT_FREQUENCY : 0),
		.type = encoding->type,
		.precise_ip = precise_is_wanted(config, event) ? encoding->precise : 0,
		.config = encoding->config,
		.config1 = encoding->config1,
		.config2 = encoding->config2,
		.period = config->frequency ?: event_period(event, encoding, config->data_address),
	};

	if (!choose_cpus(&config->cpus, &encoding->cpus, request.cpus))
		return 0;
	for (; ioctl(module->fd, OPSCOPE_IOC_ADD, &request); request.precise_ip--) {
		const struct perf_event_attr attr = { .sample_period = request.period };

		if (!request.precise_ip)
			return explain_refusal(-errno, event, &attr, err);
	}
	if (request.precise_ip < 2)
		module->source.precise[index] = false;
	return 0;
}

static int add_events(struct module_source *module, struct error *err)
{
	const struct event_list *events = &module->config->events;

	for (uint32_t index = 0; index < events->count; index++) {
		module->source.precise[index] = true;
		vec_for_each(encoding, &events->items[index].encodings) {
			int ret = add_encoding(module, index, encoding, err);

			if (ret)
				return ret;
		}
	}
	return 0;
}

static int open_device(struct module_source *module, int epoll, struct error *err)
{
	struct epoll_event ready = { .events = EPOLLIN | EPOLLET };
	int ret;

	module->fd = open(COLLECT_DEVICE, O_RDWR | O_CLOEXEC);
	if (module->fd >= 0 && !epoll_ctl(epoll, EPOLL_CTL_ADD, module->fd, &ready))
		return 0;
	ret = error_sys(err, "cannot open " COLLECT_DEVICE);
	error_remedy(err, "Run as root with the module loaded, or use --source=perf.");
	return ret;
}

int source_module_open(struct source **out, const struct source_params *params, struct error *err)
{
	struct module_source *module = calloc(1, sizeof(*module));
	int ret;

	if (!module)
		return error_nomem(err);
	module->source.ops = &module_ops;
	module->config = params->config;
	module->log = log_of(params->config);
	ret = open_device(module, params->epoll, err);
	if (!ret)
		ret = set_up(module, params, err);
	if (!ret && module->setup.stack_bytes)
		ret = extend(module, err);
	if (!ret)
		ret = add_events(module, err);
	if (!ret)
		ret = map_new_rings(module, err);
	if (!ret && !module->rings.count) {
		ret = error_set(err, ENODEV,
				"none of the chosen CPUs is online and has the events");
		error_remedy(err, "See `lscpu --extended`, and change --cpu-list.");
	}
	if (ret)
		module_close(&module->source);
	else
		*out = &module->source;
	return ret;
}
