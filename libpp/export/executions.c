/* Parts a function into basic blocks with libarch's decoder, which spares opexport the loading of
 * a disassembler, and spreads each block's samples over it.
 */
#include "libpp/export/executions.h"

#include <math.h>

#include "libarch/arch.h"
#include "libutil/map.h"

/* For a call that was surely made, though nothing tells how often. */
#define LEAST_RATE 1e-9

static bool decode_at(struct sym_image *binary, uint64_t address, uint64_t end,
		      struct arch_step *step)
{
	arch_decode_fn decode = arch_find(sym_image_machine(binary))->frames.decode;
	size_t size = MIN(end - address, ARCH_LONGEST_INSTRUCTION);
	const uint8_t *code = sym_code_at(binary, address, size);

	*step = (struct arch_step){ 0 };
	return decode && code && decode(code, size, step) && step->size;
}

static bool has_target(const struct arch_step *step)
{
	return step->control != ARCH_CONTROL_NEXT && step->control != ARCH_CONTROL_STOP &&
	       !(step->traits & ARCH_TRAIT_INDIRECT);
}

/* Each gets its own samples as its rate. A sample proves that an instruction starts at its address,
 * so decoding goes on from the next one wherever it has failed or strayed.
 */
static void list_instructions(struct pp_executions *list, struct sym_image *binary,
			      const struct pp_hot_function *function)
{
	const struct pp_hit *hits = function->hits.items;
	uint64_t address = function->symbol->address, end = address + function->symbol->size;
	bool starts_block = true;
	size_t next_hit = 0;

	while (address < end) {
		struct pp_execution made = { .address = address, .starts_block = starts_block };
		struct arch_step step;
		uint64_t next;

		while (next_hit < function->hits.count && hits[next_hit].address <= address)
			made.rate += hits[next_hit++].weight;
		next = next_hit < function->hits.count ? hits[next_hit].address : end;
		starts_block = true;
		if (decode_at(binary, address, end, &step)) {
			made.size = step.size;
			made.target = has_target(&step) ? address + step.distance : 0;
			made.is_call = step.control == ARCH_CONTROL_CALL;
			made.is_nop = step.traits & ARCH_TRAIT_NOP && !made.rate;
			starts_block = step.control != ARCH_CONTROL_NEXT && !made.is_call;
			next = MIN(next, address + step.size);
		}
		must_push(list, made);
		address = next;
	}
}

static int compare_with_address(const void *address, const void *execution)
{
	return COMPARE(*(const uint64_t *)address,
		       ((const struct pp_execution *)execution)->address);
}

static void mark_targets(struct pp_executions *list)
{
	vec_for_each(jump, list) {
		struct pp_execution *target;

		if (!jump->target)
			continue;
		target = bsearch(&jump->target, list->items, list->count, sizeof(*target),
				 compare_with_address);
		if (target)
			target->starts_block = true;
	}
}

static void attach_calls(struct pp_executions *list, const struct pp_hot_function *function)
{
	const struct pp_hot_call *calls = function->calls.items;
	size_t next = 0;

	vec_for_each(execution, list) {
		uint64_t end = execution->address + execution->size;

		for (; next < function->calls.count && calls[next].return_address <= end; next++) {
			if (!execution->is_call || calls[next].return_address != end)
				continue;
			if (!execution->calls)
				execution->calls = &calls[next];
			execution->call_count++;
		}
	}
}

static double rate_of_calls(const struct pp_execution *execution)
{
	double rate = 0;

	for (uint32_t i = 0; i < execution->call_count; i++)
		rate += execution->calls[i].rate;
	return rate;
}

static void spread(struct pp_execution *block, size_t size)
{
	size_t working = 0;
	double samples = 0, least = 0;

	for (size_t i = 0; i < size; i++) {
		samples += block[i].rate;
		least = fmax(least, rate_of_calls(&block[i]));
		if (!block[i].is_nop)
			working++;
	}
	for (size_t i = 0; i < size; i++)
		block[i].rate = fmax(samples / (double)MAX(working, 1), least);
}

void pp_executions_estimate(struct pp_executions *executions, struct sym_image *binary,
			    const struct pp_hot_function *function)
{
	size_t first = 0;

	executions->count = 0;
	list_instructions(executions, binary, function);
	mark_targets(executions);
	attach_calls(executions, function);
	for (size_t i = 1; i <= executions->count; i++) {
		if (i < executions->count && !executions->items[i].starts_block)
			continue;
		spread(&executions->items[first], i - first);
		first = i;
	}
}

/* How often @function was entered, for each sample in it or beneath it. */
static double entries_per_sample(struct pp_executions *scratch, struct sym_image *binary,
				 const struct pp_hot_function *function)
{
	if (!function->weight)
		return 0;
	pp_executions_estimate(scratch, binary, function);
	if (!scratch->count)
		return 0;
	return scratch->items->rate / (function->weight + function->weight_beneath);
}

/* A function's entries are shared out among its callers as its time is. */
void pp_executions_rate_calls(struct pp_hot_code *code)
{
	AUTO_FREE double *ratios = must_allocate(double, code->functions.count);
	struct pp_executions scratch = { 0 };
	struct map by_symbol = { 0 };

	for (size_t i = 0; i < code->functions.count; i++) {
		const struct pp_hot_function *function = &code->functions.items[i];

		ratios[i] = entries_per_sample(&scratch, code->binary, function);
		must(map_put(&by_symbol, function->symbol->index, &ratios[i]));
	}
	vec_for_each(function, &code->functions) {
		vec_for_each(call, &function->calls) {
			const double *ratio = map_get(&by_symbol, call->callee->index);

			call->rate = fmax(ratio ? *ratio * call->weight : 0, LEAST_RATE);
		}
	}
	map_free(&by_symbol);
	vec_free(&scratch);
}
