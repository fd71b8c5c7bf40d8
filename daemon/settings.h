/* What can be chosen about a recording. One table serves opctl's options, daemonrc's keys and
 * oprofiled's options, so a value passes the same check wherever it comes from.
 */
#ifndef DAEMON_SETTINGS_H
#define DAEMON_SETTINGS_H

#include <popt.h>
#include <stdio.h>

#include "events/event.h"

#define SETTING_MAX_LENGTH 4096
#define DEFAULT_KEPT_SESSIONS 48

enum setting_id {
	SET_SESSION_DIR,
	SET_EVENTS,
	SET_FREQUENCY,
	SET_SEPARATE_LIB,
	SET_SEPARATE_KERNEL,
	SET_SEPARATE_THREAD,
	SET_SEPARATE_CPU,
	SET_VMLINUX,
	SET_KERNEL_RANGE,
	SET_IMAGE,
	SET_CALLGRAPH,
	SET_OFF_CPU,
	SET_OFF_CPU_RATE,
	SET_DATA_ADDRESS,
	SET_CPUS,
	SET_SOURCE,
	SET_TIME_SLICES,
	SET_KEEP_BINARIES,
	SET_ROTATE_TIME,
	SET_ROTATE_SIZE,
	SET_KEEP_SESSIONS,
	SET_BUFFER_SIZE,
	SET_WATERSHED,
	SET_CPU_BUFFER_SIZE,
	SET_COLLECTORS,
	SET_PIDS,
	SET_CGROUP,
	SET_DURATION,
	SET_VERBOSE,
	SET_READER,
	SET_END
};

/* The values of SET_SOURCE. */
enum {
	SOURCE_AUTO,
	SOURCE_MODULE,
	SOURCE_PERF
};

enum setting_flags {
	SETTING_SHAPES = 1 << 0, /* a daemon with another value is not the daemon that is wanted */
	SETTING_ONE_RUN = 1 << 1, /* never saved; the daemon ends with the run */
	SETTING_DAEMON_ONLY = 1 << 2, /* not among opctl's options */
	SETTING_SWITCH = 1 << 3, /* with no value it is 1 */
};

struct setting {
	const char *option;
	const char *key; /* in daemonrc; NULL if it has no line of its own there */
	const char *unset; /* the word for the default, if there is one */
	int (*parse)(const struct setting *setting, const char *text, uint64_t *value,
		     struct error *err);
	uint64_t max;
	unsigned int flags;
	char letter; /* opctl's */
	const char *argument;
	const char *help;
};

extern const struct setting setting_table[SET_END];

/* Zeroed, it holds the defaults. */
struct settings {
	char *text[SET_END]; /* NULL for the default */
	uint64_t value[SET_END]; /* of numbers, bytes, ns and choices; 0 for the default */
	bool given[SET_END];
};

/* @text is NULL for an option that was given with no value. */
int settings_set(struct settings *settings, enum setting_id id, const char *text,
		 struct error *err);
/* Adds to a comma list. */
int settings_append(struct settings *settings, enum setting_id id, const char *text,
		    struct error *err);
/* Copies what was given in @from. */
int settings_merge(struct settings *settings, const struct settings *from, struct error *err);
void settings_free(struct settings *settings);

/* Fills @rows with popt's rows, whose values are the id plus 1. */
void settings_options(struct poptOption rows[SET_END + 1], bool for_daemon);
/* The settings that have @flag and are not the default, as options on one line. The caller frees
 * it. NULL without memory.
 */
char *settings_describe(const struct settings *settings, unsigned int flag);
bool settings_one_run(const struct settings *settings);
const char *settings_session_dir(const struct settings *settings);
int settings_events(const struct settings *settings, struct event_list *events, struct error *err);
/* The words of the SET_SEPARATE_* that are on, with @between between them; or "". */
void settings_separate(const struct settings *settings, const char *between, char words[32]);
/* The lines of `opctl --status` that tell the settings: OProfile's first. */
void settings_print(const struct settings *settings, FILE *out);

#endif
