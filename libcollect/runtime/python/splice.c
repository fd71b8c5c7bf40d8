/* The interpreter's frames are hidden, so that a function's own time is what its bytecode costs.
 * What it calls by name stays in view: builtins, and everything in other binaries. So does whatever
 * those call in the interpreter, unless that only leads back to Python.
 */
#include "libcollect/runtime/python/splice.h"

#include "libcollect/stack/walk.h"

static bool is_machinery(struct python_native *native, const struct location *location)
{
	uint64_t offset = location->offset - (location->flags & DB_FRAME_RETURN ? 1 : 0);

	return location->binary == native->binary &&
	       python_native_role(native, offset) != PYTHON_ROLE_BUILTIN;
}

static void flag_machinery(struct walk *walk, struct python_native *native, size_t innermost)
{
	struct location *locations = walk->stack->locations;
	/* The program's entry shows that a stack is whole. */
	size_t end = walk->stack->count - (walk->is_cut ? 0 : 1);

	for (size_t i = innermost; i < end; i++)
		if (is_machinery(native, &locations[i]))
			locations[i].flags |= DB_FRAME_INTERPRETER;
	for (size_t i = innermost; i-- > 0 && is_machinery(native, &locations[i]);)
		locations[i].flags |= DB_FRAME_INTERPRETER;
}

static struct location locate(struct python_place place, struct runtime_function *unconfirmed)
{
	return runtime_function_at(place.code ? place.code->function : unconfirmed, place.line);
}

/* What no longer fits is dropped from the outer end. */
static void put(struct walk *walk, size_t index, struct location location)
{
	if (index < walk->limit)
		walk->stack->locations[index] = location;
}

void python_splice(struct walk *walk, const struct python_loops *loops,
		   struct python_native *native, struct runtime_function *unconfirmed)
{
	const struct python_loop *first = loops->all.items, *loop = first + loops->all.count;
	struct stack *stack = walk->stack;
	size_t from = stack->count, to = from + loops->places.count;

	if (!loops->places.count)
		return;
	flag_machinery(walk, native, first->index);
	stack->count = MIN(to, walk->limit);
	if (to > walk->limit)
		walk_cut(walk, DB_CUT_FRAME_LIMIT);
	while (loop-- > first) {
		while (from > loop->index + 1)
			put(walk, --to, stack->locations[--from]);
		for (size_t i = loop->place_count; i-- > 0;)
			put(walk, --to,
			    locate(loops->places.items[loop->first_place + i], unconfirmed));
	}
}
