/* Anonymous mappings. They are few, and can be unmapped in part, so each is reported and the
 * collector keeps their ranges.
 */
#include <stdarg.h>
#include <sys/mman.h>

#include "libheap/heap.h"

/* Until then no unmapping can matter. */
static bool has_mapped;

/* The C library's allocator does not come here. A caller in that library has only called back into
 * the program, as into a destructor, which ended in a jump.
 */
static bool is_followed(const void *caller)
{
	if (!heap_is_recording() || heap_thread.is_starting)
		return false;
	return heap_allocator_is_libc || !heap_is_allocator(caller);
}

static bool may_cut_a_mapping(const void *caller)
{
	return __atomic_load_n(&has_mapped, __ATOMIC_RELAXED) && is_followed(caller);
}

static uint64_t in_whole_pages(size_t size)
{
	size_t page = getpagesize();

	return (size + page - 1) / page * page;
}

static void send_range(enum heap_kind kind, uint64_t serial, void *address, size_t size)
{
	opscope_heap_send((struct heap_message){ .kind = kind,
						 .serial = serial,
						 .address = (uintptr_t)address,
						 .bytes = in_whole_pages(size),
						 .blocks = 1 });
}

EXPORTED void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	const void *caller = __builtin_return_address(0);
	void *mapped;

	if (!heap_start())
		return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
	mapped = heap_next.mmap(address, size, protection, flags, fd, offset);
	if (mapped == MAP_FAILED || !is_followed(caller))
		return mapped;
	/* With no access it only reserves addresses. */
	if (flags & MAP_ANONYMOUS && protection != PROT_NONE) {
		__atomic_store_n(&has_mapped, true, __ATOMIC_RELAXED);
		heap_thread.slow_bytes += size;
		send_range(HEAP_MAP, heap_next_serial(), mapped, size);
	} else if (flags & MAP_FIXED && may_cut_a_mapping(caller)) {
		send_range(HEAP_UNMAP, heap_next_serial(), mapped, size);
	}
	return mapped;
}

EXPORTED void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
	__attribute__((alias("mmap")));

EXPORTED int munmap(void *address, size_t size)
{
	uint64_t serial = 0;
	int ret;

	if (!heap_start())
		return (int)syscall(SYS_munmap, address, size);
	/* Numbered first: another thread may be given the range before the call returns. */
	if (may_cut_a_mapping(__builtin_return_address(0)))
		serial = heap_next_serial();
	ret = heap_next.munmap(address, size);
	if (serial && !ret)
		send_range(HEAP_UNMAP, serial, address, size);
	return ret;
}

EXPORTED void *mremap(void *address, size_t old_size, size_t size, int flags, ...)
{
	struct heap_message message = { .blocks = 1 };
	void *wanted, *moved;
	va_list rest;

	/* Only some flags give it a meaning, and the kernel knows which. */
	va_start(rest, flags);
	wanted = va_arg(rest, void *);
	va_end(rest);
	if (!heap_start())
		return (void *)syscall(SYS_mremap, address, old_size, size, flags, wanted);
	if (may_cut_a_mapping(__builtin_return_address(0)))
		message.serial = heap_next_serial();
	moved = heap_next.mremap(address, old_size, size, flags, wanted);
	if (!message.serial || moved == MAP_FAILED)
		return moved;
	message.kind = flags & MREMAP_DONTUNMAP ? HEAP_REMAP_KEEP : HEAP_REMAP;
	message.old_address = (uintptr_t)address;
	message.old_bytes = in_whole_pages(old_size);
	message.address = (uintptr_t)moved;
	message.bytes = in_whole_pages(size);
	opscope_heap_send(message);
	return moved;
}
