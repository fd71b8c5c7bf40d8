/* Reads a goroutine's stack from the process, where the kernel's chain does not show all of it. That
 * happens some milliseconds after the sample, so a reading counts only if
 *
 * - it lies where the sample says, and agrees with all that the sample knows of it;
 * - each of its calls can lead to the function above it, all the way from the goroutine's start;
 * - other readings that passed these tests have not lately shown other callers, unless the thread
 *   stands still to be read.
 */
#include <string.h>
#include <xxhash.h>

#include "libcollect/runtime/go/go.h"

#define GOROUTINE_STACK_END_AT 8
#define FIRST_BYTES (4 << 10)
#define MOST_BYTES (1 << 20)
#define MOST_SIGHTINGS 4096
#define MOST_GROWTH_FRAME 1024
/* Each change of callers asks for so many more rounds without one. Callers that take turns are so
 * soon refused, while a program that moves on to another phase loses few samples.
 */
#define ROUNDS_PER_CHANGE 4

/* What has been read for samples that know the same of their callers. */
struct sighting {
	uint64_t entry; /* a wrapper of cgo's that is known to lead to their C function */
	uint64_t hash; /* of the latest callers; 0 at first */
	uint32_t round;
	uint32_t steady_rounds;
	uint32_t changes;
};

struct reading {
	uint64_t argument; /* the first of the switch: what it was asked to call */
	struct go_callers callers;
};

enum outcome {
	WHOLE,
	UNFINISHED,
	WRONG,
};

void go_late_free(struct go *go)
{
	map_for_each(slot, &go->sightings)
		free(slot->value);
	map_free(&go->sightings);
}

static struct sighting *sighting_of(struct go *go, uint64_t key)
{
	struct sighting *sighting = map_get(&go->sightings, key);

	if (sighting)
		return sighting;
	if (go->sightings.count >= MOST_SIGHTINGS)
		go_late_free(go);
	sighting = calloc(1, sizeof(*sighting));
	if (sighting && map_put(&go->sightings, key, sighting)) {
		free(sighting);
		return NULL;
	}
	return sighting;
}

static bool is_steady(struct sighting *sighting, uint64_t hash, uint32_t round)
{
	if (sighting->hash && sighting->hash != hash) {
		sighting->changes++;
		sighting->steady_rounds = 0;
	} else if (sighting->round != round) {
		sighting->steady_rounds++;
	}
	sighting->hash = hash;
	sighting->round = round;
	return sighting->steady_rounds / ROUNDS_PER_CHANGE >= sighting->changes;
}

static bool can_call(const struct go_frame *caller, const struct go_frame *callee)
{
	/* A goroutine's first function was given its return address, and the others have none. */
	if (caller->site.role == GO_OUTERMOST || callee->site.role == GO_INJECTED ||
	    callee->site.role == GO_CALLBACK)
		return true;
	return go_frame_fit(caller, callee) != GO_FITS_NOT;
}

static uint64_t hash_of(const struct go_callers *callers, uint64_t hash)
{
	for (size_t i = 0; i < callers->count; i++)
		hash = XXH3_64bits_withSeed(&callers->frames[i].pc, GO_WORD, hash);
	return hash;
}

static bool accept(const struct walk *walk, struct sighting *sighting,
		   const struct reading *reading, struct go_callers *callers)
{
	const struct go_callers *read = &reading->callers;
	bool is_exact = walk->sample->flags & RECORD_STANDS_STILL;

	if (!is_exact && (!sighting || !is_steady(sighting, hash_of(read, 0), walk->stack->round)))
		return false;
	callers->count = read->count;
	memcpy(callers->frames, read->frames, read->count * sizeof(*read->frames));
	return true;
}

static enum outcome list_callers(const struct walk *walk, struct go_frame frame,
				 struct unwind *unwind, struct reading *reading)
{
	struct go_callers *callers = &reading->callers;
	uint64_t arguments;

	if (!go_frame_leave_checked(walk, &frame, unwind))
		return WRONG;
	arguments = unwind->registers[ARCH_SP] + (frame.go->machine->link ? GO_WORD : 0);
	if (!unwind_read(unwind, arguments, &reading->argument))
		return WRONG;
	for (callers->count = 0; callers->count < ARRAY_SIZE(callers->frames);) {
		struct go_frame caller;

		if (!go_frame_find(walk, frame_of(unwind), &caller) || !can_call(&caller, &frame))
			return WRONG;
		frame = caller;
		callers->frames[callers->count++] = frame.frame;
		if (frame.site.role == GO_OUTERMOST)
			return WHOLE;
		if (!go_frame_leave(walk, &frame, unwind))
			return UNFINISHED;
	}
	return WRONG;
}

/* Those of @frame, a switch that was called at @sp. Each try reads afresh, and at once. */
static bool read_callers(const struct walk *walk, const struct go_frame *frame,
			 const struct unwind *sampled, uint64_t sp, struct reading *reading)
{
	const struct memory *memory = &frame->go->memory;
	enum outcome outcome = UNFINISHED;

	for (size_t size = FIRST_BYTES; outcome == UNFINISHED && size <= MOST_BYTES; size *= 4) {
		AUTO_FREE char *bytes = malloc(size);
		struct unwind unwind = *sampled;
		ssize_t got = bytes ? memory->read(memory, sp, bytes, size) : 0;

		if (got <= 0)
			return false;
		unwind.stack = bytes;
		unwind.stack_size = got;
		unwind.stack_start = sp;
		unwind.registers[ARCH_SP] = sp;
		outcome = list_callers(walk, *frame, &unwind, reading);
	}
	return outcome == WHOLE;
}

/* The sooner a stack is read, the likelier it is to be there still. */
static bool prepare_to_read(struct walk *walk)
{
	wish_for_haste(&walk->stack->wishes, HASTE_FULL);
	return walk->stack->store->config->live;
}

static bool begins_with(const struct go_callers *all, const struct go_callers *first)
{
	for (size_t i = 0; i < first->count; i++)
		if (i == all->count || all->frames[i].pc != first->frames[i].pc)
			return false;
	return true;
}

bool go_late_complete(struct walk *walk, const struct go_frame *frame, const struct unwind *unwind,
		      struct go_callers *callers)
{
	uint64_t fp = unwind->registers[ARCH_FP], sp = go_frame_sp(frame, fp);
	struct reading reading;
	struct go_frame caller;

	if (!prepare_to_read(walk) || !go_knows(unwind, ARCH_FP) ||
	    !go_frame_find(walk, callers->frames[0], &caller))
		return false;
	/* The frame pointer is then the caller's, and a return address is all that was pushed. */
	if (!frame->site.frame_size)
		sp = go_frame_sp(&caller, fp) - GO_WORD;
	if (!read_callers(walk, frame, unwind, sp, &reading) ||
	    !begins_with(&reading.callers, callers))
		return false;
	return accept(walk, sighting_of(frame->go, hash_of(callers, fp)), &reading, callers);
}

static bool follow_cgo(struct walk *walk, const struct go_frame *frame, const struct unwind *unwind,
		       const struct go_cgo_layout *layout, struct go_callers *callers)
{
	uint64_t sp = unwind->registers[ARCH_SP], end;
	struct sighting *sighting;
	struct go *go = frame->go;
	struct reading reading;
	struct {
		uint64_t goroutine;
		uint64_t depth;
		uint64_t function;
	} call;

	if (!unwind_read(unwind, sp + layout->goroutine_at, &call.goroutine) ||
	    !unwind_read(unwind, sp + layout->depth_at, &call.depth) || call.depth > MOST_BYTES)
		return false;
	/* The stack may have been moved since, so it is measured from its present end. */
	if (!memory_read(&go->memory, call.goroutine + GOROUTINE_STACK_END_AT, &end, sizeof(end)) ||
	    !read_callers(walk, frame, unwind, end - call.depth, &reading))
		return false;
	call.function = go_foreign_function(walk, frame_address(go->callee));
	sighting = sighting_of(go, XXH3_64bits(&call, sizeof(call)));
	if (!sighting || !call.function || !reading.argument)
		return false;
	if (sighting->entry != reading.argument &&
	    !go_foreign_leads_to(walk, go, reading.argument, call.function))
		return false;
	sighting->entry = reading.argument;
	return accept(walk, sighting, &reading, callers);
}

bool go_late_cgo(struct walk *walk, const struct go_frame *frame, const struct unwind *unwind,
		 struct go_callers *callers)
{
	if (!prepare_to_read(walk))
		return false;
	for (size_t i = 0; i < GO_CGO_LAYOUTS; i++) {
		const struct go_cgo_layout *layout = &frame->go->machine->cgo[i];

		if (layout->goroutine_at != layout->depth_at &&
		    follow_cgo(walk, frame, unwind, layout, callers))
			return true;
	}
	return false;
}

/* runtime.newstack has in its frame a copy of m.morebuf, which begins with the stack pointer and the
 * return address of the call that needed more room. The stack that it names has been given up by
 * now, but keeps its contents until it is used again.
 */
bool go_late_growth(struct walk *walk, const struct go_frame *frame, const struct unwind *unwind,
		    struct go_callers *callers)
{
	uint64_t top = unwind->registers[ARCH_SP], saved[2];
	struct go_frame callee, caller;
	struct reading reading;

	if (!prepare_to_read(walk) || frame->go->machine->link ||
	    !go_frame_find(walk, frame->go->callee, &callee) ||
	    callee.site.frame_size > MOST_GROWTH_FRAME)
		return false;
	for (int32_t below = 3 * GO_WORD; below <= callee.site.frame_size; below += GO_WORD) {
		if (!unwind_read(unwind, top - below, &saved[0]) ||
		    !unwind_read(unwind, top - below + GO_WORD, &saved[1]) ||
		    !go_frame_find(walk, (struct frame){ .pc = saved[1], .is_return = true },
				   &caller))
			continue;
		if (read_callers(walk, frame, unwind, saved[0] - 2 * GO_WORD, &reading) &&
		    reading.callers.count > 1 && reading.callers.frames[1].pc == saved[1])
			return accept(walk,
				      sighting_of(frame->go, XXH3_64bits(saved, sizeof(saved))),
				      &reading, callers);
	}
	return false;
}
