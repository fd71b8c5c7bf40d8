/* The table of library routines. */
#include "libpp/advice/routine.h"

#include "libutil/text.h"

/* A row with no home has only names that a standard or a language keeps for itself, so any image
 * may hold them.
 */
struct routine_row {
	const char *const *names; /* mangled */
	const char *const *images; /* its home */
	const char *sign; /* a function that shows the library to be linked into another image */
	enum pp_routine kind;
	bool in_kernel;
	bool in_language; /* a script may call its functions anything, so only these rows fit one */
};

#define LIBC TEXT_GLOBS(PP_C_LIBRARY_GLOBS)

/* The first row that fits counts. */
static const struct routine_row rows[] = {
	{ .kind = PP_ROUTINE_ALLOCATOR,
	  .names = TEXT_GLOBS("malloc", "calloc", "realloc", "free", "aligned_alloc",
			      "posix_memalign", "_Zn[wa][jm]", "_Zn[wa][jm][RS]*", "_Zd[la]Pv*",
			      "__rust_*alloc*", "_rjem_*", "runtime.mallocgc") },
	{ .kind = PP_ROUTINE_ALLOCATOR,
	  .names = TEXT_GLOBS("cfree", "reallocarray", "memalign", "malloc_consolidate",
			      "sysmalloc", "unlink_chunk", "_int_*alloc", "_int_free*",
			      "__libc_*alloc", "__libc_free", "__malloc", "__calloc", "__free"),
	  .images = LIBC,
	  .sign = "__libc_start_main" },
	{ .kind = PP_ROUTINE_ALLOCATOR,
	  .names = TEXT_GLOBS("*"),
	  .images = TEXT_GLOBS("libjemalloc.so*", "libtcmalloc*.so*", "libmimalloc.so*") },
	{ .kind = PP_ROUTINE_ALLOCATOR, .names = TEXT_GLOBS("je_*"), .sign = "je_malloc_default" },
	{ .kind = PP_ROUTINE_ALLOCATOR,
	  .names = TEXT_GLOBS("tc_*alloc*", "tc_*free*", "tc_new*", "tc_delete*", "_ZN8tcmalloc*"),
	  .sign = "tc_malloc_size" },
	{ .kind = PP_ROUTINE_COPY,
	  .names = TEXT_GLOBS("memcpy", "memmove", "memset", "runtime.memmove",
			      "runtime.memclrNoHeapPointers") },
	{ .kind = PP_ROUTINE_COPY,
	  .names = TEXT_GLOBS("mempcpy", "__memcpy*", "__mempcpy*", "__memmove*", "__memset*"),
	  .images = LIBC,
	  .sign = "__libc_start_main" },
	{ .kind = PP_ROUTINE_TRANSFER,
	  .names = TEXT_GLOBS("read", "write", "pread", "pwrite", "pread64", "pwrite64", "recv",
			      "send", "recvfrom", "sendto", "__read", "__write", "__send", "__recv",
			      "__read_nocancel", "__write_nocancel", "__pread64", "__pwrite64",
			      "__libc_read", "__libc_write", "__libc_pread*", "__libc_pwrite*",
			      "__libc_recv", "__libc_send"),
	  .images = LIBC,
	  .sign = "__libc_start_main" },
	{ .kind = PP_ROUTINE_SYNC,
	  .names = TEXT_GLOBS("fsync", "fdatasync", "msync", "sync", "syncfs", "sync_file_range"),
	  .images = LIBC,
	  .sign = "__libc_start_main" },
	{ .kind = PP_ROUTINE_LOCK,
	  .names = TEXT_GLOBS(
		  "pthread_mutex_*lock", "__*pthread_mutex_*lock*", "pthread_rwlock_*lock",
		  "__*pthread_rwlock_*lock*", "__lll_lock_wait*", "mtx_lock", "GOMP_critical*",
		  "GOMP_atomic*", "omp_set_*lock*", "__kmpc_critical*",
		  "_[ZR]N*3std3sys*5Mutex14lock_contended*", "_[ZR]N*3std3sys*6RwLock*_contended*",
		  "_[ZR]N*11parking_lot*lock*_slow*", "_ZN4absl*5Mutex*LockSlow*",
		  "_ZN13ObjectMonitor5enter*") },
	{ .kind = PP_ROUTINE_LOCK,
	  .names = TEXT_GLOBS("*java.util.concurrent.locks.ReentrantLock.lock*"),
	  .in_language = true },
	{ .kind = PP_ROUTINE_EVENT,
	  .names = TEXT_GLOBS("pthread_cond_*wait*", "__*pthread_cond_*wait*", "cnd_wait",
			      "cnd_timedwait", "_ZNSt18condition_variable*wait*",
			      "_[ZR]N*3std*7Condvar*wait*", "_[ZR]N*3std6thread*4park*",
			      "_[ZR]*3std4sync4mp[ms]c*4recv*", "runtime.futex*",
			      "runtime.netpoll*") },
	{ .kind = PP_ROUTINE_EVENT,
	  .names = TEXT_GLOBS("poll", "ppoll", "select", "pselect", "epoll_*wait*", "sem_*wait",
			      "__poll", "__select", "__*sem_*wait*", "io_getevents"),
	  .images = LIBC,
	  .sign = "__libc_start_main" },
	{ .kind = PP_ROUTINE_JOIN,
	  .names = TEXT_GLOBS("pthread_*join*", "__*pthread_*join*", "thrd_join",
			      "*pthread_barrier_wait", "_ZNSt6thread4joinEv", "GOMP_barrier*",
			      "__kmp_*barrier*") },
	{ .kind = PP_ROUTINE_JOIN,
	  .names = TEXT_GLOBS("*java.lang.Thread.join(*"),
	  .in_language = true },
	{ .kind = PP_ROUTINE_JOIN,
	  .names = TEXT_GLOBS("thread_join_sleep*"),
	  .images = TEXT_GLOBS("libruby*", "ruby*") },
	{ .kind = PP_ROUTINE_JOIN,
	  .names = TEXT_GLOBS("accept", "accept4", "__libc_accept", "pause", "sigsuspend",
			      "sigwait", "sigwaitinfo", "*sigtimedwait"),
	  .images = LIBC,
	  .sign = "__libc_start_main" },

	{ .kind = PP_ROUTINE_FAULT,
	  .names = TEXT_GLOBS("*page_fault*", "do_mem_abort", "*handle_mm_fault",
			      "do_user_addr_fault", "do_anonymous_page", "do_wp_page",
			      "filemap_map_pages"),
	  .in_kernel = true },
	{ .kind = PP_ROUTINE_USER_COPY,
	  .names = TEXT_GLOBS("*copy_user*", "*copy_to_user", "*copy_from_user", "*clear_user",
			      "__copy_tofrom_user*", "rep_movs_alternative", "rep_stos_alternative",
			      "*copy_*_iter*", "copyin", "copyout", "iov_iter_zero", "read_zero"),
	  .in_kernel = true },
	{ .kind = PP_ROUTINE_ENTRY,
	  .names = TEXT_GLOBS("do_syscall_*", "entry_SYSCALL*", "x64_sys_call", "*el0_svc*",
			      "system_call*", "syscall_*", "invoke_syscall*"),
	  .in_kernel = true },
	{ .kind = PP_ROUTINE_SYNC,
	  .names = TEXT_GLOBS("*fsync*", "*fdatasync"),
	  .in_kernel = true },
	{ .kind = PP_ROUTINE_SYSTEM_CALL,
	  .names = TEXT_GLOBS("__*_sys_*", "ksys_*", "vfs_*"),
	  .in_kernel = true },
	{ .kind = PP_ROUTINE_LOCK, .names = TEXT_GLOBS("rwsem_down*"), .in_kernel = true },
};

static bool defines(const struct pp_image *image, const char *name)
{
	size_t count = image->binary ? sym_function_count(image->binary) : 0;

	for (size_t i = 0; i < count; i++)
		if (!strcmp(sym_function_by_index(image->binary, i)->name, name))
			return true;
	return false;
}

/* Answers are kept plus one, as NULL means that there is none yet. */
static bool is_linked_in(struct pp_routines *routines, const struct routine_row *row,
			 const struct pp_image *image)
{
	uint64_t key = (uint64_t)image->index * ARRAY_SIZE(rows) + (row - rows);
	uintptr_t answer = (uintptr_t)map_get(&routines->linked, key);

	if (!answer) {
		answer = defines(image, row->sign) ? 2 : 1;
		must(map_put(&routines->linked, key, (void *)answer));
	}
	return answer == 2;
}

static bool is_at_home(struct pp_routines *routines, const struct routine_row *row,
		       const struct pp_symbol *symbol, bool is_stub)
{
	const struct pp_image *image = symbol->image;
	/* C lets a program have a static function of a library's name. */
	bool is_private = symbol->function && symbol->function->unit && *symbol->mangled != '_' &&
			  pp_symbol_line(symbol).file;

	if (row->in_language || symbol->is_from_runtime)
		return row->in_language;
	if (row->in_kernel || image->is_kernel)
		return row->in_kernel == image->is_kernel;
	if (row->images && text_matches(row->images, image->short_name))
		return true;
	if (is_private && !image->is_system)
		return false;
	if (row->sign)
		return !is_stub && is_linked_in(routines, row, image);
	return !row->images;
}

static enum pp_routine judge(struct pp_routines *routines, const struct pp_symbol *symbol)
{
	AUTO_FREE char *name = must(strndup(symbol->mangled, strcspn(symbol->mangled, "@")));
	bool is_stub = text_ends_with(symbol->mangled, "@plt");

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (text_matches(rows[i].names, name) &&
		    is_at_home(routines, &rows[i], symbol, is_stub))
			return rows[i].kind;
	return PP_ROUTINE_NONE;
}

enum pp_routine pp_routine_of(struct pp_routines *routines, const struct pp_symbol *symbol)
{
	uintptr_t answer = (uintptr_t)map_get(&routines->kinds, symbol->index);

	if (!answer) {
		answer = judge(routines, symbol) + 1;
		must(map_put(&routines->kinds, symbol->index, (void *)answer));
	}
	return answer - 1;
}

const struct pp_frame *pp_routine_find(struct pp_routines *routines, const struct pp_frame *frame,
				       unsigned int wanted)
{
	for (; frame; frame = frame->caller)
		if (1U << pp_routine_of(routines, frame->location->symbol) & wanted)
			return frame;
	return NULL;
}

void pp_routines_free(struct pp_routines *routines)
{
	map_free(&routines->kinds);
	map_free(&routines->linked);
}

const struct pp_symbol *pp_library_call(const struct pp_frame *frame)
{
	const struct pp_symbol *symbol = NULL;

	for (; frame && frame->location->image->is_system; frame = frame->caller)
		if (!frame->location->image->is_kernel)
			symbol = frame->location->symbol;
	return frame ? symbol : NULL;
}
