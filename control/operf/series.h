/* operf --save and --repeat: runs that comparisons take as separate measurements. */
#ifndef CONTROL_OPERF_SERIES_H
#define CONTROL_OPERF_SERIES_H

#include "control/launch.h"
#include "control/operf/options.h"
#include "libdb/recording.h"

/* Forks a process for each run in turn, so that each command starts as the first did, and returns
 * in that process. The parent exits as the last run that it waited for; it returns only a failure.
 */
int series_fork_runs(struct operf_options *options, struct error *err);
/* Gives the recording the identity of a run, if it is to be saved. It needs the job. */
int series_name_run(struct operf_options *options, struct error *err);
/* Puts the closed recording into the session of --save. A run of --repeat that failed or was
 * interrupted is no measurement: it is deleted, and that is an error.
 */
int series_save_run(const struct operf_options *options, struct launch *launch,
		    struct db_recording *recording, struct error *err);

#endif
