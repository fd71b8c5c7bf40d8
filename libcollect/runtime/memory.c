/* process_vm_readv() never stops its target, and is allowed to whoever could attach a debugger. */
#include "libcollect/runtime/memory.h"

#include <sys/uio.h>

#include "libcollect/stack/walk.h"
#include "libutil/file.h"

#define YAMA_SETTING "/proc/sys/kernel/yama/ptrace_scope"
#define YAMA_CLOSED_TO_ALL 3

static ssize_t read_process(const struct memory *memory, uint64_t address, void *to, size_t size)
{
	struct iovec local = { .iov_base = to, .iov_len = size };
	struct iovec remote = { .iov_base = (void *)address, .iov_len = size };
	ssize_t got = process_vm_readv(memory->pid, &local, 1, &remote, 1, 0);

	return got < 0 ? -errno : got;
}

struct memory memory_of_process(uint32_t pid)
{
	return (struct memory){ .read = read_process, .pid = pid };
}

bool memory_read(const struct memory *memory, uint64_t address, void *to, size_t size)
{
	return memory->read(memory, address, to, size) == (ssize_t)size;
}

static int yama_scope(void)
{
	AUTO_FREE char *text = NULL;
	struct error ignored;

	if (file_read(AT_FDCWD, YAMA_SETTING, 16, &text, NULL, &ignored))
		return 0;
	return (int)strtol(text, NULL, 10);
}

static void note_refusal(struct store *store, const char *language)
{
	int scope = yama_scope();

	if (scope >= YAMA_CLOSED_TO_ALL)
		store_note(
			store,
			"%s has no frames of its own: kernel.yama.ptrace_scope is %d, which lets "
			"nobody read a process's memory until the next boot",
			language, scope);
	else if (scope && geteuid())
		store_note(
			store,
			"%s has no frames of its own: kernel.yama.ptrace_scope is %d, which forbids "
			"reading its memory; %srecord as root, or set that to 0",
			language, scope, scope == 1 ? "let operf start the program, " : "");
	else
		store_note(
			store,
			"%s has no frames of its own: reading its memory needs CAP_SYS_PTRACE, or "
			"a seccomp filter forbids process_vm_readv; record as root, outside any sandbox",
			language);
}

bool memory_is_open(struct walk *walk, uint64_t address, const char *language)
{
	struct memory memory = memory_of_process(walk->process->pid);
	struct store *store = walk->stack->store;
	ssize_t got;
	char byte;

	if (!store->config->live)
		return false;
	got = read_process(&memory, address, &byte, sizeof(byte));
	if (got == -EPERM || got == -ENOSYS)
		note_refusal(store, language);
	/* The runtime's data may be mapped only a little after its code. */
	return got >= 0 || got == -EFAULT;
}
