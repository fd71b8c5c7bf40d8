/* What --heap needs before its command starts. */
#ifndef CONTROL_OPERF_PRELOAD_H
#define CONTROL_OPERF_PRELOAD_H

#include "libcollect/collector.h"

/* Refuses a @program that cannot load libheap. Otherwise makes config->heap_channel, which lasts as
 * long as this process, and names it and the library in the environment.
 */
int preload_prepare(struct collect_config *config, const char *program, struct error *err);

#endif
