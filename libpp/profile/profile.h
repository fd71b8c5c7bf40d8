/* A loaded profile: the samples that a specification chooses, summed over sessions and parts.
 *
 * Parts are read one at a time, and whatever the caller did not ask to keep apart is summed as it
 * is read, so memory follows the result. Everything here is read-only for callers, and lives until
 * pp_profile_free(). Strings are never NULL unless that is said, and equal strings of one profile
 * are equal pointers. Each index counts from 0 within its kind, for use in side arrays.
 */
#ifndef LIBPP_PROFILE_PROFILE_H
#define LIBPP_PROFILE_PROFILE_H

#include "libdb/coverage.h"
#include "libpp/profile/options.h"
#include "libsym/sym.h"
#include "libutil/intern.h"

struct pp_event {
	uint32_t index;
	const char *name;
	const char *label; /* the name, with as much of the rest as tells it from the others */
	const char *description;
	const char *mask_description;
	uint64_t count;
	uint64_t unit_mask;
	uint64_t config;
	uint32_t flags; /* enum db_event_flags */
	/* Of the chosen samples. */
	uint64_t samples;
	uint64_t weight;
	/* Of the whole recordings. */
	uint64_t losses[DB_LOSS_END + 1]; /* the last is for causes that a later release knows */
	uint64_t totals[DB_TOTAL_END];
};

enum pp_binary_state {
	PP_BINARY_NONE, /* not sought, or of a kind that has no file */
	PP_BINARY_FOUND,
	PP_BINARY_MISSING,
	PP_BINARY_CHANGED,
};

struct pp_image {
	uint32_t index;
	const char *name; /* the recorded path, or such as vmlinux and "anon (tgid:1 range:...)" */
	const char *short_name; /* without the folder */
	struct db_image record; /* but for its head and path */
	struct sym_recorded recorded; /* for the kinds that have a file; else its path is NULL */
	/* With PP_LOAD_SYMBOLS. */
	enum pp_binary_state state;
	struct sym_image *binary; /* NULL unless it was found */
};

struct pp_symbol {
	uint32_t index;
	struct pp_image *image;
	const char *name; /* as shown; the image's name and the reason if !is_named */
	const char *mangled;
	uint64_t address; /* link-time where the binary was found; otherwise an offset */
	uint64_t size;
	const struct sym_symbol *function; /* NULL unless the name came from the binary */
	bool is_named; /* else it gathers the samples of its image that no symbol covers */
	bool is_inlined; /* a function's body in others; it has no address */
	bool is_selected; /* by --include-symbols and --exclude-symbols */
};

/* One address in an image. */
struct pp_location {
	uint32_t index;
	bool is_return; /* symbols and lines are those of the byte before */
	bool has_address; /* address is link-time; otherwise it repeats the offset */
	struct pp_image *image;
	uint64_t offset;
	/* With PP_LOAD_SYMBOLS, after which the symbol is never NULL. */
	uint64_t address;
	const struct pp_symbol *symbol;
};

enum pp_activity {
	PP_COMPUTATION,
	PP_MPI,
	PP_OPENMP, /* in the runtime itself, which is mostly waiting */
};

/* A location and the stack above it. A caller has a lower index than its callees. */
struct pp_frame {
	const struct pp_frame *caller; /* always NULL without PP_LOAD_STACKS */
	const struct pp_location *location;
	uint32_t index;
	bool is_cut; /* it had callers that were not recorded */
	uint8_t activity; /* with PP_LOAD_ACTIVITY */
};

/* Everything about a sample but its code. What was not kept apart is DB_ANY, NULL or "". */
struct pp_context {
	const struct pp_event *event;
	/* What the view files the sample under: the executable, or the sampled image itself. */
	const struct pp_image *application;
	const struct pp_image *executable;
	const char *host;
	const char *process_name;
	const char *thread_name;
	const char *region;
	const struct pp_location
		*data; /* what was touched, or the lock; its symbol is a variable */
	const char *file; /* that was waited for; may be NULL */
	const char *level; /* of the memory that served the data; may be NULL */
	uint32_t latency; /* cycles; 0 if unknown */
	uint32_t wait; /* enum db_wait_kind, for an event of waits */
	uint64_t time; /* ns since 1970 at which its slice or tick begins; 0 if not kept */
	uint32_t rank;
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	uint32_t column;
};

struct pp_count {
	uint64_t samples;
	/* The sum of their periods, or their number where there is no period. Shares come from
	 * this, as a sample at a set frequency can stand for any number of events.
	 */
	uint64_t weight;
};

static inline void pp_count_add(struct pp_count *sum, struct pp_count count)
{
	sum->samples += count.samples;
	sum->weight += count.weight;
}

static inline void pp_counts_add(struct pp_count *sums, const struct pp_count *counts, size_t size)
{
	for (size_t i = 0; i < size; i++)
		pp_count_add(&sums[i], counts[i]);
}

static inline bool pp_counts_any(const struct pp_count *counts, size_t size)
{
	while (size && !counts[size - 1].samples)
		size--;
	return size;
}

struct pp_sample {
	const struct pp_context *context;
	const struct pp_frame *frame; /* the innermost */
	struct pp_count count;
};

struct pp_samples {
	struct pp_sample *items;
	size_t count;
	size_t capacity;
};

/* One group of the side-by-side columns. What the view does not split is DB_ANY. */
struct pp_column {
	const struct pp_event *event;
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	struct pp_count total;
};

enum pp_load_flags {
	PP_LOAD_SYMBOLS = 1 << 0, /* open the binaries and name each location */
	PP_LOAD_STACKS = 1 << 1, /* keep callers, and OProfile's arcs */
	/* Fields of struct pp_context to keep apart, whatever the view. */
	PP_LOAD_HOST = 1 << 2,
	PP_LOAD_RANK = 1 << 3,
	PP_LOAD_PROCESS = 1 << 4, /* pid */
	PP_LOAD_THREAD = 1 << 5, /* tid and thread_name */
	PP_LOAD_CPU = 1 << 6,
	PP_LOAD_REGION = 1 << 7,
	PP_LOAD_DATA = 1 << 8,
	PP_LOAD_TIME = 1 << 9,
	/* With PP_LOAD_TIME: where there are no slices, read the ticks, whose code is unknown. */
	PP_LOAD_TICKS = 1 << 10,
	/* Columns. By default the view decides, and may split them in only one way. */
	PP_LOAD_EVENT_COLUMNS = 1 << 11, /* one for each event, whatever the view */
	PP_LOAD_XML_COLUMNS = 1 << 12, /* by event and CPU at once, and never by thread */
	PP_LOAD_SELECTED = 1 << 13, /* drop the samples of symbols that are not selected */
	PP_LOAD_WAITS = 1 << 14, /* wait, file and the lock as data; and the peaks and wakers */
	PP_LOAD_LATENCY = 1 << 15, /* latency and level */
	PP_LOAD_SLICES = 1 << 17, /* with PP_LOAD_TIME: where there are no slices, keep no time */
	PP_LOAD_ACTIVITY = 1 << 16 | PP_LOAD_SYMBOLS | PP_LOAD_STACKS,
};

/* The facts of DB_META: the first part's that gives each, or "". */
struct pp_machine {
	const char *host;
	const char *arch;
	const char *kernel;
	const char *cpu_model;
	const char *cpu_type;
	const char *cpu_mhz;
	const char *cpu_count;
	const char *cpu_features;
	const char *command;
	const char *source;
	const char *stack_depth;
};

struct pp_store;

struct pp_profile {
	const struct pp_options *options;
	const struct pp_spec *spec;
	const char *session_dir; /* holds DB_SAMPLES and DB_BINARIES; inside the archive, if any */
	VEC(const char *) sessions; /* the folders that were read */
	struct sym_search search;
	struct pp_machine machine;
	uint64_t start; /* ns since 1970; 0 if unknown */
	uint64_t duration; /* ns in which any part was being recorded */
	uint64_t slice_ns; /* the longest that a part has; 0 if none has slices */
	const struct pp_image *launched; /* the program that operf started, or NULL */
	unsigned int split; /* enum pp_split: the view */
	bool has_stacks; /* a part was recorded with them */
	struct pp_count cut; /* with PP_LOAD_STACKS: the samples whose stacks are not whole */
	uint64_t losses[DB_LOSS_END + 1]; /* those that concern all events */
	struct db_coverage coverage; /* of the whole recordings */

	VEC(struct pp_event *) events; /* some may have no samples */
	VEC(struct pp_image *) images;
	VEC(struct pp_symbol *) symbols;
	VEC(struct pp_location *) locations;
	VEC(struct pp_frame *) frames;
	VEC(struct pp_column) columns; /* at least one */
	struct pp_samples samples; /* at least one */
	/* From OProfile, which kept no stacks: frame->caller called frame, count.samples times. */
	struct pp_samples arcs;
	/* For each context: how many waits began, and as the weight the longest. They have no code. */
	struct pp_samples peaks;
	/* The context waited for a lock until the frame, of another thread, woke it. */
	struct pp_samples wakers;

	/* Warnings for the program to print: losses, missing binaries and so on. Later lookups
	 * can add to them, so print them last.
	 */
	VEC(const char *) notes;
	struct pp_store *store;
};

/* @spec is one of @options's, and both must outlive the profile. @flags are enum pp_load_flags.
 * -ENODATA, with the likely reason, if no sample is chosen.
 */
int pp_profile_load(struct pp_profile **out, const struct pp_options *options,
		    const struct pp_spec *spec, unsigned int flags, struct error *err);
/* Accepts NULL. */
void pp_profile_free(struct pp_profile *profile);

/* A descriptor of profile->sessions.items[@index], as db_session_open() gives it. */
int pp_profile_open_session(const struct pp_profile *profile, size_t index, struct error *err);

/* Adds to the notes, unless the same is there. 0 or -ENOMEM. */
int pp_profile_note(struct pp_profile *profile, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds what spoiled lookups so far, such as a stale debug file. 0 or -ENOMEM. */
int pp_profile_note_lookups(struct pp_profile *profile);
/* The profile's copy of a string. NULL without memory. */
const char *pp_profile_string(struct pp_profile *profile, const char *format, ...)
	PRINTF_LIKE(2, 3);

/* Over all events: the losses of one cause, and those of every cause that counts samples. */
uint64_t pp_profile_losses(const struct pp_profile *profile, enum db_loss cause);
uint64_t pp_profile_lost_samples(const struct pp_profile *profile);

/* The first event with samples that has all of @flags, or NULL. */
const struct pp_event *pp_profile_event(const struct pp_profile *profile, uint32_t flags);
/* The event that stands for CPU time: a clock, or else cycles. NULL if none has samples. */
const struct pp_event *pp_profile_clock(const struct pp_profile *profile);
/* The samples of every event but waits. */
uint64_t pp_profile_busy_samples(const struct pp_profile *profile);

bool pp_image_is_kernel(const struct pp_image *image);
/* The kernel, the C library and the like, which work on their caller's behalf. */
bool pp_image_is_system(const struct pp_image *image);
/* The application under which the view @split files code of @image that @executable ran. */
const struct pp_image *pp_image_application(const struct pp_image *image,
					    const struct pp_image *executable, unsigned int split);
/* What to multiply its weights by for the events that occurred: above 1 if it shared a counter. */
double pp_event_scale(const struct pp_event *event);

/* With PP_LOAD_SYMBOLS. The file is NULL if there is no line. */
struct sym_line pp_location_line(const struct pp_location *location);
/* The line of its first address. */
struct sym_line pp_symbol_line(const struct pp_symbol *symbol);

#endif
