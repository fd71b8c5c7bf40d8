/* The table of settings and the checks on their values. */
#include "daemon/settings.h"

#include <ctype.h>
#include <inttypes.h>

#include "libcollect/collector.h"
#include "libdb/session.h"
#include "libutil/text.h"

#define MAX_BUFFER_SAMPLES (1 << 24)
#define MIN_ROTATE_BYTES (64 << 10)

static int as_number(const struct setting *setting, const char *text, uint64_t *value,
		     struct error *err)
{
	return parse_u64(text, 10, !setting->unset, setting->max, "the value", value, err);
}

static int as_seconds(const struct setting *setting, const char *text, uint64_t *value,
		      struct error *err)
{
	return parse_seconds(text, "the value", value, err);
}

static int as_interval(const struct setting *setting, const char *text, uint64_t *value,
		       struct error *err)
{
	int ret = as_seconds(setting, text, value, err);

	if (!ret && *value < NS_PER_SEC)
		return error_set(err, ERANGE, "the value must be at least 1 second");
	return ret;
}

static int as_part_size(const struct setting *setting, const char *text, uint64_t *value,
			struct error *err)
{
	int ret = parse_size(text, "the value", value, err);

	if (!ret && *value < MIN_ROTATE_BYTES)
		return error_set(err, ERANGE, "the value must be at least 64K");
	return ret;
}

static int as_size_or_no(const struct setting *setting, const char *text, uint64_t *value,
			 struct error *err)
{
	return parse_size_or_no(text, "the value", value, err);
}

static int as_ids(const struct setting *setting, const char *text, uint64_t *value,
		  struct error *err)
{
	struct id_list list = { 0 };
	int ret = parse_id_list(text, setting->max, "each number", &list, err);

	vec_free(&list);
	return ret;
}

static int as_source(const struct setting *setting, const char *text, uint64_t *value,
		     struct error *err)
{
	if (strcmp(text, "module") && strcmp(text, "perf"))
		return error_set(err, EINVAL, "\"%s\" is not one of auto, module and perf", text);
	*value = strcmp(text, "perf") ? SOURCE_MODULE : SOURCE_PERF;
	return 0;
}

static int as_range(const struct setting *setting, const char *text, uint64_t *value,
		    struct error *err)
{
	char *end;
	uint64_t first = strtoull(text, &end, 16);

	if (end == text || *end != ',')
		return error_set(err, EINVAL, "\"%s\" is not START,END in hexadecimal", text);
	return parse_u64(end + 1, 16, first, UINT64_MAX, "the end", value, err);
}

static int as_topics(const struct setting *setting, const char *text, uint64_t *value,
		     struct error *err)
{
	static char *const topics[] = { "all",	  "sfile", "arcs", "samples",
					"module", "misc",  "ext",  NULL };
	char *rest = strdupa(text), *unknown;

	while (*rest)
		if (getsubopt(&rest, topics, &unknown) < 0)
			return error_set(
				err, EINVAL,
				"\"%s\" is not one of all, sfile, arcs, samples, module, misc and ext",
				unknown);
	return 0;
}

#define SEPARATE(word, key)                                                                        \
	{                                                                                          \
		"separate-" word, key, "0", as_number, 1, SETTING_SHAPES | SETTING_DAEMON_ONLY, 0, \
			"0|1", "split reports by " word                                            \
	}

const struct setting setting_table[SET_END] = {
	[SET_SESSION_DIR] = { "session-dir", "SESSION_DIR", NULL, NULL, 0, 0, 0, "DIR",
			      "keep the profile here, not in " DB_SYSTEM_DIR },
	[SET_EVENTS] = { "event", NULL, "default", NULL, 0, SETTING_SHAPES, 'e', "SPEC",
			 "sample NAME[:count[:mask[:kernel[:user]]]]; repeatable" },
	[SET_FREQUENCY] = { "frequency", "FREQUENCY", "0", as_number, COLLECT_MAX_FREQUENCY,
			    SETTING_SHAPES, 0, "HZ",
			    "samples a second, in place of the events' counts" },
	[SET_SEPARATE_LIB] = SEPARATE("lib", "SEPARATE_LIB"),
	[SET_SEPARATE_KERNEL] = SEPARATE("kernel", "SEPARATE_KERNEL"),
	[SET_SEPARATE_THREAD] = SEPARATE("thread", "SEPARATE_THREAD"),
	[SET_SEPARATE_CPU] = SEPARATE("cpu", "SEPARATE_CPU"),
	[SET_VMLINUX] = { "vmlinux", "VMLINUX", "none", NULL, 0, SETTING_SHAPES, 0, "FILE",
			  "the uncompressed kernel, for its lines and code" },
	[SET_KERNEL_RANGE] = { "kernel-range", "KERNEL_RANGE", "", as_range, 0, 0, 0, "START,END",
			       "accepted; the running kernel tells its own range" },
	[SET_IMAGE] = { "image", "IMAGE_FILTER", "all", NULL, 0, SETTING_SHAPES, 'i', "LIST|all",
			"keep only the samples of these binaries" },
	[SET_CALLGRAPH] = { "callgraph", "CALLGRAPH", "0", as_number, COLLECT_MAX_DEPTH,
			    SETTING_SHAPES, 'c', "DEPTH", "record stacks this deep; 0 for none" },
	[SET_OFF_CPU] = { "off-cpu", "OFF_CPU", "0", as_number, 1, SETTING_SHAPES | SETTING_SWITCH,
			  0, "0|1", "also record waits, with stacks" },
	[SET_OFF_CPU_RATE] = { "off-cpu-rate", "OFF_CPU_RATE", "0", as_number,
			       COLLECT_MAX_WAIT_STACK_RATE, SETTING_SHAPES, 0, "HZ",
			       "how many waits a second get their stacks (2000)" },
	[SET_DATA_ADDRESS] = { "data-address", "DATA_ADDRESS", "0", as_number, 1,
			       SETTING_SHAPES | SETTING_SWITCH, 0, "0|1",
			       "record the memory that each sample touched" },
	[SET_CPUS] = { "cpu-list", "CPU_LIST", "all", as_ids, MAX_CPU_ID, SETTING_SHAPES, 0,
		       "LIST|all", "sample only these CPUs" },
	[SET_SOURCE] = { "source", "SOURCE", "auto", as_source, 0, SETTING_SHAPES, 0,
			 "auto|module|perf", "where samples come from" },
	[SET_TIME_SLICES] = { "time-slices", "TIME_SLICES", "0", as_number, COLLECT_MAX_SLICE_MS,
			      SETTING_SHAPES, 0, "MS", "keep samples apart in slices of time" },
	[SET_KEEP_BINARIES] = { "keep-binaries", "KEEP_BINARIES", NULL, as_size_or_no, 0,
				SETTING_SHAPES, 0, "SIZE|no",
				"room for copies of the sampled binaries (2G)" },
	[SET_ROTATE_TIME] = { "rotate-time", "ROTATE_TIME", "0", as_interval, 0, SETTING_SHAPES, 0,
			      "SECONDS", "begin a new session this often; 0 for never" },
	[SET_ROTATE_SIZE] = { "rotate-size", "ROTATE_SIZE", "0", as_part_size, 0, SETTING_SHAPES, 0,
			      "SIZE", "begin a new session at this size; 0 for never" },
	[SET_KEEP_SESSIONS] = { "keep-sessions", "KEEP_SESSIONS", NULL, as_number, 100000,
				SETTING_SHAPES, 0, "N", "how many rotated sessions to keep (48)" },
	[SET_BUFFER_SIZE] = { "buffer-size", "BUF_SIZE", "0", as_number, MAX_BUFFER_SAMPLES,
			      SETTING_SHAPES, 0, "SAMPLES", "the room in all the rings together" },
	[SET_WATERSHED] = { "buffer-watershed", "BUF_WATERSHED", "0", as_number, MAX_BUFFER_SAMPLES,
			    SETTING_SHAPES, 0, "SAMPLES",
			    "wake the daemon when this much of that room is left" },
	[SET_CPU_BUFFER_SIZE] = { "cpu-buffer-size", "CPU_BUF_SIZE", "0", as_number,
				  MAX_BUFFER_SAMPLES, SETTING_SHAPES, 0, "SAMPLES",
				  "the room in each CPU's ring" },
	[SET_COLLECTORS] = { "collectors", "COLLECTORS", "0", as_number, COLLECT_MAX_LANES,
			     SETTING_SHAPES, 0, "N",
			     "share the CPUs among N collectors; 0 chooses" },
	[SET_PIDS] = { "pid", NULL, NULL, as_ids, MAX_PID, SETTING_ONE_RUN, 0, "LIST",
		       "for this run, only these processes and their new children" },
	[SET_CGROUP] = { "cgroup", NULL, NULL, NULL, 0, SETTING_ONE_RUN, 0, "PATH",
			 "for this run, only this control group" },
	[SET_DURATION] = { "duration", NULL, NULL, as_seconds, 0, SETTING_ONE_RUN, 0, "SECONDS",
			   "end this run after so long" },
	[SET_VERBOSE] = { "verbose", NULL, NULL, as_topics, 0, 0, 'V', "TOPICS",
			  "write details to the log" },
	[SET_READER] = { "reader", NULL, "0", as_number, UINT32_MAX - 1,
			 SETTING_SHAPES | SETTING_DAEMON_ONLY, 0, "UID",
			 "the user on whose behalf this runs" },
};

/* A value must come back from a line of daemonrc as it went in. */
static int check_text(const char *text, struct error *err)
{
	if (!*text)
		return error_set(err, EINVAL, "the value is empty");
	if (strlen(text) > SETTING_MAX_LENGTH)
		return error_set(err, E2BIG, "the value is over %d bytes long", SETTING_MAX_LENGTH);
	for (; *text; text++)
		if (iscntrl((unsigned char)*text))
			return error_set(err, EINVAL, "the value holds a control character");
	return 0;
}

int settings_set(struct settings *settings, enum setting_id id, const char *text, struct error *err)
{
	const struct setting *setting = &setting_table[id];
	uint64_t value = 0;
	char *copy = NULL;

	text = text ?: setting->flags & SETTING_SWITCH ? "1" : "all";
	if (!setting->unset || (*text && strcmp(text, setting->unset))) {
		int ret = check_text(text, err);

		if (!ret && setting->parse)
			ret = setting->parse(setting, text, &value, err);
		if (ret) {
			error_prefix(err, "--%s", setting->option);
			return ret;
		}
		copy = strdup(text);
		if (!copy)
			return error_nomem(err);
	}
	free(settings->text[id]);
	settings->text[id] = copy;
	settings->value[id] = value;
	settings->given[id] = true;
	return 0;
}

int settings_append(struct settings *settings, enum setting_id id, const char *text,
		    struct error *err)
{
	AUTO_FREE char *list = NULL;

	if (!settings->given[id])
		return settings_set(settings, id, text, err);
	list = text_format("%s,%s", settings->text[id] ?: setting_table[id].unset, text);
	return list ? settings_set(settings, id, list, err) : error_nomem(err);
}

int settings_merge(struct settings *settings, const struct settings *from, struct error *err)
{
	int ret = 0;

	for (int id = 0; id < SET_END && !ret; id++)
		if (from->given[id])
			ret = settings_set(settings, id, from->text[id] ?: "", err);
	return ret;
}

void settings_free(struct settings *settings)
{
	for (int id = 0; id < SET_END; id++)
		free(settings->text[id]);
	memset(settings, 0, sizeof(*settings));
}

void settings_options(struct poptOption rows[SET_END + 1], bool for_daemon)
{
	for (int id = 0; id < SET_END; id++) {
		const struct setting *setting = &setting_table[id];

		if (!for_daemon && setting->flags & SETTING_DAEMON_ONLY)
			continue;
		*rows++ = (struct poptOption){
			.longName = setting->option,
			.shortName = for_daemon && id != SET_VERBOSE ? 0 : setting->letter,
			.argInfo = POPT_ARG_STRING |
				   (id == SET_VERBOSE || setting->flags & SETTING_SWITCH ?
					    POPT_ARGFLAG_OPTIONAL :
					    0),
			.val = id + 1,
			.descrip = setting->help,
			.argDescrip = setting->argument,
		};
	}
	*rows = (struct poptOption)POPT_TABLEEND;
}

char *settings_describe(const struct settings *settings, unsigned int flag)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	for (int id = 0; id < SET_END; id++)
		if (settings->text[id] && setting_table[id].flags & flag)
			fprintf(out, "%s--%s=%s", ftell(out) ? " " : "", setting_table[id].option,
				settings->text[id]);
	fclose(out);
	return text;
}

bool settings_one_run(const struct settings *settings)
{
	for (int id = 0; id < SET_END; id++)
		if (settings->text[id] && setting_table[id].flags & SETTING_ONE_RUN)
			return true;
	return false;
}

const char *settings_session_dir(const struct settings *settings)
{
	return settings->text[SET_SESSION_DIR] ?: DB_SYSTEM_DIR;
}

int settings_events(const struct settings *settings, struct event_list *events, struct error *err)
{
	return event_list_parse(events, settings->text[SET_EVENTS] ?: "default", EVENT_SAMPLING,
				err);
}

void settings_separate(const struct settings *settings, const char *between, char words[32])
{
	static const char *const names[] = { "library", "kernel", "thread", "cpu" };
	char *end = words;

	*end = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (settings->value[SET_SEPARATE_LIB + i])
			end = stpcpy(stpcpy(end, end == words ? "" : between), names[i]);
}

static void print_events(const struct settings *settings, FILE *out)
{
	struct event_list events = { 0 };
	struct error err;

	if (settings_events(settings, &events, &err))
		fprintf(out, "Events unusable: %s\n", err.text);
	for (size_t i = 0; i < events.count; i++) {
		AUTO_FREE char *spec = event_spec(&events.items[i]);

		fprintf(out, "Event %zu: %s\n", i, spec ?: events.items[i].name);
	}
	event_list_free(&events);
}

void settings_print(const struct settings *settings, FILE *out)
{
	static const struct {
		enum setting_id id;
		const char *label;
		const char *otherwise; /* NULL: no line */
	} lines[] = {
		{ SET_VMLINUX, "vmlinux file", "none" },
		{ SET_IMAGE, "Image filter", "none" },
		{ SET_CALLGRAPH, "Call-graph depth", "0" },
		{ SET_OFF_CPU, "Off-CPU time", NULL },
		{ SET_OFF_CPU_RATE, "Stacks of waits (Hz)", NULL },
		{ SET_DATA_ADDRESS, "Data addresses", NULL },
		{ SET_BUFFER_SIZE, "Buffer size", NULL },
		{ SET_WATERSHED, "CPU buffer watershed", NULL },
		{ SET_CPU_BUFFER_SIZE, "CPU buffer size", NULL },
		{ SET_FREQUENCY, "Frequency (Hz)", NULL },
		{ SET_CPUS, "CPUs", NULL },
		{ SET_PIDS, "Processes", NULL },
		{ SET_CGROUP, "Control group", NULL },
		{ SET_DURATION, "Duration (s)", NULL },
		{ SET_SOURCE, "Source wanted", NULL },
		{ SET_TIME_SLICES, "Time slices (ms)", NULL },
		{ SET_KEEP_BINARIES, "Keep binaries", NULL },
		{ SET_ROTATE_TIME, "Rotate every (s)", NULL },
		{ SET_ROTATE_SIZE, "Rotate at size", NULL },
		{ SET_KEEP_SESSIONS, "Keep sessions", NULL },
	};
	char separate[32];

	fprintf(out, "Session-dir: %s\n", settings_session_dir(settings));
	print_events(settings, out);
	settings_separate(settings, " ", separate);
	fprintf(out, "Separate options: %s\n", *separate ? separate : "none");
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		const char *text = settings->text[lines[i].id] ?: lines[i].otherwise;

		if (text)
			fprintf(out, "%s: %s\n", lines[i].label, text);
	}
}
