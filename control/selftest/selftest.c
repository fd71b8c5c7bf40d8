/* opctl --self-test: which checks are made, and the report of them. */
#include "control/selftest/selftest.h"

#include <signal.h>
#include <stdarg.h>
#include <sys/utsname.h>

#include "daemon/driver.h"
#include "events/catalog.h"
#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* A check of sampling. It is made through each source. */
struct check {
	const char *name;
	const char *event;
	const char *other_event; /* for a machine that lacks the first; or NULL */
	void (*run)(struct trial *trial, struct finding *finding);
};

/* The stacks are taken as `operf -g` takes them. Elsewhere the kernel would only blur the truth. */
static const struct check checks[] = {
	{ .name = "split", .event = "cpu-clock:1000000:0:0:1", .run = check_split },
	{ .name = "stacks", .event = "cpu-clock:2000000", .run = check_stacks },
	{ .name = "addresses", .event = "page-faults:7:0:0:1", .run = check_addresses },
	{ .name = "losses", .event = "page-faults:1:0:0:1", .run = check_losses },
	{ .name = "split", .event = "cycles:999983:0:0:1", .run = check_split },
	{ .name = "total", .event = "cycles:999983:0:0:1", .run = check_total },
	{ .name = "stacks", .event = "cycles", .run = check_stacks },
	{ .name = "precise", .event = "cycles", .run = check_precise_stacks },
	{
		.name = "addresses",
		.event = "mem-loads:2003:0:0:1",
		.other_event = "ibs_op//:50000",
		.run = check_addresses,
	},
};

static const struct {
	const char *event;
	unsigned int per_turn;
} counts[] = {
	{ .event = "instructions:0:0:1", .per_turn = LOOP_INSTRUCTIONS },
	{ .event = "branches:0:0:1", .per_turn = 1 },
};

static const int interruptions[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };

struct self_test {
	char *dir;
	struct event_catalog *catalog;
	unsigned int totals[VERDICT_END];
};

void finding_set(struct finding *finding, enum verdict verdict, const char *format, ...)
{
	va_list arguments;

	finding->verdict = verdict;
	va_start(arguments, format);
	vsnprintf(finding->text, sizeof(finding->text), format, arguments);
	va_end(arguments);
}

void finding_set_error(struct finding *finding, int code, const struct error *err)
{
	static const int lacks[] = { EACCES, EPERM, ENOENT, ENODEV, ENOSYS, EOPNOTSUPP, EBUSY };
	enum verdict verdict = VERDICT_FAIL;

	for (size_t i = 0; i < ARRAY_SIZE(lacks); i++)
		if (code == -lacks[i])
			verdict = VERDICT_SKIP;
	finding_set(finding, verdict, "%s", err->text);
}

static void report(struct self_test *test, const char *source, const char *check, const char *event,
		   const struct finding *finding)
{
	static const char *const words[] = {
		[VERDICT_PASS] = "pass",
		[VERDICT_FAIL] = "FAIL",
		[VERDICT_SKIP] = "skip",
	};

	test->totals[finding->verdict]++;
	printf("%s  %-7s %-10s %-13.*s ", words[finding->verdict], source, check,
	       (int)strcspn(event, ":"), event);
	text_put(stdout, finding->text);
	putchar('\n');
	fflush(stdout);
}

/* The signals wait until the folder has been removed. */
static bool is_interrupted(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(interruptions); i++)
		if (sigismember(&pending, interruptions[i]))
			return true;
	return false;
}

/* A blocked signal would be pending even if it is ignored, as SIGHUP is under nohup. */
static void block_interruptions(sigset_t *before)
{
	sigset_t blocked;

	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(interruptions); i++)
		if (!cli_is_ignored(interruptions[i]))
			sigaddset(&blocked, interruptions[i]);
	sigprocmask(SIG_BLOCK, &blocked, before);
}

/* Sets @finding if the machine lacks the event. */
static bool parse(struct self_test *test, const char *spec, enum event_use use,
		  struct event_list *events, struct finding *finding)
{
	struct error err;
	int ret = event_catalog_parse(test->catalog, events, spec, use, &err);

	if (ret && !event_catalog_has_pmu(test->catalog))
		finding_set(finding, VERDICT_SKIP, "this machine has no PMU");
	else if (ret == -ENOENT)
		finding_set(finding, VERDICT_SKIP, "this CPU has no such event");
	else if (ret)
		finding_set_error(finding, ret, &err);
	return !ret;
}

static void check_counts(struct self_test *test)
{
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct event_list events = { 0 };
		struct finding finding = { 0 };

		if (!parse(test, counts[i].event, EVENT_COUNTING, &events, &finding))
			report(test, "perf", "count", counts[i].event, &finding);
		vec_for_each(event, &events) {
			vec_for_each(encoding, &event->encodings) {
				check_count(event, encoding, counts[i].per_turn, &finding);
				report(test, "perf", "count", counts[i].event, &finding);
			}
		}
		event_list_free(&events);
	}
}

/* NULL, with @finding set, if the machine has neither. */
static const char *choose_event(struct self_test *test, const struct check *check,
				struct finding *finding)
{
	struct event_list events = { 0 };
	const char *chosen = NULL;

	if (parse(test, check->event, EVENT_SAMPLING, &events, finding))
		chosen = check->event;
	else if (check->other_event &&
		 parse(test, check->other_event, EVENT_SAMPLING, &events, finding))
		chosen = check->other_event;
	event_list_free(&events);
	return chosen;
}

static void check_source(struct self_test *test, enum collect_source source, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(checks) && !is_interrupted(); i++) {
		struct finding finding = { 0 };
		struct trial trial = {
			.dir = test->dir,
			.source = source,
			.event = choose_event(test, &checks[i], &finding),
		};

		if (trial.event)
			checks[i].run(&trial, &finding);
		report(test, name, checks[i].name, trial.event ?: checks[i].event, &finding);
	}
}

/* The module is left as it was found. If a daemon has begun to use it meanwhile, it stays. */
static void check_module(struct self_test *test, bool from_build_tree)
{
	bool was_loaded = !access(COLLECT_DEVICE, F_OK);
	struct finding finding = { 0 };
	struct error err;

	if (driver_load(from_build_tree, &err)) {
		finding_set(&finding, VERDICT_SKIP, "%s", err.text);
		report(test, "module", "all", "", &finding);
		return;
	}
	check_source(test, COLLECT_MODULE, "module");
	if (!was_loaded)
		driver_unload(&err);
}

static void describe_machine(struct self_test *test)
{
	char kinds[EVENT_KINDS_SIZE];
	struct utsname system;

	uname(&system);
	event_catalog_name_kinds(test->catalog, UINT32_MAX, kinds);
	printf("opscope %s on Linux %s, %s\n", OPSCOPE_VERSION, system.release, system.machine);
	printf("CPU: %s, ID %s, %ld online; PMU: %s\n", event_catalog_cpu_name(test->catalog),
	       *event_catalog_cpu_id(test->catalog) ? event_catalog_cpu_id(test->catalog) :
						      "unknown",
	       sysconf(_SC_NPROCESSORS_ONLN), *kinds ? kinds : "none");
	printf("Run by %s; perf_event_paranoid %ld, perf_event_max_sample_rate %ld, nmi_watchdog %ld\n\n",
	       geteuid() ? "an ordinary user" : "root",
	       file_read_long("/proc/sys/kernel/perf_event_paranoid", 0),
	       file_read_long("/proc/sys/kernel/perf_event_max_sample_rate", 0),
	       file_read_long("/proc/sys/kernel/nmi_watchdog", 0));
	fflush(stdout);
}

static int conclude(const struct self_test *test, struct error *err)
{
	const unsigned int *totals = test->totals;

	printf("\n%u passed, %u failed, %u skipped\n", totals[VERDICT_PASS], totals[VERDICT_FAIL],
	       totals[VERDICT_SKIP]);
	fflush(stdout);
	if (totals[VERDICT_FAIL]) {
		error_format(err, 0, "the self-test failed");
		error_remedy(err,
			     "Distrust what failed, and put all of this output in a bug report.");
		return -EIO;
	}
	if (totals[VERDICT_PASS])
		return 0;
	error_format(err, 0, "the self-test could check nothing");
	error_remedy(err, "Run it as root, or lower kernel.perf_event_paranoid to 2.");
	return -EPERM;
}

static int run_in_folder(struct self_test *test, bool from_build_tree, struct error *err)
{
	const char *parent = file_temporary_dir("/tmp");
	AUTO_FREE char *dir = text_format("%s/opscope-self-test-XXXXXX", parent);
	struct error ignored;

	if (!dir)
		return error_nomem(err);
	test->dir = mkdtemp(dir);
	if (!test->dir)
		return error_sys(err, "cannot make a folder in %s", parent);
	describe_machine(test);
	check_counts(test);
	check_source(test, COLLECT_PERF, "perf");
	if (!is_interrupted())
		check_module(test, from_build_tree);
	file_remove_tree(AT_FDCWD, dir, &ignored);
	if (is_interrupted())
		return error_set(err, EINTR, "the self-test was interrupted");
	return conclude(test, err);
}

int self_test_run(bool from_build_tree, struct error *err)
{
	struct self_test test = { 0 };
	sigset_t before;
	int ret = event_catalog_open(&test.catalog, &(struct event_machine){ 0 }, err);

	if (ret)
		return ret;
	/* The names that it needs are its own, so no report is to ask a server. */
	unsetenv("DEBUGINFOD_URLS");
	signal(SIGCHLD, SIG_DFL);
	block_interruptions(&before);
	ret = run_in_folder(&test, from_build_tree, err);
	event_catalog_close(test.catalog);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return ret;
}
