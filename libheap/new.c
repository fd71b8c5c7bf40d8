/* C++'s operators, by their mangled names. libstdc++'s call malloc() and free(), but jemalloc and
 * tcmalloc have their own. An exception may pass through, so nothing here needs undoing.
 */
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include "libheap/heap.h"

/* musl has none, and must still be able to load this library. */
#pragma weak dladdr1

/* Each has up to two more arguments: a size, an alignment or a reference to std::nothrow. All pass
 * in registers, so one signature serves.
 */
typedef void *new_fn(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_fn(void *block, uintptr_t second, uintptr_t third);

/* clang-format off */
#define DELETE_OPERATORS(X)                                                             \
	X(_ZdlPv) X(_ZdlPvm) X(_ZdlPvRKSt9nothrow_t) X(_ZdlPvSt11align_val_t)           \
	X(_ZdlPvmSt11align_val_t) X(_ZdlPvSt11align_val_tRKSt9nothrow_t)                \
	X(_ZdaPv) X(_ZdaPvm) X(_ZdaPvRKSt9nothrow_t) X(_ZdaPvSt11align_val_t)           \
	X(_ZdaPvmSt11align_val_t) X(_ZdaPvSt11align_val_tRKSt9nothrow_t)
/* clang-format on */

struct hook {
	const char *name;
	void *next;
};

/* The operators of a library that is not the allocator may call that by names of its own, which are not
 * followed. Or they cut a pool out of memory that is counted already. The first telling call decides.
 */
static enum {
	UNDECIDED,
	FORWARDING,
	POOLING
} manner;

/* Other libraries' constructors may call an operator before ours has run. */
static void *next_of(struct hook *hook)
{
	void *next = __atomic_load_n(&hook->next, __ATOMIC_RELAXED);

	if (likely(next))
		return next;
	next = dlsym(RTLD_NEXT, hook->name);
	__atomic_store_n(&hook->next, next, __ATOMIC_RELAXED);
	return next;
}

/* The bytes that this thread's calls have counted since it was as @before, or at least some of them. */
static uint64_t counted_since(const struct heap_thread *before)
{
	if (heap_thread.slow_bytes != before->slow_bytes)
		return heap_thread.slow_bytes - before->slow_bytes;
	return before->left - heap_thread.left;
}

/* The C library's allocator has no other names. */
static bool may_count(struct hook *hook)
{
	if (heap_allocator_is_libc)
		return false;
	return __atomic_load_n(&manner, __ATOMIC_RELAXED) != POOLING ||
	       heap_is_allocator(next_of(hook));
}

static void decide_manner(struct hook *hook, size_t size, uint64_t counted)
{
	if (__atomic_load_n(&manner, __ATOMIC_RELAXED) != UNDECIDED)
		return;
	if (!counted || heap_is_allocator(next_of(hook)))
		__atomic_store_n(&manner, FORWARDING, __ATOMIC_RELAXED);
	else if (counted / 2 > size)
		__atomic_store_n(&manner, POOLING, __ATOMIC_RELAXED);
}

static void *allocate(struct hook *hook, size_t size, uintptr_t second, uintptr_t third)
{
	const struct heap_thread before = heap_thread;
	void *block = ((new_fn *)next_of(hook))(size, second, third);
	uint64_t counted = counted_since(&before);

	if (!heap_start() || !may_count(hook))
		return block;
	decide_manner(hook, size, counted);
	if (counted || heap_passes_over(size))
		return block;
	return heap_allocated(block, size);
}

static void release(struct hook *hook, void *block, uintptr_t second, uintptr_t third)
{
	if (heap_may_be_sampled(block) && may_count(hook))
		heap_freeing(block);
	((delete_fn *)next_of(hook))(block, second, third);
}

#define DEFINE_NEW(symbol)                                           \
	static struct hook row##symbol = { .name = #symbol };        \
	EXPORTED new_fn symbol;                                      \
	void *symbol(size_t size, uintptr_t second, uintptr_t third) \
	{                                                            \
		return allocate(&row##symbol, size, second, third);  \
	}
#define DEFINE_DELETE(symbol)                                       \
	static struct hook row##symbol = { .name = #symbol };       \
	EXPORTED delete_fn symbol;                                  \
	void symbol(void *block, uintptr_t second, uintptr_t third) \
	{                                                           \
		release(&row##symbol, block, second, third);        \
	}
#define ROW(symbol) &row##symbol,

HEAP_NEW_OPERATORS(DEFINE_NEW)
DELETE_OPERATORS(DEFINE_DELETE)

/* The loader passes over a symbol without a value. The table has pages of its own, apart from code. */
static void withdraw(const char *name)
{
	void *address = dlsym(RTLD_DEFAULT, name), *page;
	ElfW(Sym) *symbol = NULL;
	Dl_info found;

	if (!heap_is_own(address) || !dladdr1 ||
	    !dladdr1(address, &found, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
		return;
	page = (void *)((uintptr_t)&symbol->st_value & -(uintptr_t)getpagesize());
	if (mprotect(page, 1, PROT_READ | PROT_WRITE))
		return;
	symbol->st_value = 0;
	mprotect(page, 1, PROT_READ);
}

/* A plug-in of a C program brings its own operators, which RTLD_NEXT cannot see and ours would hide. */
void heap_withdraw_operators(void)
{
	static struct hook *const hooks[] = { HEAP_NEW_OPERATORS(ROW) DELETE_OPERATORS(ROW) };

	for (size_t i = 0; i < sizeof(hooks) / sizeof(hooks[0]); i++)
		if (!next_of(hooks[i]))
			withdraw(hooks[i]->name);
}
