/* What every source of samples hands to the pipeline. A record only points to its arrays and
 * strings, which need last no longer than the call that passes it.
 */
#ifndef LIBCOLLECT_RECORD_H
#define LIBCOLLECT_RECORD_H

#include "libdb/format.h"
#include "libimage/cfi.h"
#include "libimage/image.h"

struct heap_message;

/* In record_count.event: no event in particular. */
#define RECORD_ANY_EVENT UINT32_MAX

enum record_type {
	RECORD_SAMPLE,
	RECORD_MAP,
	RECORD_NAME,
	RECORD_EXEC, /* uses the name; the process starts again with no mappings */
	RECORD_FORK,
	RECORD_EXIT,
	RECORD_SNAPSHOT, /* the process as /proc shows it: its names and maps follow */
	RECORD_LABELS, /* the process as /proc showed it a little later */
	RECORD_CGROUP, /* the path of a cgroup that samples refer to */
	RECORD_GAP, /* from here on, records of tasks and mappings may be missing */
	RECORD_LOSS,
	RECORD_TOTAL,
	RECORD_CLOCK, /* every record up to this time has come */
	/* Of waits. */
	RECORD_WATCHING, /* from here on, the switches are complete or are not */
	RECORD_SWITCH,
	/* These use record_wait. */
	RECORD_BLOCKING, /* the stack of a thread that is being switched out */
	RECORD_WAKING, /* the stack of a thread that wakes another */
	RECORD_QUEUEING, /* the thread gives work to a disk */
	RECORD_PEEK, /* a blocked thread as /proc shows it */
	RECORD_HEAP, /* uses record_heap, whose stack may be empty */
	RECORD_TYPE_END
};

enum record_turn {
	RECORD_SWITCHED_IN,
	RECORD_BLOCKED,
	RECORD_PREEMPTED,
};

enum record_mode {
	RECORD_USER,
	RECORD_KERNEL,
	RECORD_ELSEWHERE, /* a hypervisor or a guest */
};

enum record_sample_flags {
	/* The chain stopped at a limit or a fault, and not at its outermost frame. */
	RECORD_KERNEL_CHAIN_CUT = 1 << 0,
	RECORD_USER_CHAIN_CUT = 1 << 1,
	RECORD_HAS_DATA = 1 << 2,
	RECORD_ONLY_SP_AND_PC = 1 << 3, /* the other registers are unknown */
	/* A PMU gave the ip, which may so be from before the interrupt that took the stack. */
	RECORD_EARLIER_IP = 1 << 4,
	/* That ip is also the registers' program counter, in place of the interrupt's. */
	RECORD_MIXED_REGISTERS = 1 << 5,
	RECORD_NARROW = 1 << 6, /* the registers are those of a 32-bit task */
	/* The source followed a plan for the process. With no links, the thread had none. */
	RECORD_HAS_LINKS = 1 << 7,
	RECORD_LINKS_CUT = 1 << 8, /* it stopped at a limit or a fault */
	RECORD_STANDS_STILL = 1 << 9, /* the thread waits until the record has been stored */
	RECORD_NO_KERNEL_CHAIN =
		1 << 10, /* none was asked for, and the user's frames follow the ip */
	RECORD_STACK_ABSENT = 1 << 11, /* the copy is empty, as its first page was not in memory */
};

/* In a chain, an entry this high is no address: the next is where a function was interrupted. */
#define RECORD_CHAIN_MARK ((uint64_t)-4095)

/* The user registers of a task of this machine's kind, by their numbers in libarch. */
struct record_registers {
	uint64_t values[ARCH_REGISTERS];
};

#define RECORD_LINK_WORDS 3

/* One of an interpreter's frames, as it was at the sample's moment: see struct chain_plan. */
struct record_link {
	uint64_t address;
	uint64_t words[RECORD_LINK_WORDS];
};

struct record_sample {
	uint64_t ip;
	uint64_t upcoming_ip; /* a hint for the caches: that of a sample soon to follow; or 0 */
	uint64_t period;
	uint32_t cpu;
	uint16_t event; /* an index into the pipeline's events */
	uint16_t flags;
	uint8_t mode;

	/* Chains run from the innermost frame outwards. Each begins with the address at which its
	 * mode was interrupted, so one of them begins with about @ip; the rest are return
	 * addresses. The user chain, of frame pointers, is needed only where registers and the
	 * copy cannot tell.
	 */
	uint16_t kernel_depth;
	uint16_t user_depth;
	uint32_t stack_size;
	const uint64_t *kernel_chain;
	const uint64_t *user_chain;
	const struct record_registers *registers;
	const void *stack; /* a copy of the user stack from its pointer up */
	uint16_t link_count;
	const struct record_link *links; /* from the innermost */
	uint64_t
		exec_id; /* for a plan to name this run of the program by; 0 if none can be followed */

	uint64_t data_address;
	uint64_t data_access; /* union perf_mem_data_src: its kind, and the level that served it */
	uint32_t data_latency;
	uint64_t cgroup; /* the id of a RECORD_CGROUP; 0 if the sample does not say */

	uint8_t vector_granules; /* with the registers: see struct arch_frames. 0 if unknown */
};

struct record_wait {
	struct record_sample stack; /* first, so that it is also the record's sample */
	union {
		uint32_t woken_tid; /* of RECORD_WAKING */
		uint32_t device; /* of RECORD_QUEUEING */
		uint32_t kind; /* of RECORD_PEEK: an enum db_wait_kind */
	};
	bool is_outside; /* a peek found only that the thread is not in the recording's cgroup */
	uint64_t since; /* when a peek began */
	const char *file; /* that a peek found the thread waiting for, or ""; otherwise NULL */
};

struct record_heap {
	struct record_sample stack; /* first, as above */
	const struct heap_message *message; /* see opscope_heap.h */
	/* The program's word. The record's own are 0, so that nothing takes these on trust. */
	uint32_t pid;
	uint32_t tid;
};

enum record_map_flags {
	RECORD_MAP_DATA = 1 << 0, /* not executable */
	/* In a recording made elsewhere. @path is "vmlinux" or a module's name, and @offset is the
	 * distance of @start from _text or from the module's base.
	 */
	RECORD_MAP_KERNEL = 1 << 1,
	RECORD_MAP_MODULE = 1 << 2,
	RECORD_MAP_PROGRAM = 1 << 3, /* known to be the process's executable */
	RECORD_MAP_THIS_BOOT = 1 << 4, /* a recorded module that is still loaded, at @start */
	RECORD_MAP_REPLACED = 1 << 5, /* the file at @path is known to be a later one */
	RECORD_MAP_RELAYED = 1 << 6, /* a marker that only the process itself vouches for */
};

struct record_map {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	const char *path; /* as the kernel gives it */
	uint64_t device; /* with the inode: 0 if unknown */
	uint64_t inode;
	uint64_t generation; /* of the inode; 0 if unknown */
	struct image_id id; /* size 0 if unknown */
	uint8_t flags;
};

/* Each is NULL if it was not read. */
struct record_labels {
	const char *command;
	const char *cgroup;
	const char *parent; /* its name */
};

struct record_count {
	uint32_t event;
	uint32_t what; /* enum db_loss or enum db_total */
	uint64_t count; /* since the last such record */
};

struct record {
	uint64_t time; /* ns on CLOCK_MONOTONIC, when live */
	uint32_t pid;
	uint32_t tid;
	enum record_type type;
	union {
		struct record_sample sample;
		struct record_map map;
		const char *name;
		struct {
			uint32_t pid;
			uint32_t tid;
		} parent;
		struct record_labels labels;
		struct {
			uint64_t id;
			const char *path;
		} cgroup;
		struct record_count count;
		struct record_wait wait;
		struct record_heap heap;
		enum record_turn turn;
		bool is_on;
	};
};

static inline bool record_has_stack(const struct record *record)
{
	return record->type == RECORD_SAMPLE || record->type >= RECORD_BLOCKING;
}

static inline bool record_is_count(const struct record *record)
{
	return record->type == RECORD_LOSS || record->type == RECORD_TOTAL;
}

typedef void (*record_fn)(void *ctx, const struct record *record);

#endif
