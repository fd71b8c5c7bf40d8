/* Precise samples. A PMU notes the address of an instruction, but the stack is taken a little later,
 * at the interrupt. By then the function may have returned, or have called others.
 */
#ifndef LIBCOLLECT_STACK_PRECISE_H
#define LIBCOLLECT_STACK_PRECISE_H

#include "libcollect/collector.h"
#include "libcollect/task/kernel.h"
#include "libcollect/task/space.h"

enum precise_match {
	PRECISE_OTHER_FUNCTION,
	PRECISE_SAME_FUNCTION,
	PRECISE_NEAR, /* in code whose functions are not known */
};

/* Whether to ask the PMU for precise samples of @event, which costs some of them their callers. */
bool precise_is_wanted(const struct collect_config *config, const struct event *event);

/* How the frame that is at @address stands to the sample's @ip. */
enum precise_match precise_match_kernel(struct kernel *kernel, uint64_t ip, uint64_t address);
enum precise_match precise_match_user(const struct space *space, uint64_t ip, uint64_t address);
/* For RECORD_MIXED_REGISTERS: whether the stack is shown to be that of the function at the ip. */
enum precise_match precise_match_registers(const struct space *space,
					   const struct record_sample *sample);

#endif
