/* extras_check NAME: one check of what OPSCOPE_IOC_EXTEND adds to samples, on a guest with two CPUs
 * or more. Most sample each page fault, so that they choose the moment of the sample themselves.
 */
#include <linux/capability.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "device.h"

#define RING_BYTES (16 << 20)
#define FOLLOWED OPSCOPE_CHAIN_FOLLOWED
#define CUT OPSCOPE_CHAIN_CUT
#define MOST_FRAMES 256
#define KERNEL_ADDRESS ((void *)-4096L)
/* Free on each architecture, so the same in a program after exec(). */
#define WORLD_ADDRESS ((void *)0x2000000000)

/* An interpreter, as far as a plan is concerned. */
struct frame {
	uint64_t code;
	struct frame *previous;
	uint64_t unused;
	uint32_t halves[4]; /* one word of the plan is not aligned */
};

struct call {
	uint64_t unused;
	struct frame *innermost;
};

struct thread {
	struct call *call;
	pthread_t pthread;
	struct thread *next;
	struct call own_call;
};

struct world {
	struct thread *head;
	struct thread threads[OPSCOPE_MAX_THREADS + 1];
	struct frame frames[OPSCOPE_MAX_LINKS + 1];
};

static struct world *world;
/* Pages: a sample is taken by touching the first, and the second is never in memory. */
static char *trigger;
static void *absent;
static int device;
static struct mapped_ring ring;

static const struct opscope_extras usual_extras = { .plans = 4, .links = OPSCOPE_MAX_LINKS };

static void link_frames(size_t first, size_t count)
{
	for (size_t i = first; i < first + count; i++) {
		world->frames[i] = (struct frame){ .code = 1000 + i, .halves = { 0, i, 7, 0 } };
		if (i > first)
			world->frames[i - 1].previous = &world->frames[i];
	}
}

/* Lists @count threads, and returns the last, which is the caller's and has @depth frames. */
static struct thread *populate(size_t count, size_t depth)
{
	struct thread *own = &world->threads[count - 1];

	for (struct thread *thread = world->threads; thread <= own; thread++)
		*thread = (struct thread){ .call = &thread->own_call, .next = thread + 1 };
	own->next = NULL;
	own->pthread = pthread_self();
	own->own_call.innermost = depth ? world->frames : NULL;
	link_frames(0, depth);
	world->head = world->threads;
	return own;
}

static void create_world(void)
{
	size_t page = getpagesize(), size = roundup(sizeof(*world), page);

	world = mmap(WORLD_ADDRESS, size + 2 * page, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	MUST(world == WORLD_ADDRESS);
	trigger = (char *)world + size;
	absent = trigger + page;
	populate(3, 5);
	run_on(0);
}

static struct opscope_setup stack_setup(void)
{
	struct opscope_setup setup = flat_setup(RING_BYTES);

	setup.user_frames = MOST_FRAMES;
	setup.stack_bytes = 1024;
	return setup;
}

/* On the first CPU. @extras may be NULL. */
static void record(const struct opscope_extras *extras, const struct opscope_encoding *encoding)
{
	struct opscope_setup setup = stack_setup();

	device = open("/dev/opscope", O_RDWR | O_CLOEXEC);
	MUST(ioctl(device, OPSCOPE_IOC_SETUP, &setup) == 0);
	MUST(!extras || ioctl(device, OPSCOPE_IOC_EXTEND, extras) == 0);
	MUST(ioctl(device, OPSCOPE_IOC_ADD, encoding) == 0);
	ring = ring_map(device, 0, RING_BYTES);
	MUST(ioctl(device, OPSCOPE_IOC_START) == 0);
}

static void record_faults(const struct opscope_extras *extras)
{
	struct opscope_encoding encoding = clock_encoding(1, 1);

	encoding.config = PERF_COUNT_SW_PAGE_FAULTS;
	encoding.flags |= OPSCOPE_COUNT_ADDRESS;
	record(extras, &encoding);
}

/* Empties the ring, and returns a copy of its last sample of the trigger, good until the next. */
static const struct opscope_sample *triggered_sample(void)
{
	static uint64_t copy[32 << 10];
	bool is_found = false;

	ring_for_each(sample, &ring) {
		if (sample->address != (uintptr_t)trigger)
			continue;
		MUST(sample->size <= sizeof(copy));
		memcpy(copy, sample, sample->size);
		is_found = true;
	}
	MUST(is_found);
	return (const void *)copy;
}

static void arm_trigger(void)
{
	MUST(madvise(trigger, getpagesize(), MADV_DONTNEED) == 0);
}

static KEEP void pull_trigger(void)
{
	arm_trigger();
	*(volatile char *)trigger = 1;
}

static const struct opscope_chain *triggered_chain(void)
{
	const struct opscope_chain *chain = chain_of(triggered_sample());

	MUST(chain && chain->exec_id);
	return chain;
}

static const struct opscope_chain *own_chain(void)
{
	pull_trigger();
	return triggered_chain();
}

/* Whether @chain has @flags, and just @count of the world's frames, from @first on. */
static bool is_chain(const struct opscope_chain *chain, uint32_t flags, size_t first, size_t count)
{
	if (chain->flags != flags || chain->count != count)
		return false;
	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = &world->frames[first + i];
		struct opscope_link link = { (uintptr_t)frame, { frame->code, 0, frame->unused } };

		memcpy(&link.words[1], &frame->halves[1], sizeof(link.words[1]));
		if (memcmp(&chain->links[i], &link, sizeof(link)) != 0)
			return false;
	}
	return true;
}

#define EXPECT(flags, count) MUST(is_chain(own_chain(), flags, 0, count))

static struct opscope_plan plan_for(pid_t pid, uint64_t exec_id)
{
	return (struct opscope_plan){
		.pid = pid,
		.exec_id = exec_id,
		.threads = (uintptr_t)&world->head,
		.next_thread_at = offsetof(struct thread, next),
		.pthread_at = offsetof(struct thread, pthread),
		.hop_count = 2,
		.hop_at = { offsetof(struct thread, call), offsetof(struct call, innermost) },
		.next_link_at = offsetof(struct frame, previous),
		.word_at = { offsetof(struct frame, code), offsetof(struct frame, halves[1]),
			     offsetof(struct frame, unused) },
	};
}

static int follow(const struct opscope_plan *plan)
{
	return ioctl(device, OPSCOPE_IOC_FOLLOW, plan);
}

static struct opscope_plan follow_self(void)
{
	struct opscope_plan plan;

	record_faults(&usual_extras);
	plan = plan_for(getpid(), own_chain()->exec_id);
	MUST(follow(&plan) == 0);
	return plan;
}

#define CHANGE_REFUSED(command, good, field, value, code)    \
	do {                                                 \
		__typeof__(good) bad = good;                 \
		bad.field = value;                           \
		REFUSED(ioctl(device, command, &bad), code); \
	} while (0)

static void refuse_bad_extras(void)
{
	struct opscope_setup setup = flat_setup(RING_BYTES);
	struct opscope_extras extras = usual_extras;
	struct opscope_plan plan = plan_for(getpid(), 1);

	device = open("/dev/opscope", O_RDWR);
	REFUSED(ioctl(device, OPSCOPE_IOC_EXTEND, &extras), EINVAL);
	MUST(ioctl(device, OPSCOPE_IOC_SETUP, &setup) == 0);
	REFUSED(ioctl(device, OPSCOPE_IOC_EXTEND, &extras), EINVAL);

	setup = stack_setup();
	device = open("/dev/opscope", O_RDWR);
	MUST(ioctl(device, OPSCOPE_IOC_SETUP, &setup) == 0);
	REFUSED(follow(&plan), EINVAL);
	REFUSED(ioctl(device, OPSCOPE_IOC_EXTEND, NULL), EFAULT);
	CHANGE_REFUSED(OPSCOPE_IOC_EXTEND, extras, flags, ~0U, EINVAL);
	CHANGE_REFUSED(OPSCOPE_IOC_EXTEND, extras, user_frames, OPSCOPE_MAX_USER_FRAMES + 1,
		       EINVAL);
	CHANGE_REFUSED(OPSCOPE_IOC_EXTEND, extras, plans, OPSCOPE_MAX_PLANS + 1, EINVAL);
	CHANGE_REFUSED(OPSCOPE_IOC_EXTEND, extras, links, OPSCOPE_MAX_LINKS + 1, EINVAL);
	CHANGE_REFUSED(OPSCOPE_IOC_EXTEND, extras, links, 0, EINVAL);
	CHANGE_REFUSED(OPSCOPE_IOC_EXTEND, extras, reserved[1], 1, EINVAL);
	MUST(ioctl(device, OPSCOPE_IOC_EXTEND, &extras) == 0);
	REFUSED(ioctl(device, OPSCOPE_IOC_EXTEND, &extras), EBUSY);

	record_faults(NULL);
	REFUSED(ioctl(device, OPSCOPE_IOC_EXTEND, &extras), EBUSY);
	pull_trigger();
	MUST(!chain_of(triggered_sample()));
}

static void give_up_ptrace(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	MUST(syscall(SYS_capget, &header, sets) == 0);
	sets[CAP_TO_INDEX(CAP_SYS_PTRACE)].effective &= ~CAP_TO_MASK(CAP_SYS_PTRACE);
	MUST(syscall(SYS_capset, &header, sets) == 0);
}

static void check_refusals(void)
{
	struct opscope_plan plan;

	refuse_bad_extras();
	plan = follow_self();
	REFUSED(follow(NULL), EFAULT);
	CHANGE_REFUSED(OPSCOPE_IOC_FOLLOW, plan, reserved, 1, EINVAL);
	CHANGE_REFUSED(OPSCOPE_IOC_FOLLOW, plan, padding[2], 1, EINVAL);
	CHANGE_REFUSED(OPSCOPE_IOC_FOLLOW, plan, hop_count, 0, EINVAL);
	CHANGE_REFUSED(OPSCOPE_IOC_FOLLOW, plan, hop_count, OPSCOPE_MAX_HOPS + 1, EINVAL);
	CHANGE_REFUSED(OPSCOPE_IOC_FOLLOW, plan, pid, 0, ESRCH);
	CHANGE_REFUSED(OPSCOPE_IOC_FOLLOW, plan, pid, ~0U, ESRCH);
	CHANGE_REFUSED(OPSCOPE_IOC_FOLLOW, plan, exec_id, 0, ESRCH);
	give_up_ptrace();
	REFUSED(follow(&plan), EPERM);
	EXPECT(FOLLOWED, 5);
}

static void check_links(void)
{
	struct opscope_plan plan = follow_self();
	const struct opscope_sample *sample;

	EXPECT(FOLLOWED, 5);
	arm_trigger();
	MUST(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, trigger) == 0);
	sample = triggered_sample();
	MUST(sample->flags & OPSCOPE_SAMPLE_KERNEL && is_chain(chain_of(sample), FOLLOWED, 0, 5));

	populate(1, 0);
	EXPECT(FOLLOWED, 0);
	populate(1, 5)->call = NULL;
	EXPECT(FOLLOWED, 0);
	populate(1, OPSCOPE_MAX_LINKS);
	EXPECT(FOLLOWED, OPSCOPE_MAX_LINKS);
	populate(1, OPSCOPE_MAX_LINKS + 1);
	EXPECT(FOLLOWED | CUT, OPSCOPE_MAX_LINKS);

	populate(1, 5)->call = NULL;
	plan.hop_count = 1;
	plan.hop_at[0] = offsetof(struct thread, own_call.innermost);
	MUST(follow(&plan) == 0);
	EXPECT(FOLLOWED, 5);
	plan.threads = 0;
	MUST(follow(&plan) == 0);
	EXPECT(0, 0);
}

static void *run_second_thread(void *unused)
{
	EXPECT(FOLLOWED, 0);
	world->threads[0].pthread = pthread_self();
	MUST(is_chain(own_chain(), FOLLOWED, 100, 2));
	return NULL;
}

static void check_threads(void)
{
	pthread_t second;

	follow_self();
	link_frames(100, 2);
	world->threads[0].own_call.innermost = &world->frames[100];
	MUST(pthread_create(&second, NULL, run_second_thread, NULL) == 0);
	MUST(pthread_join(second, NULL) == 0);
	EXPECT(FOLLOWED, 5);
	world->threads[1].pthread = pthread_self();
	EXPECT(FOLLOWED, 5);

	populate(OPSCOPE_MAX_THREADS, 5);
	EXPECT(FOLLOWED, 5);
	populate(OPSCOPE_MAX_THREADS + 1, 5);
	EXPECT(0, 0);
	populate(3, 5);
	world->threads[1].next = world->threads;
	EXPECT(0, 0);
	world->head = NULL;
	EXPECT(FOLLOWED, 0);
}

static void check_faults(void)
{
	void *const places[] = { absent, (void *)8, KERNEL_ADDRESS, (void *)(1UL << 54),
				 (void *)-1L };
	struct opscope_plan plan = follow_self();
	unsigned char is_resident;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		struct opscope_plan astray = plan;

		populate(3, 5)[-1].next = places[i];
		EXPECT(0, 0);
		populate(3, 5)->call = places[i];
		EXPECT(0, 0);
		populate(3, 5)->call->innermost = places[i];
		EXPECT(0, 0);
		populate(3, 5);
		world->frames[2].previous = places[i];
		EXPECT(FOLLOWED | CUT, 3);
		astray.threads = (uintptr_t)places[i];
		MUST(follow(&astray) == 0);
		EXPECT(0, 0);
		MUST(follow(&plan) == 0);
	}
	MUST(mincore(absent, getpagesize(), &is_resident) == 0 && !(is_resident & 1));

	world->frames[2].previous = world->frames;
	MUST(own_chain()->flags == (FOLLOWED | CUT) && own_chain()->count == OPSCOPE_MAX_LINKS);
}

static uint64_t random_word(unsigned int *seed)
{
	uint64_t any = (uint64_t)rand_r(seed) << 33 ^ rand_r(seed);

	switch (rand_r(seed) % 16) {
	case 0:
		return any;
	case 1 ... 4:
		return pthread_self();
	default:
		return (uintptr_t)world + (any % sizeof(*world) & ~7UL);
	}
}

/* Random plans over random memory. */
static void check_hostile(void)
{
	struct opscope_plan plan = follow_self();
	uint16_t *const offsets[] = { &plan.next_thread_at, &plan.pthread_at,	&plan.hop_at[0],
				      &plan.hop_at[1],	    &plan.next_link_at, &plan.word_at[0] };
	unsigned int seed = 1, with_links = 0;

	for (size_t i = 0; i < sizeof(*world) / sizeof(uint64_t); i++)
		((uint64_t *)world)[i] = random_word(&seed);
	for (int round = 0; round < 300; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(offsets); i++)
			*offsets[i] = rand_r(&seed) & (round % 4 ? 0x7f8 : 0xffff);
		plan.threads = random_word(&seed);
		MUST(follow(&plan) == 0);
		if (own_chain()->count)
			with_links++;
	}
	MUST(with_links > 0);
}

/* A child stops itself after each sample. A file named "exec" orders it to call that. */
static void serve_parent(void)
{
	/* After fork() the first use of each page faults, on a CPU that sets no access flag itself. */
	populate(3, 5);
	for (;;) {
		pull_trigger();
		kill(getpid(), SIGSTOP);
		if (unlink("exec") == 0)
			execl("/proc/self/exe", "extras_check", "child", NULL);
	}
}

static const struct opscope_chain *await_chain(pid_t child)
{
	int status;

	MUST(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
	return triggered_chain();
}

static const struct opscope_chain *next_chain(pid_t child)
{
	MUST(kill(child, SIGCONT) == 0);
	return await_chain(child);
}

/* With the number @pid, unless that is 0. Returns a plan for it. */
static struct opscope_plan start_child(pid_t pid)
{
	struct clone_args args = { .exit_signal = SIGCHLD };
	const struct opscope_chain *chain;

	if (pid) {
		args.set_tid = (uintptr_t)&pid;
		args.set_tid_size = 1;
	}
	pid = syscall(SYS_clone3, &args, sizeof(args));
	MUST(pid >= 0);
	if (!pid)
		serve_parent();
	chain = await_chain(pid);
	MUST(is_chain(chain, 0, 0, 0));
	return plan_for(pid, chain->exec_id);
}

static void end_child(pid_t child)
{
	MUST(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
}

/* Each program here has the same world at the same address, so a stale plan would find links. */
static void check_lifetime(void)
{
	struct opscope_plan plan, later;
	const struct opscope_chain *chain;
	pid_t pid;

	follow_self();
	plan = start_child(0);
	pid = plan.pid;
	MUST(follow(&plan) == 0 && is_chain(next_chain(pid), FOLLOWED, 0, 5));

	MUST(creat("exec", 0600) >= 0);
	chain = next_chain(pid);
	MUST(is_chain(chain, 0, 0, 0));
	later = plan_for(pid, chain->exec_id);
	REFUSED(follow(&plan), ESRCH);
	MUST(follow(&later) == 0 && is_chain(next_chain(pid), FOLLOWED, 0, 5));

	end_child(pid);
	REFUSED(follow(&later), ESRCH);
	start_child(pid);
	REFUSED(follow(&plan), ESRCH);
	REFUSED(follow(&later), ESRCH);
	end_child(pid);
	EXPECT(FOLLOWED, 5);
}

static void check_room(void)
{
	struct opscope_plan own = follow_self(), plans[4];

	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < 4; i++)
			plans[i] = start_child(0);
		for (int i = 0; i < 3; i++)
			MUST(follow(&plans[i]) == 0);
		REFUSED(follow(&plans[3]), ENOSPC);
		MUST(follow(&own) == 0);
		plans[0].threads = 0;
		MUST(follow(&plans[0]) == 0 && follow(&plans[3]) == 0);
		MUST(is_chain(next_chain(plans[3].pid), FOLLOWED, 0, 5));
		for (int i = 0; i < 4; i++)
			end_child(plans[i].pid);
	}
	EXPECT(FOLLOWED, 5);
}

/* Two plans that each lead to their own frames, whereas a mixture of them leads to none. */
static void *alternate_plans(void *first)
{
	struct opscope_plan plans[2] = { *(struct opscope_plan *)first };

	plans[1] = plans[0];
	plans[1].threads = (uintptr_t)&world->threads[9].next;
	plans[1].hop_count = 1;
	plans[1].hop_at[0] = offsetof(struct thread, own_call.innermost);
	run_on(1);
	for (unsigned int turn = 0;; turn++)
		MUST(follow(&plans[turn % 2]) == 0);
}

static void replace_while_sampling(const struct opscope_encoding *encoding)
{
	struct opscope_plan plan = follow_self();
	unsigned int seen[2] = { 0 };
	pthread_t thread;
	uint64_t since;

	MUST(ioctl(device, OPSCOPE_IOC_STOP) == 0);
	world->threads[2].call = &world->threads[0].own_call;
	world->threads[2].own_call.innermost = NULL;
	world->threads[0].own_call.innermost = world->frames;
	link_frames(100, 2);
	world->threads[9].next = &world->threads[10];
	world->threads[10].pthread = pthread_self();
	world->threads[10].own_call.innermost = &world->frames[100];

	record(&usual_extras, encoding);
	MUST(follow(&plan) == 0 && pthread_create(&thread, NULL, alternate_plans, &plan) == 0);
	since = clock_ns(CLOCK_MONOTONIC);
	while (seen[0] < 25 || seen[1] < 25) {
		SPIN(10000);
		ring_for_each(sample, &ring) {
			const struct opscope_chain *chain = chain_of(sample);

			if (sample->tid != plan.pid || sample->time < since || !chain)
				continue;
			/* An NMI can come between two address spaces. */
			if (!chain->flags && encoding->type == PERF_TYPE_HARDWARE)
				continue;
			if (is_chain(chain, FOLLOWED, 0, 5)) {
				seen[0]++;
			} else {
				MUST(is_chain(chain, FOLLOWED, 100, 2));
				seen[1]++;
			}
		}
	}
}

static void check_replacing(void)
{
	struct opscope_encoding encoding = clock_encoding(1000000, 1);

	replace_while_sampling(&encoding);
}

static void check_replacing_in_nmis(void)
{
	struct opscope_encoding encoding = clock_encoding(1000000, 1);

	encoding.type = PERF_TYPE_HARDWARE;
	encoding.config = PERF_COUNT_HW_CPU_CYCLES;
	replace_while_sampling(&encoding);
}

struct frame_record {
	struct frame_record *next;
#ifdef __powerpc64__
	uint64_t condition_register;
#endif
	uint64_t return_address;
};

/* It lies below the true one. */
static struct frame_record other_stack[2 * MOST_FRAMES];

/* How many frames that return to @address a sample finds, if its chain goes on to other_stack. */
static KEEP size_t count_frames_elsewhere(uint64_t address, size_t depth, struct frame_record *last)
{
	struct frame_record *volatile *link = __builtin_frame_address(0);
	struct frame_record *caller = *link;
	const struct opscope_sample *sample;
	size_t count = 0;

	for (size_t i = 0; i < depth; i++)
		other_stack[i] = (struct frame_record){ .next = &other_stack[i + 1],
							.return_address = address };
	other_stack[depth - 1].next = last;
	*link = other_stack;
	pull_trigger();
	*link = caller;

	sample = triggered_sample();
	MUST(sample->user_frames <= MOST_FRAMES && sample->stack_bytes);
	for (size_t i = 0; i < sample->user_frames; i++)
		if (sample->data[sample->kernel_frames + i] == address)
			count++;
	return count;
}

static void check_frames(void)
{
	const struct opscope_extras extras = { .user_frames = MOST_FRAMES };
	uint64_t code = (uintptr_t)check_frames;
	char *heap = malloc(1);

	record_faults(NULL);
	MUST(count_frames_elsewhere(code, 10, NULL) == 0);
	record_faults(&extras);
	MUST(count_frames_elsewhere(code, 10, NULL) == 10);
	MUST(count_frames_elsewhere(code, 10, absent) == 10);
	MUST(count_frames_elsewhere(code, 10, KERNEL_ADDRESS) == 10);
	MUST(count_frames_elsewhere(code, ARRAY_SIZE(other_stack), NULL) > MOST_FRAMES - 5);
	/* A circle, and two linked lists. */
	MUST(count_frames_elsewhere(code, 2, other_stack) < MOST_FRAMES / 4);
	MUST(count_frames_elsewhere((uintptr_t)heap, 10, NULL) == 0);
	MUST(count_frames_elsewhere((uintptr_t)other_stack, 10, NULL) == 0);
	free(heap);
}

/* The page faults of programs/narrow.c in user mode must each have just these flags. */
static void sample_narrow_task(const struct opscope_extras *extras, uint16_t flags)
{
	unsigned int seen = 0;
	pid_t child;

	record_faults(extras);
	child = fork();
	if (!child)
		_exit(execlp("narrow", "narrow", NULL));
	MUST(waitpid(child, NULL, 0) == child);
	ring_for_each(sample, &ring) {
		if ((pid_t)sample->pid != child || sample->ip > UINT32_MAX)
			continue;
		MUST(sample->flags == flags && !sample->user_frames);
		MUST(!flags || sample->data[OPSCOPE_USER_REGS - 1] == sample->ip);
		if (!flags || sample->stack_bytes)
			seen++;
	}
	MUST(seen > 0);
}

static void check_narrow(void)
{
	struct opscope_extras extras = usual_extras;

	sample_narrow_task(NULL, 0);
	sample_narrow_task(&extras, 0);
	extras.flags = OPSCOPE_EXTRA_NARROW;
	sample_narrow_task(&extras, OPSCOPE_SAMPLE_REGS | OPSCOPE_SAMPLE_NARROW);
}

int main(int argc, char **argv)
{
	static const struct check checks[] = {
		{ .name = "refusals", .run = check_refusals },
		{ .name = "links", .run = check_links },
		{ .name = "threads", .run = check_threads },
		{ .name = "faults", .run = check_faults },
		{ .name = "hostile", .run = check_hostile },
		{ .name = "lifetime", .run = check_lifetime },
		{ .name = "room", .run = check_room },
		{ .name = "replacing", .run = check_replacing },
		{ .name = "replacing-in-nmis", .run = check_replacing_in_nmis },
		{ .name = "frames", .run = check_frames },
		{ .name = "narrow", .run = check_narrow },
		{ .name = "child", .run = serve_parent },
	};

	create_world();
	return run_check(checks, ARRAY_SIZE(checks), argc, argv);
}
