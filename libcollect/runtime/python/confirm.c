/* A loop's instruction pointer is in the sample, and names its innermost function and line. Up to
 * 3.10 that is all that a loop runs. Since then it also runs the callers, and only readings of the
 * thread show those. They are sought from both ends: inwards through calls that were under way both
 * before and after the sample, and outwards from the sample's frame through callers that do not
 * vary. Where the two do not meet, the gap is marked.
 */
#include "libcollect/runtime/python/confirm.h"

#include "libcollect/runtime/python/links.h"
#include "libcollect/runtime/python/variables.h"

/* select.select() alone takes 48 KB. */
#define MOST_COMPARED (64 << 10)
/* Frames lie end to end within pieces of memory of this size. */
#define CHUNK_BYTES (16 << 10)

/* A frame on the way to being placed. */
struct python_step {
	const struct python_frame *frame;
	uint32_t line;
};

struct python_confirmer {
	struct python_threads threads;
	struct python_calls calls;
	struct python_variables variables;
	struct python_chain chain; /* the last that was read */
	VEC(struct python_step) outer; /* of the loop at hand, from its outermost frame */
	VEC(struct python_step) inner; /* and from the caller of its innermost */
};

/* One loop of one sample. */
struct inquiry {
	struct python_confirmer *confirmer;
	struct python_loops *loops;
	struct python_loop *loop;
	uint32_t tid;
	uint64_t time;
};

/* Fills in the outer frames. Returns whether they were seen to be all. */
static bool go_inwards(const struct inquiry *inquiry)
{
	struct python_confirmer *confirmer = inquiry->confirmer;
	const struct python_loops *loops = inquiry->loops;
	size_t depth = loops->all.items + loops->all.count - 1 - inquiry->loop;
	const struct python_frame *frame = NULL;

	confirmer->outer.count = 0;
	if (loops->is_whole)
		frame = python_calls_loop(&confirmer->calls, inquiry->tid, depth);
	while (frame && confirmer->outer.count < PYTHON_MOST_LINKS) {
		struct python_call call =
			python_calls_callee(&confirmer->calls, frame, inquiry->time);

		if (frame->code &&
		    vec_push(&confirmer->outer,
			     (struct python_step){ .frame = frame, .line = call.line }))
			return false;
		if (call.is_known && !call.frame)
			return true;
		frame = call.frame;
	}
	return false;
}

static void place(const struct inquiry *inquiry, struct python_step step)
{
	python_loops_place(inquiry->loops, inquiry->loop,
			   (struct python_place){ .code = step.frame->code, .line = step.line });
}

static void place_gap(const struct inquiry *inquiry)
{
	python_loops_place(inquiry->loops, inquiry->loop, (struct python_place){ 0 });
}

/* A loop that native code entered by another way lies elsewhere on the stack. It may be a rare one,
 * which no reading has met.
 */
static bool is_loop_of_outer(const struct inquiry *inquiry)
{
	const struct python_confirmer *confirmer = inquiry->confirmer;

	return confirmer->outer.count && inquiry->loop->end &&
	       confirmer->outer.items->frame->loop_end == inquiry->loop->end;
}

static void place_outer(const struct inquiry *inquiry, size_t count)
{
	while (count--)
		place(inquiry, inquiry->confirmer->outer.items[count]);
}

/* How many of the outer frames it takes to reach the one that called @frame, which lies at @address;
 * 0 if none is known to have. @frame is NULL if it was never seen.
 */
static size_t meet(const struct inquiry *inquiry, const struct python_frame *frame,
		   uint64_t address)
{
	const struct python_confirmer *confirmer = inquiry->confirmer;
	const struct python_step *outer = confirmer->outer.items;
	const struct python_frame *caller = NULL;

	if (frame)
		caller = python_calls_caller(&confirmer->calls, frame, inquiry->time).frame;
	for (size_t count = confirmer->outer.count; count > 0; count--) {
		const struct python_frame *met = outer[count - 1].frame;

		if (met == caller ||
		    (count < confirmer->outer.count && outer[count].frame == frame))
			return count;
		if (!address || met->end != address || met->resumes_generators)
			continue;
		if (!frame || !python_calls_has_rival(&confirmer->calls, met, frame))
			return count;
	}
	return 0;
}

/* Fills in the inner frames. True if they reach the end of the loop's, or the first *@met outer ones. */
static bool go_outwards(const struct inquiry *inquiry, const struct python_frame *frame,
			uint64_t address, size_t *met)
{
	struct python_confirmer *confirmer = inquiry->confirmer;
	struct python_step *outer = confirmer->outer.items;

	confirmer->inner.count = 0;
	while (confirmer->inner.count < PYTHON_MOST_LINKS) {
		struct python_call call;

		*met = meet(inquiry, frame, address);
		if (*met) {
			outer[*met - 1].line = python_calls_line(
				&confirmer->calls, outer[*met - 1].frame, frame, inquiry->time);
			return true;
		}
		if (!frame)
			return false;
		if (confirmer->outer.count && outer->frame == frame)
			return true;
		call = python_calls_caller(&confirmer->calls, frame, inquiry->time);
		if (!call.is_known)
			return false;
		if (!call.frame && !confirmer->outer.count)
			return true;
		/* If the loop began with another frame, these callers are of another time. */
		if (!call.frame ||
		    vec_push(&confirmer->inner,
			     (struct python_step){ .frame = call.frame, .line = call.line }))
			break;
		frame = call.frame;
		address = frame->address;
	}
	confirmer->inner.count = 0;
	return false;
}

/* Whether @frame takes up the memory at @address, or lies beyond it. Either way it is no caller of
 * what lies there.
 */
static bool reaches_past(const struct python_frame *frame, uint64_t address)
{
	uint64_t end = MAX(frame->end, frame->address + 1);

	return address && end > address && end - address < CHUNK_BYTES;
}

/* Those that lie where the inner frames do, or further in, were not there at the sample. */
static size_t count_outside(const struct python_confirmer *confirmer,
			    const struct python_frame *sampled, uint64_t address,
			    const struct python_code *code)
{
	for (size_t i = 0; i < confirmer->outer.count; i++) {
		const struct python_frame *frame = confirmer->outer.items[i].frame;

		if (reaches_past(frame, address) || frame->code == code)
			return i;
		if (sampled && python_calls_has_rival(&confirmer->calls, frame, sampled))
			return i;
		vec_for_each(step, &confirmer->inner)
			if (step->frame->address == frame->address)
				return i;
	}
	return confirmer->outer.count;
}

static void place_callers(const struct inquiry *inquiry, const struct python_code *code)
{
	struct python_confirmer *confirmer = inquiry->confirmer;
	const struct python_frame *frame =
		python_calls_frame(&confirmer->calls, inquiry->tid, code);
	uint64_t address = 0;
	bool is_joined;
	size_t met;

	if (!frame) {
		address = python_variables_frame(&confirmer->variables, &confirmer->calls,
						 inquiry->loop, code,
						 inquiry->loop == inquiry->loops->all.items);
		frame = python_calls_frame(&confirmer->calls, address, code);
	}
	go_inwards(inquiry);
	is_joined = go_outwards(inquiry, frame, address, &met);
	vec_for_each(step, &confirmer->inner)
		place(inquiry, *step);
	if (!is_joined) {
		place_gap(inquiry);
		met = is_loop_of_outer(inquiry) ? count_outside(confirmer, frame, address, code) :
						  0;
	} else if (confirmer->outer.count) {
		python_calls_anchor(&confirmer->calls, confirmer->outer.items->frame,
				    inquiry->loop->end);
	}
	place_outer(inquiry, met);
}

/* Where the innermost loop has put its pointer aside, it is doing something rare, and what the
 * thread is mostly found doing says nothing of that.
 */
static void place_without_pointer(const struct inquiry *inquiry)
{
	const struct python_confirmer *confirmer = inquiry->confirmer;
	bool is_all = go_inwards(inquiry);
	size_t count = confirmer->outer.count;
	bool is_rare = inquiry->loop == inquiry->loops->all.items &&
		       python_variables_have_pointer(&confirmer->variables);

	if (!is_all || !count || is_rare ||
	    !python_loop_holds(inquiry->loop, confirmer->outer.items[count - 1].frame->address)) {
		place_gap(inquiry);
		if (!is_loop_of_outer(inquiry))
			return;
		if (is_all)
			count--;
	}
	place_outer(inquiry, count);
}

/* A loop that has only begun still has its caller's pointer. */
static bool is_inherited(const struct inquiry *inquiry, uint64_t pointer)
{
	const struct python_loop *loop = inquiry->loop;

	if (loop->is_return || inquiry->loops->all.count < 2)
		return false;
	for (int reg = 0; reg < ARCH_PC; reg++)
		if (loop->words[reg] == pointer && loop[1].words[reg] == pointer)
			return true;
	return false;
}

static void confirm_loop(const struct inquiry *inquiry, struct python_codes *codes)
{
	uint64_t pointer = 0;
	struct python_place innermost = python_variables_place(&inquiry->confirmer->variables,
							       codes, inquiry->loop, &pointer);

	if (!innermost.code || is_inherited(inquiry, pointer)) {
		place_without_pointer(inquiry);
		return;
	}
	python_loops_place(inquiry->loops, inquiry->loop, innermost);
	if (codes->heap.layout.entry != PYTHON_ENTRY_EVERY_FRAME)
		place_callers(inquiry, innermost.code);
}

/* A thread that had moved on would have written to its stack, at or inside its innermost loop. */
static bool still_waits(const struct python_loops *loops, const struct python_codes *codes,
			const struct record *record)
{
	const struct record_sample *sample = &record->sample;
	bool stands_still = sample->flags & RECORD_STANDS_STILL;
	uint64_t copied_from = sample->registers->values[ARCH_SP];
	/* One that stands still for us has used its innermost frames again to do so. */
	uint64_t start = stands_still ? loops->all.items->start : copied_from;
	uint64_t size = loops->all.items->end - start;
	uint64_t skipped = start - copied_from;
	uint8_t present[MOST_COMPARED];

	if (record->type != RECORD_BLOCKING && record->type != RECORD_PEEK && !stands_still)
		return false;
	return skipped <= sample->stack_size &&
	       size <= MIN(sample->stack_size - skipped, sizeof(present)) &&
	       memory_read(codes->heap.memory, start, present, size) &&
	       !memcmp(present, (const uint8_t *)sample->stack + skipped, size);
}

void python_confirm(struct python_confirmer *confirmer, struct python_loops *loops,
		    struct python_codes *codes, const struct record *record)
{
	struct inquiry inquiry = {
		.confirmer = confirmer, .loops = loops, .tid = record->tid, .time = record->time
	};
	struct python_chain *chain = &confirmer->chain;

	if (python_calls_are_full(&confirmer->calls))
		python_calls_clear(&confirmer->calls);
	if (python_threads_read(&confirmer->threads, codes, loops, record, chain)) {
		python_calls_learn(&confirmer->calls, codes, record->tid, chain);
		if (still_waits(loops, codes, record)) {
			codes->sampled = codes->now;
			python_links_deal(
				loops, codes,
				&(struct record_sample){
					.links = chain->links,
					.link_count = chain->count,
					.flags = chain->is_whole ? 0 : RECORD_LINKS_CUT });
			return;
		}
	}
	vec_for_each(loop, &loops->all) {
		inquiry.loop = loop;
		confirm_loop(&inquiry, codes);
	}
}

struct python_confirmer *python_confirmer_new(uint64_t runtime)
{
	struct python_confirmer *confirmer = calloc(1, sizeof(*confirmer));

	if (confirmer)
		confirmer->threads.runtime = runtime;
	return confirmer;
}

void python_confirmer_free(struct python_confirmer *confirmer)
{
	if (!confirmer)
		return;
	python_threads_free(&confirmer->threads);
	python_calls_clear(&confirmer->calls);
	python_variables_free(&confirmer->variables);
	vec_free(&confirmer->outer);
	vec_free(&confirmer->inner);
	free(confirmer);
}
