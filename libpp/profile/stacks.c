/* Expands inlined calls, and finds the program's own code on a stack. */
#include "libpp/profile/stacks.h"

#include "libpp/profile/progress.h"
#include "libutil/text.h"

/* Every wait of these programs and runtimes goes through one of these, whatever it is for. */
static const char *const *const waiting_helpers = TEXT_GLOBS(
	/* PostgreSQL, MySQL and Redis */
	"WaitEventSetWait*", "WaitLatch*", "PGSemaphoreLock", "os_event_wait*", "aeApiPoll",
	/* C++, Rust, Go, Python and libuv */
	"_ZL*__gthread_*", "_ZNSt*mutex*lock*", "_ZNSt*condition_variable*wait*",
	"_ZNSt11this_thread*", "_ZN3std3sys*", "_ZN3std4sync*", "runtime.futex*",
	"PyThread_acquire_lock*", "uv__io_poll");

void pp_location_expand(const struct pp_profile *profile, const struct pp_location *location,
			bool with_lines, struct pp_calls *calls)
{
	struct sym_image *binary = location->image->binary;
	const struct sym_inlined *inlined = NULL;
	struct pp_call call = { 0 };

	if (with_lines)
		call.line = pp_location_line(location);
	/* OProfile's arcs join whole functions, which must then keep their own samples. */
	if (location->has_address && !profile->input->no_inline && !profile->arcs.count)
		inlined = sym_inlined_at(binary, pp_location_address(location));
	for (; inlined; inlined = inlined->caller) {
		call.symbol = pp_inlined_symbol(profile, location->image, inlined);
		must_push(calls, call);
		if (with_lines)
			sym_inlined_call(binary, inlined, &call.line);
	}
	call.symbol = location->symbol;
	must_push(calls, call);
}

void pp_stack_expand(const struct pp_profile *profile, const struct pp_frame *frame,
		     bool with_lines, struct pp_calls *calls)
{
	for (; frame; frame = frame->caller) {
		pp_location_expand(profile, frame->location, with_lines, calls);
		if (pp_frame_is_cut(frame))
			must_push(calls, (struct pp_call){ .symbol = pp_cut_symbol(profile) });
	}
}

void pp_profile_meet_inlined(const struct pp_profile *profile)
{
	struct pp_calls calls = { 0 };
	size_t *met = &profile->names->locations_met;

	for (; *met < profile->locations.count; (*met)++) {
		calls.count = 0;
		pp_location_expand(profile, profile->locations.items[*met], false, &calls);
		pp_progress(profile, "finding inlined calls", *met + 1, profile->locations.count);
	}
	vec_free(&calls);
}

const char *pp_stack_text(const struct pp_profile *profile, const struct pp_frame *frame)
{
	struct pp_calls calls = { 0 };
	struct pp_words names = { 0 };
	AUTO_FREE char *text = NULL;

	pp_stack_expand(profile, frame, false, &calls);
	vec_for_each(call, &calls)
		if (!call->symbol->image->is_kernel)
			pp_words_add(&names, pp_function_title(profile, call->symbol));
	text = pp_words_join(&names, " < ");
	pp_words_free(&names);
	vec_free(&calls);
	return pp_string(profile, text);
}

/* The innermost of those that are nearest to the user, or NULL. */
static const struct pp_frame *own_frame_of_language(const struct pp_frame *frame)
{
	enum pp_owner nearest = PP_OWNER_NONE;
	const struct pp_frame *own = NULL;

	for (; frame && nearest != PP_OWNER_PROGRAM; frame = frame->caller) {
		if (frame->location->symbol->owner > nearest) {
			nearest = frame->location->symbol->owner;
			own = frame;
		}
	}
	return own;
}

const struct pp_frame *pp_stack_own_frame(const struct pp_frame *frame,
					  const struct pp_image *executable)
{
	const struct pp_frame *first = own_frame_of_language(frame);

	if (first)
		return first;
	for (; frame; frame = frame->caller) {
		const struct pp_location *location = frame->location;

		if (location->image->is_system || location->symbol->is_from_runtime ||
		    location->image->record.kind == DB_IMAGE_UNKNOWN ||
		    text_matches(waiting_helpers, location->symbol->mangled))
			continue;
		/* A static program holds its libraries, but as a rule not their lines. */
		if (location->image == executable && pp_location_line(location).file)
			return frame;
		if (!first)
			first = frame;
	}
	return first;
}

const struct pp_location *pp_stack_own_location(const struct pp_sample *sample)
{
	const struct pp_frame *own = pp_stack_own_frame(sample->frame, sample->context->executable);

	return own ? own->location : NULL;
}
