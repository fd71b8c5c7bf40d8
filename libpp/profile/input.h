/* What to load: which samples, from where, and how much of each to keep apart. */
#ifndef LIBPP_PROFILE_INPUT_H
#define LIBPP_PROFILE_INPUT_H

#include "libpp/profile/moment.h"
#include "libpp/profile/spec.h"
#include "libpp/profile/windows.h"
#include "libsym/demangle.h"

/* What OProfile's layouts keep apart, as --separate and --merge choose. */
enum pp_split {
	PP_SPLIT_LIBRARY = 1 << 0, /* a library's samples, by the application that ran it */
	PP_SPLIT_KERNEL = 1 << 1, /* the kernel's, likewise */
	PP_SPLIT_PROCESS = 1 << 2,
	PP_SPLIT_THREAD = 1 << 3,
	PP_SPLIT_CPU = 1 << 4,
	PP_SPLIT_UNIT_MASK = 1 << 5,
	PP_SPLIT_IMAGES = PP_SPLIT_LIBRARY | PP_SPLIT_KERNEL,
	PP_SPLIT_TASKS = PP_SPLIT_PROCESS | PP_SPLIT_THREAD,
};

/* These add the bits of a list such as "library,cpu" to *@split. */
int pp_separate_parse(const char *list, unsigned int *split, struct error *err);
int pp_merge_parse(const char *list, unsigned int *split, struct error *err);

/* What the user chooses. Zeroed, it is all of the default session with its names mangled. */
struct pp_input {
	struct pp_spec spec;
	char *session_dir; /* NULL unless given; so is root */
	char *root;
	struct pp_words image_path;
	struct pp_moment since;
	struct pp_moment until;
	const struct pp_windows *windows; /* if set, only what the trace has within these */
	bool salvage;
	bool sessions_are_runs; /* but for what was recorded as runs already */
	bool exclude_dependent;
	unsigned int merge; /* enum pp_split */
	unsigned int separate; /* enum pp_split, if has_separate: in place of the session's */
	bool has_separate;

	enum sym_demangle demangle;
	bool no_inline;
	bool interpreter_frames; /* keep the native ones beside those of the language */
	bool hides_arguments; /* of commands, as they may hold secrets */
	bool notes_files; /* name each sample file and binary that is read */
	bool omits_stored_notes; /* as the recorder has told them to the same user */
	/* Called now and then during long work, and with NULL when that ends. May be NULL. */
	void (*progress)(const char *activity);
};

static inline bool pp_input_has_time_range(const struct pp_input *input)
{
	return input->since.kind != PP_MOMENT_NONE || input->until.kind != PP_MOMENT_NONE;
}

/* Whether it names the images that it wants. */
static inline bool pp_input_names_images(const struct pp_input *input)
{
	const struct pp_words *values = input->spec.values;

	return values[PP_TAG_IMAGE].count || values[PP_TAG_LIB_IMAGE].count ||
	       values[PP_TAG_PATH].count;
}

static inline bool pp_input_chooses_code(const struct pp_input *input)
{
	return pp_input_names_images(input) || input->spec.values[PP_TAG_IMAGE_EXCLUDE].count ||
	       input->exclude_dependent;
}

/* Whether it chooses by more than a tick knows, which is a thread and its program. */
bool pp_input_splits_ticks(const struct pp_input *input);
/* Whether it may take only some of a thread's samples, other than by their time. */
bool pp_input_splits_threads(const struct pp_input *input);
/* Whether it may take only some of its sessions' samples, other than by their time. */
bool pp_input_splits_sessions(const struct pp_input *input);

/* What a report sets side by side. */
enum pp_columns {
	PP_COLUMNS_OF_EVENTS,
	PP_COLUMNS_AS_SPLIT, /* events, or else the threads or CPUs of enum pp_split */
	PP_COLUMNS_OF_XML, /* events and the split's CPUs at once; its threads are kept apart */
};

#define PP_TRACED(kind) (1U << (kind))
#define PP_MOST_LABELS 64

/* What a report looks at. All else is summed as it is read, so memory follows the result. */
struct pp_needs {
	bool symbols; /* open the binaries and name each location */
	bool stacks; /* keep callers, and OProfile's arcs */
	bool only_graph; /* stacks are read only by pp_graph_build(), so they may have gaps */
	bool keys_of_stacks; /* without these, a growing profile's frames get no activity */
	bool keys_of_callers; /* some of those mean little without stacks */
	bool only_functions; /* with symbols: one of a function's addresses stands for them all */
	/* The labels to keep apart. pp_needs_add_label() says which there are. */
	const char *labels[PP_MOST_LABELS];
	size_t label_count;
	/* It asks for more than who ran. So ticks, which every part has, cannot give it "time". */
	bool more_than_ticks;
	bool time_is_optional; /* a part without slices then gives none, and is no error */
	bool machine_code; /* an interpreter's native frames, and not those of its language */
	bool all_binaries; /* with stacks and symbols: also of the frames that are left out */
	bool is_compared; /* so addresses that differ from run to run tell nothing apart */
	bool origins; /* fill in the profile's */
	unsigned int traced; /* PP_TRACED() of each kind of entry that the profile's trace gets */
	size_t most_traced; /* after so many it gets only processes; or 0 */
	enum pp_columns columns;
	bool only_chosen_symbols; /* even totals lack the samples of the others */
	bool chooses_waiters; /* see pp_selection_has_function() */
};

/* The fields of struct pp_context are kept by the names host, run (the repeat), rank, pid, tid (with
 * the thread's name), cpu, time, data, latency (with data and level) and wait (with file, the lock as
 * data, and the wakers). Any other name is the key of a struct db_label. @name must last.
 */
void pp_needs_add_label(struct pp_needs *needs, const char *name);
bool pp_needs_label(const struct pp_needs *needs, const char *name);
/* Whether the report cannot do without rows of time. */
bool pp_needs_time(const struct pp_needs *needs);

#endif
