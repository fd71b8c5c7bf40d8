/* Finds whether a frame of the interrupt's stack is that of the sampled instruction. */
#include "libcollect/stack/precise.h"

#include "libcollect/stack/unwind.h"
#include "libutil/text.h"

#define NEAR_BYTES 256

/* With these the stack is what matters, and a few instructions of skid move no time far. */
static bool measures_progress(const struct event *event)
{
	return text_matches(TEXT_GLOBS("cycles", "cpu-cycles", "ref-cycles", "instructions",
				       "cpu*/cycles/", "cpu*/instructions/", "CPU_CLK_UNHALTED*",
				       "UNHALTED_*_CYCLES", "CYCLES_NOT_IN_HALT", "INST_RETIRED*",
				       "INSTRUCTION*_RETIRED", "RETIRED_INSTRUCTIONS"),
			    event->name);
}

bool precise_is_wanted(const struct collect_config *config, const struct event *event)
{
	if (!event->is_hardware)
		return false;
	return !config->stack_depth || config->data_address || !measures_progress(event);
}

static enum precise_match match_by_distance(uint64_t ip, uint64_t address)
{
	uint64_t distance = MAX(ip, address) - MIN(ip, address);

	return distance <= NEAR_BYTES ? PRECISE_NEAR : PRECISE_OTHER_FUNCTION;
}

/* A start is 0 if it is not known. */
static enum precise_match match(uint64_t ip, uint64_t ip_start, uint64_t address, uint64_t start)
{
	if (!ip_start && !start)
		return match_by_distance(ip, address);
	return ip_start == start ? PRECISE_SAME_FUNCTION : PRECISE_OTHER_FUNCTION;
}

static uint64_t kernel_function_start(struct kernel *kernel, uint64_t address)
{
	struct location location = kernel_locate(kernel, address, false);
	struct kernel_symbol symbol;

	if (!location.binary || !kernel_name(kernel, &location, &symbol))
		return 0;
	return address - (location.offset - symbol.start);
}

enum precise_match precise_match_kernel(struct kernel *kernel, uint64_t ip, uint64_t address)
{
	if (ip == address)
		return PRECISE_SAME_FUNCTION;
	return match(ip, kernel_function_start(kernel, ip), address,
		     kernel_function_start(kernel, address));
}

/* NULL outside every mapping. */
static const struct cfi_rule *rule_at(const struct space *space, uint64_t address)
{
	const struct mapping *mapping = space_find(space, address);

	return mapping ? mapping_rule(mapping, address, false) : NULL;
}

static uint64_t user_function_start(const struct space *space, uint64_t address)
{
	const struct cfi_rule *rule = rule_at(space, address);

	/* Code with no rule may have no start either, and would pass for the function before it. */
	if (!rule || !cfi_rule_is_written(rule))
		return 0;
	return space_function_start(space, address);
}

enum precise_match precise_match_user(const struct space *space, uint64_t ip, uint64_t address)
{
	if (ip == address)
		return PRECISE_SAME_FUNCTION;
	return match(ip, user_function_start(space, ip), address,
		     user_function_start(space, address));
}

/* Whether the first return address that the registers lead to is from a call of the ip's function. */
static bool is_called_from_stack(const struct space *space, const struct record_sample *sample)
{
	uint64_t start = user_function_start(space, sample->ip);
	struct unwind unwind;

	if (!start)
		return false;
	unwind_begin(&unwind, sample);
	return unwind_step(&unwind, rule_at(space, sample->ip)) == UNWIND_CALLER &&
	       space_callee_before(space, unwind.registers[ARCH_PC]) == start;
}

/* The other registers are the interrupt's or the event's, by CPU and kernel: see
 * setup_pebs_adaptive_sample_data(). If both moments have one function and one rule, either will
 * do. The chain begins with the interrupt's address, but on older kernels only repeats the ip.
 */
enum precise_match precise_match_registers(const struct space *space,
					   const struct record_sample *sample)
{
	uint64_t interrupt = sample->user_depth ? sample->user_chain[0] : sample->ip;
	enum precise_match found = PRECISE_OTHER_FUNCTION;

	if (interrupt != sample->ip && rule_at(space, interrupt) == rule_at(space, sample->ip))
		found = precise_match_user(space, sample->ip, interrupt);
	if (found == PRECISE_OTHER_FUNCTION && is_called_from_stack(space, sample))
		found = PRECISE_SAME_FUNCTION;
	return found;
}
