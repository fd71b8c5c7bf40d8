/* What can be asked of a machine's profiler, from the page and from the command line. */
#ifndef PP_OPVIEW_CONTROL_H
#define PP_OPVIEW_CONTROL_H

#include "pp/opview/machine.h"

struct view_action {
	const char *name;
	const char *option; /* opctl's; NULL if @ask does the work, or a setting says it all */
	int (*ask)(const struct view_machine *machine, struct view_output *output,
		   struct error *err);
	bool (*takes)(const char *option); /* which of opctl's may go with it; NULL for none */
};

/* -EINVAL, with the names there are, if it is unknown. */
int view_action_find(const char *name, const struct view_action **action, struct error *err);
/* Each of @settings is NAME or NAME=VALUE. The caller frees the zeroed @output. */
int view_action_run(const struct view_action *action, const struct view_machine *machine,
		    const struct pp_words *settings, struct view_output *output, struct error *err);

#endif
