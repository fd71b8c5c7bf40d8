/* A thread's chain of frames, as links. */
#ifndef LIBCOLLECT_RUNTIME_PYTHON_LINKS_H
#define LIBCOLLECT_RUNTIME_PYTHON_LINKS_H

#include "libcollect/runtime/python/loops.h"

/* Whether @link is the last that its loop runs. */
bool python_link_is_entry(const struct python_layout *layout, const struct record_link *link);
/* Gives each loop its frames from the links of @sample, which are those of its very moment. */
void python_links_deal(struct python_loops *loops, struct python_codes *codes,
		       const struct record_sample *sample);

#endif
