/* Who is calling, and the guards on what they say.
 *
 * sudo and pkexec each name their caller in a variable that the caller cannot set. Such a caller,
 * a delegate, has been granted profiling and nothing else.
 */
#include "control/opctl/opctl.h"

#include <grp.h>
#include <pwd.h>
#include <sys/resource.h>

#include "control/paths.h"
#include "libdb/session.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define CGROUP_ROOT "/sys/fs/cgroup"
#define AS_ROOT_ITSELF "An administrator can act as root itself: sudo env -u SUDO_UID opctl ..."

static int find_delegate(uid_t *delegate, struct error *err)
{
	/* pkexec empties the environment, so if both are there, sudo ran last. */
	const char *name = getenv("SUDO_UID") ? "SUDO_UID" : "PKEXEC_UID";
	const char *text = getenv(name);
	uint64_t uid = 0;
	int ret = 0;

	if (text && !geteuid())
		ret = parse_u64(text, 10, 0, UINT32_MAX - 1, name, &uid, err);
	*delegate = uid;
	return ret;
}

int caller_identify(struct control *control, struct error *err)
{
	const struct rlimit no_core = { 0, 0 };
	const char *home = getenv("HOME");
	const struct passwd *user;
	int ret = find_delegate(&control->delegate, err);

	if (ret)
		return ret;
	if (getuid() != geteuid())
		return error_set(err, EPERM, "opctl must not be installed set-user-ID");
	umask(022);
	if (control->delegate) {
		/* A core file would land in a folder of the caller's choosing. */
		setrlimit(RLIMIT_CORE, &no_core);
		clearenv();
		snprintf(control->rc_path, PATH_MAX, DB_SYSTEM_DIR "/daemonrc.%u",
			 control->delegate);
		return 0;
	}
	if (!home || !*home) {
		user = getpwuid(geteuid());
		if (!user)
			return error_set(err, ENOENT, "cannot find daemonrc: HOME is not set");
		home = user->pw_dir;
	}
	snprintf(control->rc_path, PATH_MAX, "%s/.oprofile/daemonrc", home);
	return 0;
}

int caller_may_control(const struct control *control, struct error *err)
{
	const char *dir = control->given.session_dir;

	if (!geteuid())
		return 0;
	/* Others get no privilege from opctl. They can have saved only a folder of their own. */
	if (dir && strcmp(dir, DB_SYSTEM_DIR))
		return 0;
	if (!dir && !access(control->rc_path, F_OK))
		return 0;
	error_format(err, 0, "only root may control the system's profiler");
	error_remedy(err, "Use opctl-delegate, which calls sudo or pkexec. "
			  "To profile your own programs, use operf, or --pid with --session-dir.");
	return -EPERM;
}

static int vet_session_dir(struct control *control, struct error *err)
{
	char *dir = strdupa(control->given.session_dir);
	AUTO_FREE char *absolute = NULL;
	AUTO_FREE char *cwd = NULL;

	for (size_t end = strlen(dir); end > 1 && dir[end - 1] == '/'; end--)
		dir[end - 1] = '\0';
	if (control->delegate && strcmp(dir, DB_SYSTEM_DIR)) {
		error_format(err, 0, "behind sudo or pkexec, the session folder is " DB_SYSTEM_DIR);
		error_remedy(err, AS_ROOT_ITSELF);
		return -EPERM;
	}
	if (*dir == '/')
		return settings_set(&control->given, "session-dir", dir, err);
	cwd = get_current_dir_name();
	if (!cwd)
		return error_sys(err, "cannot find the current folder");
	absolute = text_format("%s/%s", cwd, dir);
	if (!absolute)
		return error_nomem(err);
	return settings_set(&control->given, "session-dir", absolute, err);
}

static int vet_events(struct control *control, struct error *err)
{
	struct settings *given = &control->given;
	struct event_list events = { 0 };
	int ret;

	/* Some names are looked up in sysfs and tracefs. */
	if (strstr(given->events, ".."))
		return error_set(err, EINVAL, "--event: no event has \"..\" in its name");
	ret = settings_events(given, &events, err);
	settings_forget(given, setting_named("event"));
	for (size_t i = 0; !ret && i < events.count; i++) {
		AUTO_FREE char *spec = event_spec(&events.items[i]);

		ret = spec ? settings_append(given, "event", spec, err) : error_nomem(err);
	}
	event_list_free(&events);
	return ret;
}

static int vet_vmlinux(struct control *control, struct error *err)
{
	return paths_resolve_vmlinux(&control->given, err);
}

static int vet_images(struct control *control, struct error *err)
{
	return paths_resolve_images(&control->given, err);
}

/* The cgroup file system has no links, so this keeps a delegate's path inside it. */
static int vet_cgroup(struct control *control, struct error *err)
{
	const char *path = control->given.collect.cgroup;
	AUTO_FREE char *inside = NULL;

	if (!control->delegate)
		return 0;
	if (text_starts_with(path, CGROUP_ROOT "/"))
		path += strlen(CGROUP_ROOT);
	inside = text_format(CGROUP_ROOT "/%s", path + strspn(path, "/"));
	if (!inside)
		return error_nomem(err);
	if (strstr(inside, "/../") || text_ends_with(inside, "/.."))
		return error_set(err, EPERM, "--cgroup: the path must stay inside " CGROUP_ROOT);
	return settings_set(&control->given, "cgroup", inside, err);
}

static int vet_keep_binaries(struct control *control, struct error *err)
{
	uint64_t bytes = control->given.collect.keep_bytes;

	if (!control->delegate || !bytes || bytes == COLLECT_DEFAULT_KEEP_BYTES)
		return 0;
	/* More could fill the disk, and less would evict the copies that others' sessions need. */
	error_format(err, 0, "behind sudo or pkexec, --keep-binaries is either 2G or no");
	error_remedy(err, AS_ROOT_ITSELF);
	return -EPERM;
}

static int vet_arguments(struct control *control, struct error *err)
{
	if (!control->delegate || control->given.collect.arguments != COLLECT_ARGUMENTS_YES)
		return 0;
	error_format(err, 0, "behind sudo or pkexec, command lines are never recorded");
	error_remedy(err, AS_ROOT_ITSELF);
	return -EPERM;
}

typedef int (*vet_fn)(struct control *control, struct error *err);

/* Runs @vet with the delegate's user and groups in place of root's. */
static int with_callers_rights(vet_fn vet, struct control *control, struct error *err)
{
	const struct passwd *user;
	gid_t own_group = getegid();
	int ret;

	if (!control->delegate)
		return vet(control, err);
	user = getpwuid(control->delegate);
	if (!user)
		return error_set(err, EPERM, "user %u has no account", control->delegate);
	if (initgroups(user->pw_name, user->pw_gid) || setegid(user->pw_gid) ||
	    seteuid(control->delegate))
		return error_sys(err, "cannot take the rights of user %u", control->delegate);
	ret = vet(control, err);
	if (seteuid(0) || setegid(own_group) || setgroups(0, NULL))
		return error_sys(err, "cannot regain root's rights");
	return ret;
}

int caller_vet_settings(struct control *control, struct error *err)
{
	static const struct {
		const char *option;
		vet_fn vet;
		bool names_files;
	} guards[] = {
		{ .option = "session-dir", .vet = vet_session_dir },
		{ .option = "event", .vet = vet_events },
		{ .option = "vmlinux", .vet = vet_vmlinux, .names_files = true },
		{ .option = "image", .vet = vet_images, .names_files = true },
		{ .option = "cgroup", .vet = vet_cgroup },
		{ .option = "arguments", .vet = vet_arguments },
		{ .option = "keep-binaries", .vet = vet_keep_binaries },
	};
	int ret = 0;

	for (size_t i = 0; i < ARRAY_SIZE(guards) && !ret; i++) {
		if (!settings_text(&control->given, setting_named(guards[i].option)))
			continue;
		if (guards[i].names_files)
			ret = with_callers_rights(guards[i].vet, control, err);
		else
			ret = guards[i].vet(control, err);
	}
	return ret;
}
