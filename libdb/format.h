/* The records of a sample file. docs/format.md is the specification.
 *
 * A file is an array of 32-byte units, and a record fills one or more. A record's id is the number
 * of its first unit. References are ids of earlier records; 0 means none or unknown. Values here
 * are kept for good: add types, kinds, flags and causes at the end, and change none.
 */
#ifndef LIBDB_FORMAT_H
#define LIBDB_FORMAT_H

#include <assert.h>
#include <stdint.h>

#define DB_UNIT 32
/* In a pid, tid, cpu or slice field: the recording did not keep this apart. */
#define DB_ANY UINT32_MAX
#define DB_ID_MAX_SIZE 32
#define DB_STRING_MAX 65535
#define DB_MAX_RANKS (1U << 24)
#define DB_MAX_RUNS 100 /* on one side of a comparison */

typedef uint32_t db_id;

enum db_type {
	DB_STRING = 1,
	DB_META,
	DB_EVENT,
	DB_IMAGE,
	DB_SYMBOL,
	DB_THREAD,
	DB_CONTEXT,
	DB_FRAME,
	DB_DATA,
	/* These five are struct db_counter. */
	DB_SAMPLE,
	DB_ARC,
	DB_TICK,
	DB_LOSS,
	DB_TOTAL,
	DB_WAIT,
	/* So are these two. */
	DB_WAIT_PEAK,
	DB_WAKER,
	/* Version 2 adds these. */
	DB_LABEL,
	DB_LINE,
	DB_WAIT_CARRY, /* a struct db_counter */
	DB_UNSAMPLED, /* likewise */
	DB_BLOCKS, /* likewise */
	DB_TYPE_END
};

struct db_head {
	uint32_t check;
	uint16_t type;
	uint16_t units;
};

struct db_string {
	struct db_head head;
	char text[]; /* ends with a NUL */
};

/* One fact about the recording. A later value for a key replaces an earlier one. */
struct db_meta {
	struct db_head head;
	db_id key;
	db_id value;
	uint32_t serial; /* makes a value that returns a new record */
	uint32_t reserved[3];
};

#define DB_META_HOST "host"
#define DB_META_ARCH "arch" /* as uname -m */
#define DB_META_KERNEL "kernel" /* as uname -r */
#define DB_META_CPU_MODEL "cpu.model"
#define DB_META_CPU_MHZ "cpu.mhz"
#define DB_META_CPU_COUNT "cpu.count"
#define DB_META_CPU_FEATURES "cpu.features" /* words, as /proc/cpuinfo gives them */
#define DB_META_CPU_TYPE "cpu.type" /* OProfile's number, from a session that it wrote */
#define DB_META_COMMAND "command" /* what was profiled, for people to read */
#define DB_META_COMMAND_SPLITS \
	"command.splits" /* present if a word of it is empty or has a space */
#define DB_META_LAUNCHED_PID "command.pid" /* of the command that operf started */
#define DB_META_DELAYED "command.delayed" /* present if sampling began after the command did */
#define DB_META_STATUS "command.status" /* its exit status, or 128 plus its signal */
#define DB_META_SOURCE "source" /* module, perf, perf.data, oprofile or ocount */
#define DB_META_VERSION "version" /* of the program that recorded */
#define DB_META_START "time.start" /* ns since 1970; slices and ticks count from here */
#define DB_META_DURATION "time.duration" /* ns, on the monotonic clock; absent after a crash */
/* In a part that continues a full one: ns from the start, which they share, to its own beginning. */
#define DB_META_RESUMED "time.resumed"
#define DB_META_CONTINUED "time.continued" /* present in that full one */
/* "FROM TO", in ns from the start: sampling was off. There is one for each pause; they may overlap. */
#define DB_META_PAUSE "time.pause"
#define DB_META_SLICE_MS "time.slice-ms"
#define DB_META_TRACE "trace" /* present if one was written beside it: see trace.h */
/* "FILE BYTES": the trace's newest file and its size, at a flush. The last one holds. */
#define DB_META_TRACE_END "trace.end"
#define DB_META_SEPARATE "separate" /* the default view: any of library,kernel,thread,cpu */
#define DB_META_STACK_DEPTH "stack.depth" /* absent if stacks were not recorded */
#define DB_META_IMAGE_FILTER "image.filter" /* as --image, or "all"; absent if that is not known */
#define DB_META_COUNTED_MODES "counts.modes" /* "user" if ocount was refused the kernel, or "all" */
#define DB_META_VMLINUX "vmlinux" /* a path */
/* A copy that left out samples. With the first value, it has every thread of its processes. */
#define DB_META_NARROWED "narrowed"
#define DB_NARROWED_BY_PROCESS "processes"
#define DB_NARROWED_OTHERWISE "any"
#define DB_META_NOTE "note" /* a limit of this recording that every report repeats */
#define DB_META_RUN "run" /* the same in all parts of one measurement, and in no others */
#define DB_META_JOB "job"
#define DB_META_RANK "rank"
#define DB_META_RANK_COUNT "rank.count"

enum db_event_flags {
	DB_EVENT_KERNEL = 1 << 0, /* counted in the kernel */
	DB_EVENT_USER = 1 << 1,
	DB_EVENT_FREQUENCY = 1 << 2, /* count is samples a second, not events a sample */
	DB_EVENT_NANOSECONDS = 1 << 3, /* the event is time */
	DB_EVENT_SKID = 1 << 4, /* the address may lie past the instruction that counted */
	DB_EVENT_TIMER = 1 << 5, /* OProfile's timer mode, which has no period */
	DB_EVENT_WAITS =
		1 << 6, /* time off the CPU: a sample is a wait, or a piece of a long one */
	DB_EVENT_BYTES = 1 << 7, /* of the heap: weights are bytes, and count is the interval */
	DB_EVENT_LEVEL = 1 << 8, /* what there was at one moment; a tick has its highest */
};

#define DB_SOURCE_COUNTS "ocount"

#define DB_EVENT_HEAP_ALLOCATED "heap-allocated"
#define DB_EVENT_HEAP_LIVE "heap-live"
#define DB_EVENT_HEAP_PEAK "heap-peak"

struct db_event {
	struct db_head head;
	db_id name;
	db_id description;
	uint64_t count;
	uint64_t unit_mask;
	uint64_t config; /* with pmu_type, the encoding for perf_event_open(); or OProfile's code */
	uint32_t pmu_type;
	uint32_t flags;
	db_id mask_description;
	uint32_t reserved[3];
};

/* What an image is, and so what an offset in it means. */
enum db_image_kind {
	DB_IMAGE_UNKNOWN, /* offsets are 0 */
	DB_IMAGE_FILE, /* the offset in the ELF file */
	DB_IMAGE_VDSO, /* the same; the file is the kept copy */
	DB_IMAGE_KERNEL, /* the distance from _text; names are DB_SYMBOL records */
	DB_IMAGE_MODULE, /* the distance from the module's base; names likewise */
	DB_IMAGE_ANON, /* the distance from start; DB_SYMBOL records name any JIT code */
	DB_IMAGE_JIT, /* each piece of code has a range of its own, named by a DB_SYMBOL */
	DB_IMAGE_HEAP, /* data only: the distance from start */
	DB_IMAGE_STACK, /* likewise */
	DB_IMAGE_SOURCE, /* an interpreter's source file: a DB_SYMBOL gives each function an offset */
};

enum db_identity {
	DB_IDENTITY_NONE, /* at most mtime tells whether a file is the one that ran */
	DB_IDENTITY_BUILD_ID,
	DB_IDENTITY_CONTENT, /* the size and a hash: see libimage/image.h */
};

enum db_image_flags {
	/* The file that ran could not be examined, so one that is at its path now is not trusted. */
	DB_IMAGE_UNSEEN = 1 << 0,
};

struct db_image {
	struct db_head head;
	db_id path; /* as its process saw it; or a name such as vmlinux, ext4, [vdso] or anon */
	uint8_t kind;
	uint8_t identity;
	uint8_t id_size;
	uint8_t flags;
	uint8_t id[DB_ID_MAX_SIZE];
	uint64_t mtime; /* seconds; 0 if unknown */
	uint64_t start; /* with end and pid: the mapping, for the kinds that have no file */
	uint64_t end;
	uint32_t pid;
	/* With a build ID, the hashes of libimage/digest.h. All are 0 in version 1. */
	uint32_t code_hash;
	uint64_t body_hash;
	uint32_t symbols_hash;
	uint32_t dwarf_hash;
};

/* In the images of sources and of JIT code, an offset from here up is no place in any code. It only
 * tells apart the functions that a runtime has named.
 */
#define DB_FIRST_NAMED_OFFSET (1ULL << 62)

/* The name of sampled code that no file holds. */
struct db_symbol {
	struct db_head head;
	db_id image;
	db_id name;
	uint64_t offset;
	uint64_t size;
};

/* One key and value of a set of labels. The set is this record and those that @next leads to; where
 * a key repeats, the nearer value holds. A new key needs no change of format.
 */
struct db_label {
	struct db_head head;
	db_id next;
	db_id key; /* a string */
	db_id value; /* a string, or the record that the key calls for */
	uint32_t reserved[3];
};

#define DB_LABEL_REGION "region"
#define DB_LABEL_COMMAND "command" /* the command line, with spaces between its words */
#define DB_LABEL_PARENT "parent"
#define DB_LABEL_CGROUP "cgroup"
#define DB_LABEL_CONTAINER "container"
/* A runtime that needs flags; and those that it lacked, for its code to have names and callers. */
#define DB_LABEL_RUNTIME "runtime"
#define DB_LABEL_FLAGS_FOR_NAMES "runtime.names"
#define DB_LABEL_FLAGS_FOR_STACKS "runtime.stacks"
#define DB_LABEL_WAITER "waiter" /* of a DB_WAKER's context: the frame that waited */
/* Of heap-allocated: whether the blocks were freed within so many ms. */
#define DB_LABEL_LIFETIME "lifetime"
#define DB_LIFETIME_SHORT "short"
#define DB_LIFETIME_LONG "long"
#define DB_LIFETIME_SHORT_MS 10

struct db_thread {
	struct db_head head;
	uint32_t pid;
	uint32_t tid;
	db_id name; /* the thread's name at the time */
	db_id process_name; /* its leader's */
	db_id application; /* the executable's image; the kernel's for a kernel thread */
	db_id labels; /* those of all its samples */
};

/* Everything about a sample but its code. The labels that nearly every sample has are fields. */
struct db_context {
	struct db_head head;
	db_id event;
	db_id thread;
	uint32_t cpu;
	uint32_t slice; /* in steps of DB_META_SLICE_MS, or DB_ANY */
	db_id labels; /* a DB_LABEL; or, as in version 1, the string that names a region */
	db_id detail; /* a DB_DATA or a DB_WAIT */
};

enum db_frame_flags {
	/* The offset is a return address: the call is at offset - 1. */
	DB_FRAME_RETURN = 1 << 0,
	/* On an outermost frame: it had callers that are not recorded. */
	DB_FRAME_CUT = 1 << 1,
	/* Native code of an interpreter, for which the frames of its language can stand. */
	DB_FRAME_INTERPRETER = 1 << 2,
};

/* Why a stack is cut. It is kept in the second byte of the flags that have DB_FRAME_CUT. */
enum db_cut {
	DB_CUT_UNKNOWN, /* as in version 1 */
	DB_CUT_TOO_DEEP, /* the stack is larger than its copy */
	DB_CUT_FRAME_LIMIT, /* it has more frames than were asked for */
	DB_CUT_NO_RULES, /* a file's code has no unwind rules, and none could be worked out */
	DB_CUT_GENERATED, /* generated code keeps no frame pointer, and has no rules */
	DB_CUT_UNMAPPED, /* an address lies in no mapping that was known */
	DB_CUT_NO_COPY, /* the sample came without a copy of its stack */
	DB_CUT_KERNEL, /* the kernel's own unwinder stopped */
	DB_CUT_PRECISE, /* the stack was taken too long after the sample's address */
	DB_CUT_OTHER_STACK, /* it goes on in memory that was not copied */
	DB_CUT_EXEC, /* the process was between two programs */
	DB_CUT_RUNTIME, /* a runtime's structures were changing, or could not be read */
	DB_CUT_GUEST, /* the sample is of a hypervisor or a guest */
	DB_CUT_ABSENT_PAGE, /* the copy ends before a page that was not in memory */
	DB_CUT_FLAT, /* never stored: a report has mixed a recording without stacks with others */
	DB_CUT_NO_REGISTERS, /* a waiting thread was read from /proc, and a frame's size is unknown */
	DB_CUT_END
};

static inline uint32_t db_frame_cut_flags(enum db_cut cause)
{
	return DB_FRAME_CUT | (uint32_t)cause << 8;
}

static inline enum db_cut db_frame_cut_cause(uint32_t flags)
{
	uint8_t cause = flags >> 8;

	return cause < DB_CUT_END ? cause : DB_CUT_UNKNOWN;
}

/* A code address and, through @caller, the stack above it. A flat sample has no caller. */
struct db_frame {
	struct db_head head;
	db_id caller;
	db_id image;
	uint64_t offset;
	uint32_t flags;
	db_id line; /* a DB_LINE, for code whose lines no file holds */
};

/* A line of interpreted or generated code's source. One that is learnt after its samples were
 * stored names its own place, and holds for every frame there.
 */
struct db_line {
	struct db_head head;
	db_id file; /* a string */
	uint32_t number;
	db_id image; /* with offset: that place, in JIT code; or 0 */
	uint32_t reserved;
	uint64_t offset;
};

/* In the offset of data in a file: the other bits are a link-time address, as .bss has no offset. */
#define DB_DATA_LINK_TIME (1ULL << 63)

/* The memory that a sample touched. With no image, the offset is the address in user space, or 0. */
struct db_data {
	struct db_head head;
	db_id image;
	uint32_t latency; /* cycles; 0 if unknown */
	uint64_t offset;
	uint64_t source; /* union perf_mem_data_src; 0 if unknown */
};

enum db_wait_kind {
	DB_WAIT_UNKNOWN,
	DB_WAIT_LOCK,
	DB_WAIT_DISK,
	DB_WAIT_PIPE, /* or the network */
	DB_WAIT_SLEEP,
	DB_WAIT_CPU,
	DB_WAIT_OTHER,
	DB_WAIT_END
};

/* What a thread waited for. */
struct db_wait {
	struct db_head head;
	uint32_t kind;
	db_id lock; /* a DB_DATA */
	db_id file; /* a string: a path, a device or such as pipe:[42] */
	uint32_t reserved[3];
};

/*
 * type          subject  item                         count        weight
 * DB_SAMPLE     context  innermost frame              samples      their periods
 * DB_ARC        context  callee, whose caller is set  times seen   0
 * DB_TICK       context  tick number: db_tick_ns()    samples      their periods
 * DB_LOSS       event    enum db_loss                 occurrences  0
 * DB_TOTAL      event    enum db_total                the total    0
 * DB_UNSAMPLED  string   enum db_unsampled            ns           0
 * DB_WAIT_PEAK  context  innermost frame              waits begun  the longest, in ns
 * DB_WAIT_CARRY context  innermost frame              ns before    ns in this slice
 * DB_WAKER      context  the waker's innermost frame  waits ended  their ns
 * DB_BLOCKS     context  innermost frame              heap blocks  0
 *
 * A wait that outlasts its slice is a peak in that one, and is carried into each later one. So its
 * length within any range of slices is known. Version 1's peaks have no frame, slice or region.
 *
 * Only sessions that OProfile wrote have arcs. A loss with no event concerns them all.
 */
struct db_counter {
	struct db_head head;
	db_id subject;
	uint32_t item;
	uint64_t count;
	uint64_t weight;
};

enum db_loss {
	DB_LOSS_RING_FULL, /* samples for which the kernel had no room */
	DB_LOSS_BACKLOG, /* samples that the collector had no memory to queue */
	DB_LOSS_STORAGE, /* samples for which the disk had no room */
	DB_LOSS_HARDWARE, /* samples that the event's driver missed or discarded */
	DB_LOSS_THROTTLED, /* times that the kernel stopped a counter for a while */
	DB_LOSS_MAPPINGS, /* records of mappings and tasks that were dropped */
	DB_LOSS_OTHER, /* samples that OProfile could not attribute */
	DB_LOSS_SWITCHES, /* records of context switches that were dropped */
	DB_LOSS_END
};

enum db_total {
	DB_TOTAL_FILTERED, /* samples left out on request: scope, image filter or pause */
	DB_TOTAL_ENABLED_NS, /* with the next: how long a shared counter really ran */
	DB_TOTAL_RUNNING_NS,
	/* With the next: the CPU time that the kernel counted in the sampled modes, and that which
	 * the samples stand for, lost ones included. Neither has what was left out on request.
	 */
	DB_TOTAL_COUNTED_NS,
	DB_TOTAL_SAMPLED_NS,
	DB_TOTAL_KERNEL_NS, /* likewise the time in the kernel, if only user code is sampled */
	DB_TOTAL_END
};

/* Why CPU time was not sampled. */
enum db_unsampled {
	DB_UNSAMPLED_OTHER,
	DB_UNSAMPLED_BRIEF, /* a thread's own counter never finished its period */
	DB_UNSAMPLED_DETACHED, /* the kernel took the counters from a process at its exec() */
	DB_UNSAMPLED_THROTTLED,
	DB_UNSAMPLED_END
};

static_assert(sizeof(struct db_meta) == DB_UNIT, "file format");
static_assert(sizeof(struct db_event) == 2 * DB_UNIT, "file format");
static_assert(sizeof(struct db_image) == 3 * DB_UNIT, "file format");
static_assert(sizeof(struct db_symbol) == DB_UNIT, "file format");
static_assert(sizeof(struct db_label) == DB_UNIT, "file format");
static_assert(sizeof(struct db_line) == DB_UNIT, "file format");
static_assert(sizeof(struct db_thread) == DB_UNIT, "file format");
static_assert(sizeof(struct db_context) == DB_UNIT, "file format");
static_assert(sizeof(struct db_frame) == DB_UNIT, "file format");
static_assert(sizeof(struct db_data) == DB_UNIT, "file format");
static_assert(sizeof(struct db_wait) == DB_UNIT, "file format");
static_assert(sizeof(struct db_counter) == DB_UNIT, "file format");
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "sample files are little-endian");

/* Ticks begin 100 ms wide and double in width after every 128, so that their number grows with
 * the logarithm of a run's length.
 */
uint32_t db_tick_at(uint64_t ns_since_start);
/* When @tick begins, in ns since the start. */
uint64_t db_tick_ns(uint32_t tick);

#endif
