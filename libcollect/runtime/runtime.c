/* The table of runtimes, and which of them each process runs. */
#include "libcollect/runtime/runtime.h"

#include "libcollect/stack/walk.h"

/* After more new mappings than this, all are looked at again. */
#define MOST_NEW_CODE 4096

static const struct runtime_ops *const table[] = {
	&runtime_python,
	&runtime_hotspot,
	&runtime_go,
	&runtime_flagged,
};

/* Stands for a runtime that could not be attached, so that it is tried only once. */
static void free_idle(struct runtime *runtime)
{
	free(runtime);
}

static const struct runtime_ops idle_ops = { .free = free_idle };

static const struct runtime_ops *recognise(const struct walk *walk, struct binary *binary)
{
	bool has_stacks = walk->stack->store->config->stack_depth;

	if (binary->runtime_is_known || !binary->image)
		return binary->runtime;
	binary->runtime_is_known = true;
	for (size_t i = 0; !binary->runtime && i < ARRAY_SIZE(table); i++)
		if ((has_stacks || table[i]->locate || table[i]->needs_no_stacks) &&
		    table[i]->recognises(binary, binary == walk->process->program))
			binary->runtime = table[i];
	return binary->runtime;
}

static bool is_attached(const struct runtimes *runtimes, const struct binary *binary)
{
	vec_for_each(runtime, &runtimes->attached)
		if ((*runtime)->binary == binary)
			return true;
	return false;
}

static void attach(struct walk *walk, const struct mapping *mapping)
{
	struct runtimes *runtimes = &walk->process->runtimes;
	struct binary *binary = mapping->binary;
	const struct runtime_ops *ops = recognise(walk, binary);
	struct runtime *runtime;
	uint64_t bias;

	if (!ops || is_attached(runtimes, binary) ||
	    !image_code_bias(binary->image, mapping->start, mapping->offset, &bias))
		return;
	walk->stack->has_met_runtime = true;
	runtime = ops->attach(walk, binary, bias);
	/* What cannot be read from outside may still have flags that make it write its names. */
	if (!runtime && ops != &runtime_flagged)
		runtime_flagged.attach(walk, binary, bias);
	if (!runtime) {
		ops = &idle_ops;
		runtime = malloc(sizeof(*runtime));
	}
	if (!runtime)
		return;
	*runtime = (struct runtime){ .ops = ops, .binary = binary };
	if (vec_push(&runtimes->attached, runtime))
		ops->free(runtime);
}

static void attach_if_code(struct walk *walk, const struct mapping *mapping)
{
	if (mapping && !mapping->is_data && mapping->binary->kind == DB_IMAGE_FILE)
		attach(walk, mapping);
}

void runtimes_note_code(struct runtimes *runtimes, uint64_t start)
{
	if (!runtimes->has_looked)
		return;
	if (runtimes->new_code.count == MOST_NEW_CODE || vec_push(&runtimes->new_code, start))
		runtimes->has_looked = false;
}

void runtimes_attach(struct walk *walk)
{
	struct runtimes *runtimes = &walk->process->runtimes;
	const struct space *space = &walk->process->space;

	if (runtimes->has_looked) {
		vec_for_each(start, &runtimes->new_code)
			attach_if_code(walk, space_find(space, *start));
	} else {
		for (const struct mapping *mapping = space_find_next(space, 0); mapping;
		     mapping = space_find_next(space, mapping->end))
			attach_if_code(walk, mapping);
	}
	runtimes->has_looked = true;
	runtimes->new_code.count = 0;
}

bool runtimes_locate(struct walk *walk, uint64_t address, struct location *location)
{
	vec_for_each(each, &walk->process->runtimes.attached) {
		struct runtime *runtime = *each;

		if (runtime->ops->locate && runtime->ops->locate(runtime, walk, address, location))
			return true;
	}
	return false;
}

bool runtimes_step(struct walk *walk, const struct mapping *mapping, struct unwind *unwind,
		   enum unwind_step *step)
{
	vec_for_each(each, &walk->process->runtimes.attached) {
		struct runtime *runtime = *each;

		if (runtime->ops->step && runtime->ops->step(runtime, walk, mapping, unwind, step))
			return true;
	}
	return false;
}

void runtimes_finish(struct walk *walk)
{
	vec_for_each(runtime, &walk->process->runtimes.attached)
		if ((*runtime)->ops->finish)
			(*runtime)->ops->finish(*runtime, walk);
}

void runtime_advice_clear(struct runtime_advice *advice)
{
	free(advice->flags_for_names);
	free(advice->flags_for_stacks);
	*advice = (struct runtime_advice){ 0 };
}

void runtimes_free(struct runtimes *runtimes)
{
	vec_for_each(runtime, &runtimes->attached)
		(*runtime)->ops->free(*runtime);
	vec_free(&runtimes->attached);
	runtime_advice_clear(&runtimes->advice);
	vec_free(&runtimes->new_code);
	runtimes->has_looked = false;
}
