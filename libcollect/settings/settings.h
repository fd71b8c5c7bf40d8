/* What can be chosen about a recording.
 *
 * Each setting is one row of table.c. operf, opctl, daemonrc, oprofiled, opimport and the page's
 * form take its spelling, its check and its help from there, and the row names the member of
 * struct settings that receives the value.
 */
#ifndef LIBCOLLECT_SETTINGS_SETTINGS_H
#define LIBCOLLECT_SETTINGS_SETTINGS_H

#include <popt.h>

#include "libcollect/collector.h"

#define SETTINGS_MAX 64
/* For a value that has to fit daemonrc. */
#define SETTING_MAX_LENGTH 4096
/* popt's codes from here on are settings; a program's own options keep below. */
#define SETTING_FIRST_CODE 1000

enum setting_tool {
	TOOL_OPERF,
	TOOL_OPCTL,
	TOOL_OPROFILED,
	TOOL_OPIMPORT,
	TOOL_PAGE, /* passes them on to opctl; none may name a file */
	TOOL_END
};

enum wanted_source {
	SOURCE_AUTO,
	SOURCE_MODULE,
	SOURCE_PERF
};

/* Read the members freely, and change them only through the functions below. */
struct settings {
	struct collect_config collect; /* whole after settings_complete() */
	const char *session_dir; /* NULL for the default: see settings_session_dir() */
	const char *events; /* NULL for the default */
	enum wanted_source source;
	uint64_t delay_ns;
	uint64_t duration_ns; /* 0 for no limit */
	bool separate_library;
	bool separate_kernel;
	bool separate_thread;
	bool separate_cpu;
	uint64_t buffer_samples;
	uint64_t watershed_samples;
	uint64_t cpu_buffer_samples;
	uint64_t rotate_ns;
	uint64_t rotate_bytes;
	unsigned int kept_sessions;
	const char *verbose;
	uid_t reader;

	enum setting_tool tool;
	char *texts[SETTINGS_MAX]; /* by row; NULL for the default */
	bool given[SETTINGS_MAX];
	char separate[32];
};

enum setting_flags {
	SETTING_SHAPES = 1 << 0, /* a daemon with another value is not the daemon that is wanted */
	SETTING_ONE_RUN = 1 << 1, /* never saved; the daemon ends with the run */
};

enum setting_type {
	SETTING_NOWHERE, /* it is checked and saved, and has no effect */
	SETTING_BOOL,
	SETTING_UINT,
	SETTING_UINT64,
	SETTING_TEXT,
	SETTING_ID_LIST,
};

/* How one tool departs from the row. */
struct setting_spelling {
	const char *option;
	char letter;
	const char *implied; /* the option takes no value, and means this */
	bool adds_up; /* given again, it adds to a comma list */
	const char *help;
};

struct setting {
	const char *option; /* without its dashes; also its name in the calls below */
	const char *argument;
	const char *help;
	unsigned int tools; /* a bit for each enum setting_tool that takes it */
	struct setting_spelling in[TOOL_END];
	const char *bare; /* the value may be left out, and then is this */
	unsigned int flags;

	const char *key; /* in daemonrc; NULL if it has no line of its own there */
	const char *status_label; /* in `opctl --status`; NULL for no line */
	const char *status_default; /* NULL: no line while it is the default */
	const char *form_label; /* NULL if the page's form has no field for it */

	/* Rewrites what was typed on a command line, into text that the caller frees; or NULL. */
	int (*resolve)(const char *text, char **resolved, struct error *err);
	/* Checks @text and gives a number's value; NULL takes any text. */
	int (*parse)(const struct setting *setting, const char *text, uint64_t *value,
		     struct error *err);
	uint64_t max;
	const char *unset; /* the word that brings back the default, if there is one */
	uint64_t usual; /* a number's default */
	struct {
		enum setting_type type;
		size_t offset;
	} member;
};

/* A row with no option ends it. */
extern const struct setting setting_table[];

#define setting_for_each(setting) \
	for (const struct setting *(setting) = setting_table; (setting)->option; (setting)++)

/* There must be such a row. */
const struct setting *setting_named(const char *option);
bool setting_is_for(const struct setting *setting, enum setting_tool tool);

/* Gives every setting its default. */
void settings_init(struct settings *settings, enum setting_tool tool);
/* Leaves the defaults. */
void settings_free(struct settings *settings);

/* Checks and stores a value. The error does not name the setting. */
int settings_store(struct settings *settings, const struct setting *setting, const char *text,
		   struct error *err);
/* The same by name, and the error names the option. */
int settings_set(struct settings *settings, const char *option, const char *text,
		 struct error *err);
/* Adds to a comma list. */
int settings_append(struct settings *settings, const char *option, const char *text,
		    struct error *err);
/* Makes it the default, as if it had never been given. */
void settings_forget(struct settings *settings, const struct setting *setting);
/* Copies what was given in @from. */
int settings_merge(struct settings *settings, const struct settings *from, struct error *err);

/* NULL for the default. */
const char *settings_text(const struct settings *settings, const struct setting *setting);
/* True also if what was given is the default. */
bool settings_was_given(const struct settings *settings, const struct setting *setting);
bool settings_one_run(const struct settings *settings);
const char *settings_session_dir(const struct settings *settings);

/* options.c: the command line. Fills @rows with popt's rows for @tool. */
void settings_options(struct poptOption rows[SETTINGS_MAX], enum setting_tool tool);
/* Takes one of those options by its @code. @value is NULL if there was none. */
int settings_take_option(struct settings *settings, int code, const char *value, struct error *err);
/* The settings that have any of @flags and are not the default, as options on one line. The
 * caller frees it. NULL without memory.
 */
char *settings_describe(const struct settings *settings, unsigned int flags);

/* derive.c: what follows from several settings together. Completes settings->collect, once. */
int settings_complete(struct settings *settings, struct error *err);
int settings_events(const struct settings *settings, struct event_list *events, struct error *err);
/* What reports keep apart by default, with @between between the words; or "". */
void settings_separate(const struct settings *settings, const char *between, char words[32]);

#endif
