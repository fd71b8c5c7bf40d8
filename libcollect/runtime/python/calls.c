/* Keeps a history of each frame's caller and of its callee. */
#include "libcollect/runtime/python/calls.h"

#include "libcollect/runtime/python/links.h"

#define MOST_FRAMES 16384
/* In a history, in place of a frame's number. */
#define NO_FRAME UINT32_MAX
#define OWNED_BY_GENERATOR 1

static uint64_t key_of(uint64_t address, const struct python_code *code)
{
	return address * 0x9e3779b97f4a7c15 + (uintptr_t)code;
}

const struct python_frame *python_calls_frame(const struct python_calls *calls, uint64_t address,
					      const struct python_code *code)
{
	const struct python_frame *frame = map_get(&calls->by_key, key_of(address, code));

	return frame && frame->address == address && frame->code == code ? frame : NULL;
}

static uint64_t loop_address(uint32_t tid, size_t depth)
{
	return (uint64_t)depth << 32 | tid;
}

const struct python_frame *python_calls_loop(const struct python_calls *calls, uint32_t tid,
					     size_t depth)
{
	return python_calls_frame(calls, loop_address(tid, depth), NULL);
}

/* NULL if there is no room. */
static struct python_frame *get_frame(struct python_calls *calls, uint64_t address,
				      const struct python_code *code)
{
	struct python_frame *frame =
		(struct python_frame *)python_calls_frame(calls, address, code);

	if (frame || python_calls_are_full(calls))
		return frame;
	frame = calloc(1, sizeof(*frame));
	if (!frame || vec_push(&calls->frames, frame)) {
		free(frame);
		return NULL;
	}
	frame->address = address;
	frame->code = code;
	frame->number = calls->frames.count;
	return map_put(&calls->by_key, key_of(address, code), frame) ? NULL : frame;
}

static uint64_t number_of(const struct python_frame *frame)
{
	return frame && frame->code ? frame->number : NO_FRAME;
}

static void add_edge(struct python_edge *edge, const struct python_frame *to, uint32_t line,
		     uint64_t time)
{
	python_history_add(&edge->frames, number_of(to), time);
	python_history_add(&edge->lines, number_of(to) << 32 | line, time);
}

static bool is_generator(const struct python_layout *layout, const struct record_link *link)
{
	uint8_t owner = link->words[PYTHON_WORD_STATE] >> layout->frame.owner_at % 8 * 8;

	return layout->entry != PYTHON_ENTRY_EVERY_FRAME && owner == OWNED_BY_GENERATOR;
}

/* A chain as it is taken in, from the outermost frame. */
struct lesson {
	struct python_calls *calls;
	struct python_codes *codes;
	uint32_t tid;
	struct python_frame *caller; /* NULL if it is not known */
	uint32_t line; /* of the caller */
};

static void learn_call(struct lesson *lesson, struct python_frame *callee)
{
	struct python_frame *caller = lesson->caller;
	uint64_t now = lesson->codes->now;

	if (!caller)
		return;
	add_edge(&caller->down, callee, lesson->line, now);
	if (!callee)
		return;
	if (callee->up.frames.count && callee->up.frames.runs->last == now)
		callee->is_recursive = true;
	add_edge(&callee->up, caller, lesson->line, now);
	if (callee->address == lesson->tid)
		caller->resumes_generators = true;
	else if (caller->code && caller->address != lesson->tid)
		caller->end = callee->address;
}

/* False if @link is not a frame, in which case those inside it are leftovers too. */
static bool learn_frame(struct lesson *lesson, const struct record_link *link)
{
	struct python_place place = python_place_of(lesson->codes, link);
	bool has_no_address = is_generator(&lesson->codes->heap.layout, link);
	struct python_frame *frame;

	if (!place.code)
		return false;
	frame = get_frame(lesson->calls, has_no_address ? lesson->tid : link->address, place.code);
	if (!frame)
		return false;
	learn_call(lesson, frame);
	lesson->caller = frame;
	lesson->line = place.line;
	return true;
}

void python_calls_learn(struct python_calls *calls, struct python_codes *codes, uint32_t tid,
			const struct python_chain *chain)
{
	struct lesson lesson = { .calls = calls, .codes = codes, .tid = tid };
	const struct python_layout *layout = &codes->heap.layout;
	uint64_t sampled = codes->sampled;
	size_t depth = 0;

	codes->sampled = codes->now;
	for (size_t i = chain->count; i-- > 0;) {
		const struct record_link *link = &chain->links[i];

		if (python_link_is_entry(layout, link)) {
			learn_call(&lesson, NULL);
			/* Depths that are not known to be true are kept where nobody asks for them. */
			lesson.caller = get_frame(
				calls, loop_address(chain->is_whole ? tid : 0, depth++), NULL);
			lesson.line = 0;
			if (layout->entry == PYTHON_ENTRY_ON_C_STACK)
				continue;
		}
		if (!learn_frame(&lesson, link))
			break;
	}
	learn_call(&lesson, NULL);
	codes->sampled = sampled;
}

static struct python_call follow(const struct python_calls *calls, const struct python_edge *edge,
				 uint64_t (*ask)(const struct python_history *, uint64_t),
				 uint64_t time)
{
	uint64_t number = ask(&edge->frames, time), line = ask(&edge->lines, time);
	struct python_call call = { .is_known = number };

	if (number && number != NO_FRAME)
		call.frame = calls->frames.items[number - 1];
	if (line >> 32 == number)
		call.line = (uint32_t)line;
	return call;
}

struct python_call python_calls_caller(const struct python_calls *calls,
				       const struct python_frame *frame, uint64_t time)
{
	if (frame->is_recursive)
		return (struct python_call){ 0 };
	return follow(calls, &frame->up, python_history_at, time);
}

/* A frame may have had many callees that were never seen, so the only one seen will not do. */
struct python_call python_calls_callee(const struct python_calls *calls,
				       const struct python_frame *frame, uint64_t time)
{
	if (frame->is_recursive)
		return (struct python_call){ 0 };
	return follow(calls, &frame->down, python_history_steady, time);
}

bool python_calls_has_rival(const struct python_calls *calls, const struct python_frame *caller,
			    const struct python_frame *frame)
{
	const struct python_history *callers = &frame->up.frames;
	bool has_rival = false;

	for (size_t i = 0; i < callers->count; i++) {
		uint64_t number = callers->runs[i].value;

		if (number == caller->number)
			return false;
		if (number != NO_FRAME &&
		    calls->frames.items[number - 1]->address == caller->address)
			has_rival = true;
	}
	return has_rival;
}

uint32_t python_calls_line(const struct python_calls *calls, const struct python_frame *caller,
			   const struct python_frame *callee, uint64_t time)
{
	struct python_call call = python_calls_callee(calls, caller, time);

	if (call.line && call.frame == callee)
		return call.line;
	if (!callee)
		return 0;
	call = python_calls_caller(calls, callee, time);
	return call.frame == caller ? call.line : 0;
}

void python_calls_anchor(struct python_calls *calls, const struct python_frame *frame,
			 uint64_t loop_end)
{
	calls->frames.items[frame->number - 1]->loop_end = loop_end;
}

bool python_calls_are_full(const struct python_calls *calls)
{
	return calls->frames.count >= MOST_FRAMES;
}

void python_calls_clear(struct python_calls *calls)
{
	vec_for_each(frame, &calls->frames)
		free(*frame);
	vec_free(&calls->frames);
	map_free(&calls->by_key);
}
