/* Loads the kernel module, and works out why when it cannot be loaded. */
#include "daemon/driver.h"

#include <linux/capability.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "libcollect/collector.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define MODULE "opscope"
#define MODPROBE "/sbin/modprobe"
#define BUILT_MODULE "../module/" MODULE ".ko"

int path_beside_program(const char *name, char path[PATH_MAX], struct error *err)
{
	char *end;

	if (!realpath("/proc/self/exe", path))
		return error_sys(err, "cannot find this program's folder through /proc/self/exe");
	end = strrchr(path, '/') + 1;
	snprintf(end, path + PATH_MAX - end, "%s", name);
	return 0;
}

static int insert_built_module(struct error *err)
{
	AUTO_CLOSE int fd = -1;
	char path[PATH_MAX];

	if (path_beside_program(BUILT_MODULE, path, err))
		return -ENOENT;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || (syscall(SYS_finit_module, fd, "", 0) && errno != EEXIST))
		return error_sys(err, "cannot load %s", path);
	return 0;
}

/* -ENOENT if there is no such module. */
static int run_modprobe(struct error *err)
{
	char *const argv[] = { MODPROBE, MODULE, NULL };
	char *const environment[] = { "PATH=/usr/sbin:/usr/bin:/sbin:/bin", NULL };
	AUTO_CLOSE int output = memfd_create("modprobe", MFD_CLOEXEC);
	posix_spawn_file_actions_t actions;
	char said[256] = "";
	int status = 0;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	errno = posix_spawn(&child, MODPROBE, &actions, NULL, argv, environment);
	posix_spawn_file_actions_destroy(&actions);
	if (errno || waitpid(child, &status, 0) < 0 || pread(output, said, sizeof(said) - 1, 0) < 0)
		return error_sys(err, "cannot run " MODPROBE);
	if (!status)
		return 0;
	said[strcspn(said, "\n")] = '\0';
	return error_set(err, strstr(said, "not found") ? ENOENT : EIO, "%s", said);
}

static bool file_holds(const char *path, const char *word)
{
	AUTO_FREE char *text = NULL;
	struct error ignored;

	return !file_read(AT_FDCWD, path, 4096, &text, NULL, &ignored) && strstr(text, word);
}

static int explain_absence(struct error *err)
{
	struct utsname system;
	char headers[128];

	uname(&system);
	snprintf(headers, sizeof(headers), "/lib/modules/%s/build", system.release);
	if (access(headers, F_OK)) {
		error_format(err, 0,
			     "the module was not found, and kernel %s has no headers to build it",
			     system.release);
		error_remedy(err, "Install linux-headers-%s and opscope-dkms.", system.release);
	} else {
		error_format(err, 0, "the module was not found for kernel %s", system.release);
		error_remedy(err, "Install opscope-dkms, or run `make module` in the source tree.");
	}
	return -ENOENT;
}

/* @err holds the loader's own words. */
static int explain_refusal(int ret, struct error *err)
{
	const char *lockdown = "/sys/kernel/security/lockdown";

	if (file_holds(lockdown, "[integrity]") || file_holds(lockdown, "[confidentiality]") ||
	    file_holds("/sys/module/module/parameters/sig_enforce", "Y") ||
	    strstr(err->text, strerror(EKEYREJECTED))) {
		error_prefix(err, "Secure Boot or lockdown admits only signed modules");
		error_remedy(err,
			     "Enrol DKMS's key with `mokutil --import /var/lib/dkms/mok.pub`.");
	} else {
		error_prefix(err, "the kernel refused the module");
		error_remedy(err, "See dmesg. A module must be built for the running kernel.");
	}
	return ret;
}

int driver_load(bool from_build_tree, struct error *err)
{
	struct error installed;
	int ret = -ENOENT;
	int probed;

	if (geteuid())
		return error_set(err, EPERM, "only root may use the module");
	if (!access(COLLECT_DEVICE, F_OK))
		return 0;
	if (access("/proc/modules", F_OK))
		return error_set(err, ENOSYS, "this kernel has no support for modules");
	if (file_read_long("/proc/sys/kernel/modules_disabled", 0))
		return error_set(err, EPERM, "kernel.modules_disabled forbids loading modules");
	if (prctl(PR_CAPBSET_READ, CAP_SYS_MODULE) != 1)
		return error_set(err, EPERM, "this container or service may not load modules");

	if (from_build_tree)
		ret = insert_built_module(err);
	if (!ret)
		return 0;
	probed = run_modprobe(&installed);
	if (!probed)
		return 0;
	if (probed != -ENOENT) {
		*err = installed;
		ret = probed;
	}
	if (ret == -ENOENT)
		return explain_absence(err);
	return explain_refusal(ret, err);
}

int driver_unload(struct error *err)
{
	int ret;

	if (access("/sys/module/" MODULE, F_OK) || !syscall(SYS_delete_module, MODULE, O_NONBLOCK))
		return 0;
	ret = error_sys(err, "cannot unload the module");
	if (ret == -EWOULDBLOCK)
		error_remedy(err,
			     "A daemon in another session folder is using it: end that first.");
	return ret;
}
