/* The parallel job that this process is a rank of, as its launcher's environment tells. */
#ifndef CONTROL_JOB_H
#define CONTROL_JOB_H

#include "libdb/session.h"

/* Leaves job->name empty outside a job. */
int job_find(struct db_job *job, struct error *err);

#endif
