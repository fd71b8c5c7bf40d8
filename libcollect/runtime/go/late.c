/* Reads the stack of a goroutine that has called C, where C has broken the kernel's chain. That
 * happens some milliseconds after the sample, so a reading counts only if
 *
 * - it has the depth that the sample's own frame noted, and calls the sample's C function;
 * - each of its calls can lead to the function above it, all the way to the goroutine's start;
 * - other readings that passed these tests have not lately shown other callers.
 */
#include <xxhash.h>

#include "libcollect/runtime/go/go.h"

#define GOROUTINE_STACK_END_AT 8
#define MOST_BYTES (256 << 10)
#define MOST_SIGHTINGS 4096
/* Each change of callers asks for so many more rounds without one. Callers that take turns are so
 * soon refused, while a program that moves on to another phase loses few samples.
 */
#define ROUNDS_PER_CHANGE 4

/* What has been read for one goroutine, depth and C function. */
struct sighting {
	uint64_t entry; /* a wrapper that is known to lead to that function */
	uint64_t hash; /* of the latest callers; 0 at first */
	uint32_t round;
	uint32_t steady_rounds;
	uint32_t changes;
};

struct call {
	uint64_t goroutine;
	uint64_t depth;
	uint64_t function;
};

struct reading {
	uint64_t entry; /* what runtime.asmcgocall was asked to call */
	uint64_t hash;
	size_t count;
	struct frame frames[COLLECT_MAX_DEPTH];
};

void go_late_free(struct go *go)
{
	map_for_each(slot, &go->sightings)
		free(slot->value);
	map_free(&go->sightings);
}

static struct sighting *sighting_of(struct go *go, const struct call *call)
{
	uint64_t key = XXH3_64bits(call, sizeof(*call));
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

static bool list_callers(const struct walk *walk, struct go_frame frame, struct unwind *unwind,
			 struct reading *reading)
{
	uint64_t arguments;

	if (!go_frame_leave_checked(walk, &frame, unwind))
		return false;
	arguments = unwind->registers[ARCH_SP] + (frame.go->machine->link ? GO_WORD : 0);
	if (!unwind_read(unwind, arguments, &reading->entry))
		return false;
	reading->hash = 0;
	for (reading->count = 0; reading->count < ARRAY_SIZE(reading->frames);) {
		struct go_frame caller;

		if (!go_frame_find(walk, frame_of(unwind), &caller) || !can_call(&caller, &frame))
			return false;
		frame = caller;
		reading->frames[reading->count++] = frame.frame;
		reading->hash = XXH3_64bits_withSeed(&frame.frame.pc, GO_WORD, reading->hash);
		if (frame.site.role == GO_OUTERMOST)
			return true;
		if (!go_frame_leave(walk, &frame, unwind))
			return false;
	}
	return false;
}

/* The stack may have been moved since, so it is measured from its present end. */
static bool read_callers(const struct walk *walk, const struct go_frame *frame,
			 const struct unwind *sampled, const struct call *call,
			 struct reading *reading)
{
	const struct memory *memory = &frame->go->memory;
	struct unwind unwind = *sampled;
	AUTO_FREE char *bytes = NULL;
	uint64_t end;

	if (!call->depth || call->depth > MOST_BYTES ||
	    !memory_read(memory, call->goroutine + GOROUTINE_STACK_END_AT, &end, sizeof(end)))
		return false;
	bytes = malloc(call->depth);
	if (!bytes || !memory_read(memory, end - call->depth, bytes, call->depth))
		return false;
	unwind.stack = bytes;
	unwind.stack_size = call->depth;
	unwind.stack_start = end - call->depth;
	unwind.registers[ARCH_SP] = unwind.stack_start;
	return list_callers(walk, *frame, &unwind, reading);
}

static bool belongs(const struct walk *walk, struct go *go, const struct call *call,
		    const struct reading *reading)
{
	struct sighting *sighting = sighting_of(go, call);

	if (!sighting || !reading->entry)
		return false;
	if (sighting->entry != reading->entry &&
	    !go_foreign_leads_to(walk, go, reading->entry, call->function))
		return false;
	sighting->entry = reading->entry;
	return is_steady(sighting, reading->hash, walk->stack->round);
}

static enum unwind_step add_callers(struct walk *walk, const struct reading *reading)
{
	for (size_t i = 0; i < reading->count; i++) {
		struct frame frame = reading->frames[i];

		if (!walk_add(walk, space_find(&walk->process->space, frame_address(frame)), frame))
			return UNWIND_CUT;
	}
	return UNWIND_WHOLE;
}

enum unwind_step go_late_follow_cgo(struct walk *walk, const struct go_frame *frame,
				    const struct unwind *unwind)
{
	uint64_t sp = unwind->registers[ARCH_SP];
	struct go *go = frame->go;
	struct call call = { .function = go_foreign_function(walk, frame_address(go->callee)) };
	struct reading reading;

	if (!walk->stack->store->config->live || !call.function)
		return UNWIND_CALLER;
	for (size_t i = 0; i < GO_CGO_LAYOUTS; i++) {
		const struct go_cgo_layout *layout = &go->machine->cgo[i];

		if (layout->goroutine_at != layout->depth_at &&
		    unwind_read(unwind, sp + layout->goroutine_at, &call.goroutine) &&
		    unwind_read(unwind, sp + layout->depth_at, &call.depth) &&
		    read_callers(walk, frame, unwind, &call, &reading) &&
		    belongs(walk, go, &call, &reading))
			return add_callers(walk, &reading);
	}
	return UNWIND_CALLER;
}
