/* The memory that libheap, in each profiled process, shares with operf. Both are of one build.
 *
 * It is a pool of slots and not a ring, so a writer that is killed holds up no other.
 *
 *   a thread                                  the collector
 *   state: FREE -> its tid     (A) acquire
 *   fills in the slot
 *   state: its tid -> READY    (B) release    sees READY            (B) acquire
 *                                             copies the slot, and later stores what it says
 *                                             state = FREE          (A) release
 *
 * A slot is free again only once its message is stored. That bounds the collector's queue, and lets
 * a thread stand still while its interpreter's frames are read. Any profiled process can write all
 * of this memory, so the collector trusts none of it.
 */
#ifndef OPSCOPE_HEAP_H
#define OPSCOPE_HEAP_H

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "libarch/frames.h"

/* "ID:TOKEN": a System V segment, which costs the program no descriptor, and its token. */
#define HEAP_ENV "OPSCOPE_HEAP"
#define HEAP_LIBRARY_NAME "libopscope-heap.so"
/* The function that delivers each message. It is exported, so that stripping leaves its name. */
#define HEAP_SEND_SYMBOL "opscope_heap_send"
#define HEAP_SLOTS 512
#define HEAP_STACK_BYTES (128 << 10)

/* The forms of C++'s operator new, the plain one first. */
/* clang-format off */
#define HEAP_NEW_OPERATORS(X)                                                           \
	X(_Znwm) X(_ZnwmRKSt9nothrow_t)                                                 \
	X(_ZnwmSt11align_val_t) X(_ZnwmSt11align_val_tRKSt9nothrow_t)                   \
	X(_Znam) X(_ZnamRKSt9nothrow_t)                                                 \
	X(_ZnamSt11align_val_t) X(_ZnamSt11align_val_tRKSt9nothrow_t)
/* clang-format on */

#define HEAP_SLOT_FREE 0
#define HEAP_SLOT_READY UINT32_MAX

enum heap_kind {
	/* These four have a stack. */
	HEAP_ALLOCATE,
	HEAP_MAP,
	HEAP_REMAP, /* of any kind of mapping, to @address from @old_address */
	HEAP_REMAP_KEEP, /* the same, but the old range stays mapped */
	HEAP_FREE,
	HEAP_UNMAP,
	HEAP_HELLO, /* a program has loaded the library */
	HEAP_OWN_MALLOC, /* and its own malloc() comes before the library's */
	HEAP_KIND_END
};

struct heap_message {
	/* Rises through the recording. It names a block, and tells an unmapping from a later mapping
	 * of the same addresses.
	 */
	uint64_t serial;
	uint64_t address;
	uint64_t bytes; /* with blocks: all that the sample stands for */
	uint64_t blocks;
	uint64_t old_address;
	uint64_t old_bytes;
	uint32_t kind;
	uint32_t waits; /* the thread stands still until the message is stored */
};

struct heap_slot {
	uint64_t time; /* ns on CLOCK_MONOTONIC */
	uint32_t pid;
	uint32_t tid;
	uint32_t stack_size;
	struct heap_message message;
	uint64_t registers[ARCH_REGISTERS];
};

struct heap_channel {
	uint64_t token; /* the number of a segment is used again once it has gone */
	uint64_t interval; /* bytes between samples */
	int32_t collector; /* its pid */
	uint32_t is_closed;
	uint32_t is_stalled; /* a thread waited in vain: none waits until the collector moves */
	uint32_t bell; /* a futex, by which threads wake the collector */
	uint32_t progress; /* a futex, which rises when slots are freed */
	uint32_t cursor; /* where to look for a free slot */
	uint64_t serial;
	uint64_t lost; /* messages that found no slot */
	uint32_t states[HEAP_SLOTS];
	struct heap_slot slots[HEAP_SLOTS];
	_Alignas(4096) uint8_t stacks[HEAP_SLOTS][HEAP_STACK_BYTES];
};

static inline bool heap_kind_has_stack(uint32_t kind)
{
	return kind <= HEAP_REMAP_KEEP;
}

/* The release pairs with the acquire with which a waiter reads @futex before it looks for work. */
static inline void heap_futex_raise(uint32_t *futex)
{
	__atomic_add_fetch(futex, 1, __ATOMIC_RELEASE);
	syscall(SYS_futex, futex, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

/* Until @futex is no longer @seen, or for under a second's @ns. */
static inline void heap_futex_wait(uint32_t *futex, uint32_t seen, long ns)
{
	syscall(SYS_futex, futex, FUTEX_WAIT, seen, &(struct timespec){ .tv_nsec = ns }, NULL, 0);
}

#endif
