/* Keeps what the walk saw of each eval loop. */
#include "libcollect/runtime/python/loops.h"

#include "libcollect/collector.h"

struct python_loop *python_loops_open(struct python_loops *loops, const struct unwind *unwind)
{
	struct python_loop *loop;

	if (vec_reserve(&loops->all, loops->all.count + 1))
		return NULL;
	loop = &loops->all.items[loops->all.count++];
	*loop = (struct python_loop){ .site = unwind->registers[ARCH_PC],
				      .is_return = unwind->is_return,
				      .start = unwind->registers[ARCH_SP] };
	for (int reg = 0; reg < ARCH_PC; reg++)
		if (!(unwind->lost >> reg & 1))
			loop->words[reg] = unwind->registers[reg];
	return loop;
}

void python_loop_close(struct python_loop *loop, const struct unwind *unwind, uint64_t end)
{
	size_t count = end > loop->start ? (end - loop->start) / sizeof(uint64_t) : 0;

	loop->end = end;
	for (size_t i = 0; i < MIN(count, PYTHON_LOOP_SLOTS); i++) {
		uint64_t word;

		if (unwind_read(unwind, end - (i + 1) * sizeof(word), &word))
			loop->words[ARCH_REGISTERS + i] = word;
	}
}

bool python_loop_holds(const struct python_loop *loop, uint64_t word)
{
	for (size_t i = 0; word && i < PYTHON_LOOP_WORDS; i++)
		if (loop->words[i] == word)
			return true;
	return false;
}

uint64_t python_loop_word_at(const struct python_loop *loop, uint64_t address)
{
	uint64_t slot = (loop->end - address) / sizeof(uint64_t) - 1;

	return address < loop->end && slot < PYTHON_LOOP_SLOTS ?
		       loop->words[ARCH_REGISTERS + slot] :
		       0;
}

void python_loops_place(struct python_loops *loops, struct python_loop *loop,
			struct python_place place)
{
	if (!loop->place_count)
		loop->first_place = loops->places.count;
	if (place.code && !place.code->function)
		return;
	/* One mark stands for any number of frames. */
	if (!place.code && loop->place_count && !loops->places.items[loops->places.count - 1].code)
		return;
	if (loops->places.count < 2 * (size_t)COLLECT_MAX_DEPTH && !vec_push(&loops->places, place))
		loop->place_count++;
}

void python_loops_empty(struct python_loops *loops)
{
	loops->all.count = loops->places.count = 0;
}

void python_loops_free(struct python_loops *loops)
{
	vec_free(&loops->all);
	vec_free(&loops->places);
}
