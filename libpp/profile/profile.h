/* A loaded profile: the samples that an input chooses, summed over sessions and parts. A sample is
 * labels, a stack and values.
 *
 * It is read-only, and all in it lives until pp_profile_free(). Strings are never NULL unless that
 * is said, and equal strings of one profile are equal pointers. Each index counts from 0 within its
 * kind, for use in side arrays. Throughout libpp a lack of memory stops the program: see must.h.
 */
#ifndef LIBPP_PROFILE_PROFILE_H
#define LIBPP_PROFILE_PROFILE_H

#include "libdb/coverage.h"
#include "libdb/trace.h"
#include "libpp/profile/input.h"
#include "libpp/profile/notes.h"
#include "libsym/sym.h"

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
	uint64_t parts_hash; /* of the numbers of those that recorded it */
	size_t last_part; /* the number of the last of them, from 1 */
	bool is_second_of_name; /* a part has it after another event of its name and mask */
	size_t recordings; /* that followed each other in time */
	uint64_t last_grid; /* the grid_start of the last of them */
	uint64_t last_start; /* of the last part */
	bool has_recordings_side_by_side; /* as ranks are, or merged ones may be */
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

/* The files of glibc and musl, with their loaders. */
#define PP_C_LIBRARY_GLOBS                                                                       \
	"libc.so*", "libc.musl-*", "libc-[0-9]*.so*", "libpthread.so*", "libpthread-[0-9]*.so*", \
		"ld-linux*.so*", "ld-musl-*.so*", "ld-[0-9]*.so*", "ld64.so*"

struct pp_image {
	uint32_t index;
	const char *name; /* the recorded path, or such as vmlinux and "anon (tgid:1 range:...)" */
	const char *short_name; /* without the folder */
	struct db_image record; /* but for its head and path */
	struct sym_recorded recorded; /* for the kinds that have a file; else its path is NULL */
	uint64_t first_recorded; /* the start of the earliest part that has it; 0 if unknown */
	bool is_kernel; /* or a module */
	bool is_system; /* the kernel, the C library and the like, which work for their caller */
	/* With symbols. */
	enum pp_binary_state state;
	struct sym_image *binary; /* NULL unless it was found */
};

/* Whose a function of Python or Java is. The higher, the nearer to the user. */
enum pp_owner {
	PP_OWNER_NONE,
	PP_OWNER_LANGUAGE, /* its standard library's */
	PP_OWNER_PACKAGE,
	PP_OWNER_PROGRAM,
};

struct pp_symbol {
	uint32_t index;
	const struct pp_image *image;
	const char *name; /* demangled; the image's name and the reason if !is_named */
	const char *mangled;
	const char *scope; /* see sym_inlined_scope(); name begins with it */
	uint64_t address; /* link-time where the binary was found; otherwise an offset */
	uint64_t size;
	const struct sym_symbol *function; /* NULL unless the name came from the binary */
	const struct sym_inlined
		*inlined; /* for a function's body in others, one of those bodies */
	struct sym_line recorded_line; /* the lowest that its locations have; or zeroed */
	enum pp_owner owner; /* if it is from a runtime */
	bool is_from_runtime; /* such as Python's or Java's: it has lines, but no address or size */
	bool is_named; /* else it gathers the samples of its image that no symbol covers */
};

/* One address in an image. */
struct pp_location {
	uint32_t index;
	bool is_return; /* symbols and lines are those of the byte before */
	bool has_address; /* address is link-time; otherwise it repeats the offset */
	const struct pp_image *image;
	uint64_t offset;
	struct sym_line recorded_line; /* of interpreted or generated code; or zeroed */
	/* With symbols, after which the symbol is never NULL. */
	uint64_t address;
	const struct pp_symbol *symbol;
};

enum pp_activity {
	PP_COMPUTATION,
	PP_MPI,
	PP_OPENMP, /* in the runtime itself, which is mostly waiting */
};

/* Why and where stacks end before their outermost caller. */
struct pp_cut {
	const struct pp_image *image; /* of the last frame that was reached, shown or not */
	enum db_cut cause;
};

#define PP_CUT_BITS 14
/* In a profile with more, those that few samples have are worth treating apart. */
#define PP_MANY_FRAMES 500000

/* A location and the stack above it. A caller has a lower index than its callees. */
struct pp_frame {
	const struct pp_frame *caller; /* always NULL unless stacks are needed */
	const struct pp_location *location;
	uint32_t index;
	uint16_t cut : PP_CUT_BITS; /* of its stack, with stacks: its index + 1, or 0 */
	/* With stacks and symbols. */
	uint16_t activity : 2;
	uint16_t parallel_region; /* its index + 1, or 0 */
};

/* Whether it had callers that were not recorded. */
static inline bool pp_frame_is_cut(const struct pp_frame *frame)
{
	return frame->cut && !frame->caller;
}

/* A region of an OpenMP program. */
struct pp_parallel_region {
	const struct pp_symbol *body;
	const struct pp_location *opener; /* the call into the runtime; NULL unless one is known */
	bool is_stray_task; /* @body is a task, which ran in a region that cannot be told */
	bool is_nested; /* the threads that opened it count in the region around it */
	bool is_shared_end; /* @body is a function in which several regions end */
};

/* A runtime that needs flags, as some processes ran it. Flags that were on are not among these. */
struct pp_runtime {
	const char *name;
	const char *flags_for_names;
	const char *flags_for_stacks;
	size_t index;
};

/* In ns since 1970. */
struct pp_time_span {
	uint64_t first;
	uint64_t last;
	uint32_t repeat;
};

/* One measurement. Users call it a run; here that word is taken by the sides of a comparison. */
struct pp_repeat {
	const char
		*identity; /* DB_META_RUN, or its session's path; "" for all that nothing marks */
	uint64_t start; /* ns since 1970; 0 if unknown */
	uint64_t duration; /* without its pauses */
	uint32_t number; /* from 1, in order of time */
	uint32_t status; /* of its command */
	uint32_t undated_parts; /* which all seem to begin at once */
	bool has_untimed_part; /* whose samples add nothing to the duration */
	bool is_unfinished; /* its recorder was killed or still runs, within the time range */
	bool is_cut; /* the time range leaves out some of it */
};

/* A sample's labels. What was not kept apart is DB_ANY, NULL or "". */
struct pp_context {
	const struct pp_event *event;
	/* What the split files the sample under: the executable, or the sampled image itself. */
	const struct pp_image *application;
	const struct pp_image *executable;
	const char *host;
	const char *process_name;
	const char *thread_name;
	const char *const *labels; /* the stored ones: see pp_context_label() */
	const struct pp_runtime *runtime; /* may be NULL */
	const struct pp_location *data; /* what was touched, or the lock */
	const char *file; /* that was waited for; may be NULL */
	const char *level; /* of the memory that served the data; may be NULL */
	const struct pp_frame *waker; /* in the list of wakers */
	uint32_t latency; /* cycles; 0 if unknown */
	uint32_t wait; /* enum db_wait_kind, for an event of waits */
	uint64_t time; /* ns since 1970 at which its slice or tick begins; 0 if not kept */
	uint32_t repeat; /* its index; 0 if not kept */
	uint32_t rank;
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	uint32_t window; /* the label of the input's window, or 0 */
	uint32_t index;
};

struct pp_count {
	uint64_t samples;
	/* The sum of their periods, or their number where there is no period. Shares come from
	 * this, as a sample at a set frequency can stand for any number of events.
	 */
	uint64_t weight;
	uint64_t blocks; /* of the heap, that they stand for; 0 for other events, and in ticks */
};

/* For a layout with room for one number: the heap's bytes, or else the samples. */
static inline uint64_t pp_count_shown(struct pp_count count)
{
	return count.blocks ? count.weight : count.samples;
}

static inline void pp_count_add(struct pp_count *sum, struct pp_count count)
{
	sum->samples += count.samples;
	sum->weight += count.weight;
	sum->blocks += count.blocks;
}

/* A long wait is several samples, so waits have values of their own. */
struct pp_waits {
	uint64_t count;
	uint64_t longest; /* ns */
};

static inline void pp_waits_add(struct pp_waits *sum, struct pp_waits waits)
{
	sum->count += waits.count;
	sum->longest = MAX(sum->longest, waits.longest);
}

struct pp_sample {
	const struct pp_context *context;
	const struct pp_frame *frame; /* the innermost */
	struct pp_count count;
	struct pp_waits waits; /* with the label "wait" */
};

struct pp_samples {
	struct pp_sample *items;
	size_t count;
	size_t capacity;
};

/* One entry of a trace. A wait is whole, whatever pieces it was stored in. */
struct pp_traced {
	struct pp_sample sample; /* only that of a sample has a count */
	uint64_t start; /* ns since 1970 */
	uint64_t length;
	uint32_t detail; /* a waking's waker, a region's depth, or a process's parent */
	enum db_trace_kind kind;
	bool is_unfinished; /* a region whose end was not asked for */
	uint8_t trimmed_percent; /* of a region: its beginning, whose samples the trace has dropped */
};

/* The sample that a counter of a sample file went into. */
struct pp_origin {
	const char *part; /* its name, without the folder */
	struct db_counter counter;
	struct pp_sample sample; /* without its values */
};

/* What the samples' numbers of waits, and the wakers, are true of. */
enum pp_wait_detail {
	PP_WAITS_BY_SAMPLE,
	PP_WAITS_BY_THREAD, /* all of a thread's waits for one object: format 1 keeps no more */
	PP_WAITS_UNKNOWN, /* only some of those are chosen */
};

/* One that has left a sample file, though perhaps no sample. */
struct pp_rank {
	uint32_t rank;
	uint32_t repeat;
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
	const char *command_splits;
	const char *status;
	const char *delayed;
	const char *source;
	const char *stack_depth;
	const char *counted_modes;
};

struct pp_profile {
	const struct pp_input *input;
	struct pp_needs needs;
	const char *session_dir; /* holds DB_SAMPLES and DB_BINARIES; inside the archive, if any */
	VEC(const char *) sessions; /* the folders that were read */
	struct sym_search search;
	struct pp_machine machine;
	uint64_t start; /* ns since 1970; 0 if unknown */
	uint64_t origin; /* from which times such as +2s count, whichever parts are chosen */
	size_t recordings; /* of the chosen events, that followed each other in time */
	uint64_t duration; /* ns in which any part was being recorded */
	uint64_t unpaused_duration; /* and in which any was sampling */
	uint64_t slice_ns; /* the longest that a part has; 0 if none has slices */
	const struct pp_image *launched; /* the program that operf started, or NULL */
	const struct pp_image *unknown_image;
	unsigned int split; /* enum pp_split */
	bool has_stacks; /* a part was recorded with them */
	bool has_ticks; /* a part gave those in place of its samples */
	enum pp_wait_detail wait_detail;
	uint64_t losses[DB_LOSS_END + 1]; /* those that concern all events */
	struct db_coverage coverage; /* of the whole recordings */

	VEC(struct pp_repeat) repeats; /* at least one */
	struct intern events_of_repeats; /* see pp_repeat_has_event() */
	struct intern ranks; /* see pp_profile_rank() */
	VEC(struct pp_time_span) sampled; /* when each was sampling; those of one do not overlap */
	VEC(struct pp_event *) events; /* some may have no samples */
	VEC(struct pp_image *) images;
	VEC(struct pp_location *) locations; /* of code */
	VEC(struct pp_frame *) frames;
	VEC(uint16_t) gap_words; /* see pp_frame_gap() */
	VEC(size_t) gap_ends; /* in those, by frame, as far as any has a gap */
	VEC(struct pp_cut) cuts;
	VEC(struct pp_parallel_region) parallel_regions;
	VEC(struct pp_runtime *) runtimes;
	VEC(struct pp_context *) contexts;
	struct pp_samples samples; /* at least one */
	/* From OProfile, which kept no stacks: frame->caller called frame, count.samples times. */
	struct pp_samples arcs;
	/* Waits for locks again, count.samples of them, apart by the waker that ended them. */
	struct pp_samples wakers;
	VEC(struct pp_origin) origins;
	VEC(struct pp_traced) trace; /* in order of time */
	bool has_waits; /* a part was recorded with them, whether or not any is chosen */
	bool has_sampled_parts; /* and not only ocount's */
	bool is_narrowed_copy; /* oparchive has left out some of a part's code or tasks */
	bool lacks_threads; /* and not only whole processes */
	bool has_damage; /* a part was salvaged */
	bool has_trace; /* a part has one. It is sought only if it is of use */
	double trace_whole_from_second; /* if a size limit dropped some of the time range; or 0 */
	uint64_t trace_cut_at; /* by pp_needs.most_traced, in ns since 1970; or 0 */
	struct pp_notes notes;

	struct pp_names *names; /* see names.h */
	struct pp_loader *loader; /* owns what is not in the lists above */
};

/* @input must outlive the profile. -ENODATA, with the likely reason, if no sample is chosen. */
int pp_profile_load(struct pp_profile **out, const struct pp_input *input,
		    const struct pp_needs *needs, struct error *err);
/* Accepts NULL. */
void pp_profile_free(struct pp_profile *profile);

/* Whether the repeat of that index recorded @event, be it without a sample. */
bool pp_repeat_has_event(const struct pp_profile *profile, uint32_t repeat,
			 const struct pp_event *event);
/* Whether one run sums recordings of @event that followed each other, and no tgid: chooses. */
bool pp_repeats_sum_recordings(const struct pp_profile *profile, const struct pp_event *event);
/* How much of the time from @first to @last lies before it began, or in its pauses. */
uint64_t pp_profile_unsampled_ns(const struct pp_profile *profile, uint64_t first, uint64_t last);
/* Its input's time range: from 0 to UINT64_MAX if there is none. */
struct pp_time_span pp_profile_range(const struct pp_profile *profile);

/* A descriptor of profile->sessions.items[@index], as db_session_open() gives it. */
int pp_profile_open_session(const struct pp_profile *profile, size_t index, struct error *err);

/* The value of a stored label, or "". */
const char *pp_context_label(const struct pp_profile *profile, const struct pp_context *context,
			     const char *name);

/* The arguments of a command that was profiled from its start to its own end; or NULL, as for a stretch of a
 * server's life. Two runs with the same ones did the same work, however long they took.
 */
const char *pp_profile_job(const struct pp_profile *profile);
/* Whether the binary that was profiled is missing, or has changed since. */
bool pp_image_is_lost(const struct pp_image *image);
/* The first event that counts CPU time, which may have no samples; or NULL. */
const struct pp_event *pp_profile_clock(const struct pp_profile *profile);
/* Whether it holds ocount's totals, and not samples. */
bool pp_profile_is_counted(const struct pp_profile *profile);

/* Over all events: the losses of one cause, and those of every cause that counts samples. */
uint64_t pp_profile_losses(const struct pp_profile *profile, enum db_loss cause);
uint64_t pp_profile_lost_samples(const struct pp_profile *profile);
/* All that were taken and not lost, whether or not the input chooses them. */
uint64_t pp_profile_kept_samples(const struct pp_profile *profile);

/* The application under which @split files code of @image that @executable ran. */
const struct pp_image *pp_image_application(const struct pp_image *image,
					    const struct pp_image *executable, unsigned int split);
/* What to multiply its weights by for the events that occurred: above 1 if it shared a counter. */
double pp_event_scale(const struct pp_event *event);

static inline bool pp_event_is_waits(const struct pp_event *event)
{
	return event->flags & DB_EVENT_WAITS;
}

static inline bool pp_event_is_clock(const struct pp_event *event)
{
	return event->flags & DB_EVENT_NANOSECONDS && !pp_event_is_waits(event);
}

static inline bool pp_event_is_heap(const struct pp_event *event)
{
	return event->flags & DB_EVENT_BYTES;
}

/* Whether it stands for those of Python's functions that could not be established. */
static inline bool pp_symbol_is_unconfirmed(const struct pp_symbol *symbol)
{
	return symbol->image->record.kind == DB_IMAGE_SOURCE &&
	       !strcmp(symbol->mangled, "[unconfirmed]");
}

/* Why the stack of @frame is not whole, or NULL. */
static inline const struct pp_cut *pp_frame_cut(const struct pp_profile *profile,
						const struct pp_frame *frame)
{
	return frame->cut ? &profile->cuts.items[frame->cut - 1] : NULL;
}

/* The locations between a frame's caller and itself. Each index is a word with its low bits, and if
 * that has PP_GAP_LONG, the word before has the rest.
 */
struct pp_gap {
	const uint16_t *words;
	size_t count;
};

#define PP_GAP_LONG 0x8000

/* Takes the innermost location from a gap that is not empty, and returns its index. */
static inline uint32_t pp_gap_take(struct pp_gap *gap)
{
	uint32_t word = gap->words[--gap->count];

	if (word < PP_GAP_LONG)
		return word;
	return word - PP_GAP_LONG + (uint32_t)gap->words[--gap->count] * PP_GAP_LONG;
}

/* Empty but with pp_needs.only_graph. A frame that has a gap has a caller, and is no other's. */
static inline struct pp_gap pp_frame_gap(const struct pp_profile *profile,
					 const struct pp_frame *frame)
{
	size_t first;

	if (!frame->caller || frame->index >= profile->gap_ends.count)
		return (struct pp_gap){ 0 };
	first = profile->gap_ends.items[frame->index - 1];
	return (struct pp_gap){ .words = profile->gap_words.items + first,
				.count = profile->gap_ends.items[frame->index] - first };
}

/* False if it is of a function that has only lines. Its offset and address are then 0. */
static inline bool pp_location_is_in_code(const struct pp_location *location)
{
	return !location->symbol || !location->symbol->is_from_runtime;
}

/* Within the instruction that it stands for: a return address is past that. */
static inline uint64_t pp_location_address(const struct pp_location *location)
{
	return location->is_return ? location->address - 1 : location->address;
}

/* With symbols. The file is NULL if there is no line. */
struct sym_line pp_location_line(const struct pp_location *location);
/* Its sym_function_line(); or if no binary has its lines, the lowest that was recorded. */
struct sym_line pp_symbol_line(const struct pp_symbol *symbol);
/* The line on which its definition begins, or 0. */
uint32_t pp_symbol_start_line(const struct pp_symbol *symbol);

static inline const struct pp_rank *pp_profile_rank(const struct pp_profile *profile, size_t index)
{
	return intern_key(&profile->ranks, index);
}

#endif
