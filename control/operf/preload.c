/* Makes the memory that libheap writes to, and has the loader put that library into the command. */
#include "control/operf/preload.h"

#include <gelf.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "control/launch.h"
#include "libimage/image.h"
#include "libutil/file.h"
#include "libutil/text.h"
#include "opscope_heap.h"

/* From the folder above that of the programs. */
#define LIBRARY "libexec/opscope/" HEAP_LIBRARY_NAME

/* The loader itself has no interpreter either, but unlike a static program it has a name. */
static bool is_static(Elf *elf)
{
	GElf_Phdr segment;
	GElf_Dyn entry;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		Elf_Data *entries = NULL;

		if (segment.p_type == PT_INTERP)
			return false;
		if (segment.p_type == PT_DYNAMIC)
			entries = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
						       segment.p_filesz, ELF_T_DYN);
		for (int at = 0; entries && gelf_getdyn(entries, at, &entry); at++)
			if (entry.d_tag == DT_SONAME)
				return false;
	}
	return true;
}

static bool gains_privileges(const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	if (status.st_mode & S_ISUID && status.st_uid != getuid())
		return true;
	if (status.st_mode & S_ISGID && status.st_gid != getgid())
		return true;
	return getuid() && getxattr(path, "security.capability", NULL, 0) > 0;
}

static int check_image(Elf *elf, const char *name, struct error *err)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header))
		return 0;
	if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != ARCH_MACHINE) {
		error_format(err, 0, "--heap cannot follow %s: it is not a native 64-bit program",
			     name);
		error_remedy(err, "Build it for this machine's 64-bit architecture.");
		return -ENOTSUP;
	}
	if (!is_static(elf))
		return 0;
	error_format(err, 0,
		     "--heap cannot follow %s: it is statically linked, so no library can be "
		     "preloaded into it",
		     name);
	error_remedy(err, "Link it dynamically. To follow only the programs that it starts, "
			  "put `env` before it.");
	return -ENOTSUP;
}

/* What is no ELF file, or cannot be run at all, is left to exec(). */
static int check_program(const char *name, struct error *err)
{
	AUTO_FREE char *path = file_find_program(name);
	struct error ignored;
	struct image *image;
	int ret;

	if (path && gains_privileges(path)) {
		error_format(err, 0,
			     "--heap cannot follow %s: it is set-user-ID, set-group-ID or has "
			     "capabilities, so the loader preloads nothing into it",
			     name);
		error_remedy(err, "Profile a copy without those, as the user that it needs.");
		return -EPERM;
	}
	if (!path || image_open(&image, path, &ignored))
		return 0;
	ret = check_image(image_elf(image), name, err);
	image_close(image);
	return ret;
}

static int preload_library(struct error *err)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *path = self ? text_format("%s/" LIBRARY, dirname(dirname(self))) : NULL;
	const char *others = getenv("LD_PRELOAD") ?: "";
	AUTO_FREE char *list = NULL;
	int ret;

	if (!path)
		return error_sys(err, "--heap: cannot tell where operf is installed");
	if (access(path, R_OK)) {
		ret = error_sys(err, "--heap needs %s", path);
		error_remedy(err, "Install opscope again, with `make install` or its package.");
		return ret;
	}
	if (strpbrk(path, " :")) {
		error_format(err, 0, "--heap: the loader cannot preload %s", path);
		error_remedy(err, "Install opscope under a path with no space or colon.");
		return -EINVAL;
	}
	/* First, so that it stands before an allocator that is preloaded too. */
	list = text_format("%s%s%s", path, *others ? ":" : "", others);
	return !list || setenv("LD_PRELOAD", list, true) ? error_nomem(err) : 0;
}

static int make_channel(struct collect_config *config, struct error *err)
{
	int id = shmget(IPC_PRIVATE, sizeof(struct heap_channel), SHM_NORESERVE | 0600);
	struct heap_channel *channel = id < 0 ? (void *)-1 : shmat(id, NULL, 0);
	AUTO_FREE char *setting = NULL;
	int ret = 0;

	if (channel == (void *)-1) {
		ret = error_sys(err, "--heap: cannot make %zu MB of System V shared memory",
				sizeof(*channel) >> 20);
		error_remedy(err, "Raise kernel.shmmax, kernel.shmall or kernel.shmmni.");
	}
	/* Linux lets others attach it still, and frees it after the last, however they end. */
	if (id >= 0)
		shmctl(id, IPC_RMID, NULL);
	if (ret)
		return ret;
	if (getrandom(&channel->token, sizeof(channel->token), GRND_NONBLOCK) < 0)
		channel->token = clock_ns(CLOCK_REALTIME);
	channel->interval = config->heap_interval;
	channel->collector = getpid();
	/* Threads seed their random draws with these numbers, so each run has others. */
	channel->serial = channel->token >> 8;
	config->heap_channel = channel;
	setting = text_format("%d:%" PRIu64, id, channel->token);
	return !setting || setenv(HEAP_ENV, setting, true) ? error_nomem(err) : 0;
}

int preload_prepare(struct collect_config *config, const char *program, struct error *err)
{
	int ret = check_program(program, err);

	if (!ret)
		ret = preload_library(err);
	if (!ret)
		ret = make_channel(config, err);
	return ret;
}
