/* The parts of opctl. docs/security.md has the trust model that they keep to. */
#ifndef CONTROL_OPCTL_OPCTL_H
#define CONTROL_OPCTL_OPCTL_H

#include <limits.h>

#include "daemon/channel.h"
#include "libcollect/settings/settings.h"

struct control {
	uid_t delegate; /* the untrusted user behind sudo or pkexec, or 0 */
	struct settings given; /* on this command line */
	char *save_name;

	char rc_path[PATH_MAX];
	struct settings settings; /* the saved ones, with the given ones on top */
	char *live_dir; /* where the daemon that daemonrc started is alive, or NULL */
	const char *dir; /* the session folder that this call is about */
	char moved_dir[PATH_MAX]; /* where that is, if it was moved under its daemon */
	struct error rc_fault; /* the first in daemonrc; its text is empty if there is none */
};

/* caller.c: who is asking, and what they may ask. */
int caller_identify(struct control *control, struct error *err);
/* Checks control->given and puts it in the form that is saved. */
int caller_vet_settings(struct control *control, struct error *err);
int caller_may_control(const struct control *control, struct error *err);

/* rc.c: daemonrc. A missing file gives -ENOENT and leaves @settings as they are. After
 * another failure they hold every line that is sound.
 */
int rc_read(const char *path, struct settings *settings, struct error *err);
int rc_write(const char *path, const struct settings *settings, struct error *err);

/* state.c: the saved settings and the daemon that they lead to. */
/* Returns a descriptor that keeps the caller's other calls waiting. */
int state_lock(const struct control *control, struct error *err);
/* With @forgiving, a fault in daemonrc is only noted, provided that the folder is known. */
int state_load(struct control *control, bool forgiving, struct error *err);
int state_save(struct control *control, struct error *err);

/* ask.c. The first two give -ESRCH if no daemon is running in @dir. */
int ask_question(const char *dir, const char *verb, struct reply *reply, struct error *err);
/* Returns once the daemon has obeyed, and prints its warning. */
int ask_order(const char *dir, const char *verb, const char *argument, struct error *err);
bool ask_is_listening(const char *dir);
/* For a call that named no folder and found no daemon: daemonrc may have been edited or removed. */
void ask_note_other_daemons(const struct control *control);
/* Changes control->dir if the folder was moved under its daemon, and fails if it was deleted. */
int ask_follow_folder(struct control *control, struct error *err);

/* start.c */
int action_start(struct control *control, struct error *err);
int action_start_daemon(struct control *control, struct error *err);

/* actions.c */
int action_setup(struct control *control, struct error *err);
int action_init(struct control *control, struct error *err);
int action_deinit(struct control *control, struct error *err);
int action_dump(struct control *control, struct error *err);
int action_stop(struct control *control, struct error *err);
int action_shutdown(struct control *control, struct error *err);
int action_reset(struct control *control, struct error *err);
int action_save(struct control *control, struct error *err);
int action_status(struct control *control, struct error *err);
int action_list_events(struct control *control, struct error *err);

/* devfs.c: the files under /dev/oprofile that Eclipse looks for. */
int devfs_create(struct error *err);
int devfs_remove(struct error *err);

#endif
