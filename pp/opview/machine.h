/* Runs opscope's other commands, here or through ssh. */
#ifndef PP_OPVIEW_MACHINE_H
#define PP_OPVIEW_MACHINE_H

#include "libpp/profile/spec.h"

struct view_machine {
	const char *remote; /* what ssh takes as a destination; NULL for this machine */
	const char *bin_dir; /* holds the commands; NULL to search PATH */
	const char *session_dir;
};

/* What a command wrote. The caller frees both, also after a failure. */
struct view_output {
	char *out;
	size_t size;
	char *notes; /* its standard error */
};

/* A NULL ends @argv, whose words reach the command unchanged. A command that fails gives -EIO,
 * with its own message in @err. A link that fails or falls silent gives -EHOSTUNREACH.
 */
int view_machine_run(const struct view_machine *machine, const char *const *argv,
		     struct view_output *output, struct error *err);
void view_output_free(struct view_output *output);

/* From any thread: ends the command that is running, and refuses all later ones. */
void view_machine_give_up(void);

/* Adds the names of the machine's sessions. The one that was saved last comes first, and again. */
int view_machine_list(const struct view_machine *machine, struct pp_words *names,
		      struct error *err);
/* Makes the sessions that the list @sessions names, with their binaries, the current one of the
 * local folder @dir.
 */
int view_machine_fetch(const struct view_machine *machine, const char *sessions, bool with_sources,
		       const char *dir, struct error *err);

#endif
