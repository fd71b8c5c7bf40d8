/* Finds the program's allocator and the collector. The first call may come before any constructor,
 * and from inside the allocator, so what might allocate is left for ours.
 */
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "libheap/heap.h"

#pragma weak dladdr1

/* Larger than any block, so that none is sampled. */
#define NO_INTERVAL (UINT64_MAX / 4)

#define FIND(name) (heap_next.name = dlsym(RTLD_NEXT, #name))

/* The linker's mark of this library's start. Its code lies between that and its variables. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));

struct heap_next heap_next;
bool heap_allocator_is_libc;
static bool has_next;
/* The code of the library that has malloc(), and of the one that TBB's leaves the work to. */
static struct code {
	uintptr_t start;
	uintptr_t end;
} front, back;
static bool is_front_of_tbb;

static int find_allocator(struct dl_phdr_info *object, size_t size, void *code)
{
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;

		if (segment->p_type != PT_LOAD || (uintptr_t)code - start >= segment->p_memsz)
			continue;
		front = (struct code){ .start = start, .end = start + segment->p_memsz };
		is_front_of_tbb = strstr(object->dlpi_name, "libtbbmalloc_proxy");
		return 1;
	}
	return 0;
}

static int find_back_of_tbb(struct dl_phdr_info *object, size_t size, void *unused)
{
	if (!strstr(object->dlpi_name, "libtbbmalloc.so"))
		return 0;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			back = (struct code){ .start = start, .end = start + segment->p_memsz };
	}
	return 1;
}

static bool holds(struct code code, const void *address)
{
	return (uintptr_t)address >= code.start && (uintptr_t)address < code.end;
}

bool heap_is_allocator(const void *code)
{
	return holds(front, code) || holds(back, code);
}

bool heap_is_own(const void *code)
{
	return (uintptr_t)code >= (uintptr_t)__ehdr_start &&
	       (uintptr_t)code < (uintptr_t)&heap_next;
}

static void find_next(void)
{
	FIND(malloc);
	FIND(free);
	FIND(calloc);
	FIND(realloc);
	FIND(posix_memalign);
	FIND(aligned_alloc);
	FIND(memalign);
	FIND(valloc);
	FIND(pvalloc);
	FIND(mmap);
	FIND(munmap);
	FIND(mremap);
	dl_iterate_phdr(find_allocator, heap_next.malloc);
	heap_allocator_is_libc = holds(front, dlsym(RTLD_NEXT, "getppid"));
	if (is_front_of_tbb)
		dl_iterate_phdr(find_back_of_tbb, NULL);
}

/* Creating a thread allocates, so the first call comes while there is only one. */
bool heap_start(void)
{
	int saved_errno;

	if (likely(heap_interval))
		return true;
	if (heap_thread.is_starting)
		return has_next;
	saved_errno = errno;
	heap_thread.is_starting = true;
	if (!has_next)
		find_next();
	has_next = true;
	/* The loader allocates before the C library has its environment. */
	if (environ)
		heap_interval = heap_connect() ?: NO_INTERVAL;
	heap_thread.is_starting = false;
	errno = saved_errno;
	return true;
}

static bool program_has_own_malloc(void)
{
	void *first = dlsym(RTLD_DEFAULT, "malloc");
	const ElfW(Sym) *symbol = NULL;
	Dl_info found;

	if (heap_is_own(first) || !dladdr1)
		return false;
	/* A program that takes malloc()'s address has an undefined symbol with a value. */
	return dladdr1(first, &found, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
	       symbol->st_shndx != SHN_UNDEF;
}

/* Redis, for one, calls jemalloc by its own names, beside the C library's malloc(). */
static bool program_has_second_allocator(void)
{
	static const char *const names[] = { "je_malloc", "_rjem_malloc", "mi_malloc",
					     "tc_malloc" };

	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		void *found = dlsym(RTLD_DEFAULT, names[i]);

		if (found && !heap_is_allocator(found))
			return true;
	}
	return false;
}

/* glibc's pthread_atfork() is a static wrapper around a name that musl lacks. */
static void follow_forks(void)
{
	int (*at_fork)(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
		       void *library) =
		dlsym(RTLD_DEFAULT, "__register_atfork") ?: dlsym(RTLD_DEFAULT, "pthread_atfork");

	if (at_fork)
		at_fork(NULL, NULL, heap_draw_afresh, NULL);
}

__attribute__((constructor)) static void finish_start(void)
{
	int saved_errno = errno;

	heap_start();
	heap_thread.is_starting = true;
	heap_withdraw_operators();
	follow_forks();
	/* Python's frames are on its heap, and those of Go that calls C on another stack. */
	heap_has_runtime =
		dlsym(RTLD_DEFAULT, "PyEval_EvalCode") || dlsym(RTLD_DEFAULT, "_cgo_topofstack");
	if (heap_is_recording() && (program_has_own_malloc() || program_has_second_allocator()))
		opscope_heap_send((struct heap_message){ .kind = HEAP_OWN_MALLOC });
	/* The program must not find our failed lookups there. */
	while (dlerror())
		continue;
	heap_thread.is_starting = false;
	errno = saved_errno;
}

/* AddressSanitizer would end a program in which any library comes before its own. */
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
