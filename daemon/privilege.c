/* Gives up every capability that recording does not need. */
#include "daemon/daemon.h"

#include <grp.h>
#include <sys/capability.h>
#include <sys/prctl.h>

#include "libutil/file.h"

static bool holds(cap_t caps, cap_value_t cap)
{
	cap_flag_value_t value;

	return !cap_get_flag(caps, cap, CAP_PERMITTED, &value) && value == CAP_SET;
}

static bool is_needed(cap_value_t cap, cap_t held, const struct folder *folder)
{
	switch (cap) {
	case CAP_PERFMON: /* counters, also on CPUs that come online later */
	case CAP_IPC_LOCK: /* their rings */
	case CAP_SYS_PTRACE: /* /proc/PID/maps and root */
	case CAP_CHECKPOINT_RESTORE: /* /proc/PID/map_files */
	case CAP_DAC_READ_SEARCH: /* other users' binaries */
	case CAP_SYSLOG: /* the addresses in /proc/kallsyms and /proc/modules */
		return true;
	case CAP_SYS_ADMIN:
		/* The older name of two of those. Debian's paranoid level 3 knows no other. */
		return !holds(held, CAP_PERFMON) || !holds(held, CAP_CHECKPOINT_RESTORE) ||
		       file_read_long("/proc/sys/kernel/perf_event_paranoid", 0) > 2;
	case CAP_DAC_OVERRIDE:
	case CAP_FOWNER:
	case CAP_CHOWN:
		return folder->foreign;
	default:
		return false;
	}
}

int privilege_join_group(const struct folder *folder, struct error *err)
{
	/* A member may hand its files to the group without CAP_CHOWN. */
	if (folder->group != FOLDER_NO_GROUP && setgroups(1, &folder->group))
		return error_sys(err, "cannot join the group " FOLDER_GROUP);
	return 0;
}

static bool keep(cap_t kept, cap_value_t cap)
{
	return !cap_set_flag(kept, CAP_PERMITTED, 1, &cap, CAP_SET) &&
	       !cap_set_flag(kept, CAP_EFFECTIVE, 1, &cap, CAP_SET);
}

/* Sets errno if it fails. */
static bool drop_the_rest(cap_t held, cap_t kept, const struct folder *folder)
{
	for (cap_value_t cap = 0; cap < cap_max_bits(); cap++) {
		if (holds(held, cap) && is_needed(cap, held, folder)) {
			if (!keep(kept, cap))
				return false;
		} else if (holds(held, CAP_SETPCAP) && cap_drop_bound(cap)) {
			return false;
		}
	}
	return !cap_set_proc(kept) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

int privilege_drop(const struct folder *folder, struct error *err)
{
	cap_t held = cap_get_proc(), kept = cap_init();
	int ret = 0;

	if (!held || !kept || !drop_the_rest(held, kept, folder))
		ret = error_sys(err, "cannot drop privileges");
	cap_free(kept);
	cap_free(held);
	return ret;
}
