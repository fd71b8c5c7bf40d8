/* One row for each key. */
#include "libpp/profile/memory.h"
#include "libpp/profile/openmp.h"
#include "libpp/profile/own.h"
#include "libpp/profile/stacks.h"
#include "libpp/query/cuts.h"
#include "libpp/query/keys.h"
#include "libutil/text.h"

#define TEXT(value) ((struct pp_value){ .text = (value) })
#define NUMBER(value) ((struct pp_value){ .number = (value) })
#define NOTHING ((struct pp_value){ 0 })
/* Opens a function for pp_key.value. */
#define VALUE_OF(name)                                                     \
	static struct pp_value name##_of(const struct pp_profile *profile, \
					 const struct pp_sample *sample)
/* A whole one. */
#define VALUE(name, result)    \
	VALUE_OF(name)         \
	{                      \
		return result; \
	}

static struct pp_value image_value(const struct pp_image *image)
{
	return (struct pp_value){ .text = image->name, .object = image };
}

static struct pp_value function_value(const struct pp_profile *profile,
				      const struct pp_symbol *symbol)
{
	return (struct pp_value){ .text = pp_function_title(profile, symbol), .object = symbol };
}

/* Memory that has no file is its process's own. */
static struct pp_value data_value(const char *text, const struct pp_location *data)
{
	return (struct pp_value){ .text = text, .number = data->image->record.pid };
}

static const char *const activity_names[] = {
	[PP_COMPUTATION] = "computation",
	[PP_MPI] = "mpi",
	[PP_OPENMP] = "openmp",
};

VALUE(event, TEXT(sample->context->event->label))
VALUE(host, TEXT(sample->context->host))
VALUE(run, NUMBER(profile->repeats.items[sample->context->repeat].number))
VALUE(rank, NUMBER(sample->context->rank))
VALUE(process, TEXT(sample->context->process_name))
VALUE(pid, NUMBER(sample->context->pid))
VALUE(thread, TEXT(sample->context->thread_name))
VALUE(tid, NUMBER(sample->context->tid))
VALUE(no_tid, NUMBER(DB_ANY))
VALUE(cpu, NUMBER(sample->context->cpu))
VALUE(application, image_value(sample->context->application))
VALUE(program, image_value(sample->context->executable))
VALUE(image, image_value(sample->frame->location->image))
VALUE(symbol, function_value(profile, sample->frame->location->symbol))
VALUE(time, NUMBER(sample->context->time - MIN(sample->context->time, profile->origin)))
VALUE(level, TEXT(sample->context->level))
VALUE(activity, TEXT(activity_names[sample->frame->activity]))

VALUE_OF(function)
{
	const struct pp_symbol *symbol = sample->frame->location->symbol;

	return (struct pp_value){ .number = symbol->index, .object = symbol };
}

VALUE_OF(address)
{
	const struct pp_location *location = sample->frame->location;

	return NUMBER(pp_location_is_in_code(location) ? location->address : PP_NO_ADDRESS);
}

VALUE_OF(file)
{
	const char *file = pp_location_line(sample->frame->location).file;

	/* Each binary has its own copy of a source's path. */
	return file ? TEXT(pp_string(profile, file)) : NOTHING;
}

static struct pp_value line_value(const struct pp_profile *profile, struct sym_line line)
{
	if (!line.file)
		return NOTHING;
	return (struct pp_value){ .text = pp_string(profile, line.file), .number = line.line };
}

VALUE_OF(line)
{
	return line_value(profile, pp_location_line(sample->frame->location));
}

VALUE_OF(own_line)
{
	const struct pp_location *own = pp_stack_own_location(sample);

	return own ? line_value(profile, pp_location_own_line(own)) : NOTHING;
}

VALUE_OF(detail)
{
	if (pp_location_is_in_code(sample->frame->location))
		return address_of(profile, sample);
	return line_of(profile, sample);
}

VALUE_OF(wait)
{
	static const char *const names[DB_WAIT_END] = {
		[DB_WAIT_UNKNOWN] = "unknown", [DB_WAIT_LOCK] = "lock",
		[DB_WAIT_DISK] = "disk",       [DB_WAIT_PIPE] = "network-or-pipe",
		[DB_WAIT_SLEEP] = "sleep",     [DB_WAIT_CPU] = "cpu",
		[DB_WAIT_OTHER] = "other",
	};

	if (!pp_event_is_waits(sample->context->event))
		return TEXT("running");
	return TEXT(names[sample->context->wait]);
}

static struct pp_value any_address_value(const struct pp_profile *profile,
					 const struct pp_location *data)
{
	return TEXT(pp_format(profile, "%s (any address)", pp_data_mapping(data)));
}

VALUE_OF(data)
{
	const struct pp_location *data = sample->context->data;

	if (!data)
		return NOTHING;
	if (profile->needs.is_compared && data->image->record.kind == DB_IMAGE_ANON)
		return any_address_value(profile, data);
	return TEXT(pp_data_title(profile, data));
}

VALUE_OF(variable)
{
	const struct pp_location *data = sample->context->data;

	if (!data)
		return NOTHING;
	if (profile->needs.is_compared && data->image->record.kind != DB_IMAGE_FILE)
		return any_address_value(profile, data);
	return data_value(pp_data_name(profile, data), data);
}

VALUE_OF(cache_line)
{
	const struct pp_location *data = sample->context->data;

	return data ? data_value(pp_cache_line_name(profile, data), data) : NOTHING;
}

VALUE_OF(object)
{
	if (!pp_event_is_waits(sample->context->event))
		return NOTHING;
	if (sample->context->file)
		return TEXT(sample->context->file);
	return variable_of(profile, sample);
}

VALUE_OF(unnumbered_object)
{
	struct pp_value value = object_of(profile, sample);

	if (!value.text || !text_matches(PP_NUMBERED_OBJECTS, value.text))
		return value;
	return TEXT(
		pp_format(profile, "%.*s (any number)", (int)strcspn(value.text, ":"), value.text));
}

/* Rounded down to a power of two. */
VALUE_OF(latency)
{
	uint32_t cycles = sample->context->latency;

	return NUMBER(cycles ? 1U << (31 - __builtin_clz(cycles)) : DB_ANY);
}

static struct pp_value own_function(const struct pp_profile *profile,
				    const struct pp_sample *sample, const struct pp_frame *from)
{
	const struct pp_frame *own = pp_stack_own_frame(from, sample->context->executable);

	return own ? function_value(profile, own->location->symbol) : NOTHING;
}

VALUE_OF(waiter)
{
	if (!pp_event_is_waits(sample->context->event))
		return TEXT("[running]");
	return own_function(profile, sample, sample->frame);
}

VALUE_OF(caller)
{
	const struct pp_frame *own = pp_stack_own_frame(sample->frame, sample->context->executable);

	return own ? own_function(profile, sample, own->caller) : NOTHING;
}

VALUE_OF(cut)
{
	const struct pp_cut *cut = pp_frame_cut(profile, sample->frame);

	if (cut)
		return TEXT(pp_cut_name(cut->cause));
	return profile->has_stacks ? TEXT("none") : NOTHING;
}

VALUE_OF(cut_image)
{
	const struct pp_cut *cut = pp_frame_cut(profile, sample->frame);

	if (cut)
		return image_value(cut->image);
	return profile->has_stacks ? TEXT("[none]") : NOTHING;
}

VALUE(waker, own_function(profile, sample, sample->context->waker))
VALUE(waker_stack, TEXT(pp_stack_text(profile, sample->context->waker)))

VALUE_OF(own_place)
{
	const struct pp_location *own = pp_stack_own_location(sample);
	struct sym_line line;

	if (!own)
		return NUMBER(DB_ANY);
	line = pp_location_own_line(own);
	if (!line.file)
		return NUMBER(own->index);
	return (struct pp_value){ .text = pp_string(profile, line.file),
				  .number = (uint64_t)own->symbol->index << 32 | line.line };
}

VALUE_OF(parallel_region)
{
	const struct pp_symbol *body;

	if (!sample->frame->parallel_region)
		return NOTHING;
	body = profile->parallel_regions.items[sample->frame->parallel_region - 1].body;
	return (struct pp_value){ .number = sample->frame->parallel_region, .object = body };
}

const struct pp_key pp_key_table[] = {
	{ .name = "event", .value = event_of },
	{ .name = "host", .value = host_of, .label = "host" },
	{ .name = "run", .value = run_of, .label = "run", .form = PP_FORM_NUMBER },
	{ .name = "rank", .value = rank_of, .label = "rank", .form = PP_FORM_NUMBER },
	{ .name = "process", .value = process_of },
	{ .name = "pid", .value = pid_of, .label = "pid", .form = PP_FORM_NUMBER },
	{ .name = "thread", .value = thread_of, .label = "tid", .implies = "tid" },
	{ .name = "tid", .value = tid_of, .label = "tid", .form = PP_FORM_NUMBER },
	{ .name = DB_LABEL_COMMAND },
	{ .name = DB_LABEL_PARENT },
	{ .name = DB_LABEL_CGROUP },
	{ .name = DB_LABEL_CONTAINER },
	{ .name = DB_LABEL_REGION, .scope = PP_OF_CONTEXT },
	{ .name = DB_LABEL_LIFETIME, .scope = PP_OF_CONTEXT },
	{ .name = "cpu",
	  .value = cpu_of,
	  .label = "cpu",
	  .form = PP_FORM_NUMBER,
	  .scope = PP_OF_CONTEXT },
	{ .name = "time",
	  .value = time_of,
	  .label = "time",
	  .form = PP_FORM_TIME,
	  .scope = PP_OF_TIME },
	{ .name = "application",
	  .value = application_of,
	  .form = PP_FORM_IMAGE,
	  .scope = PP_OF_CONTEXT },

	{ .name = "image", .value = image_of, .form = PP_FORM_IMAGE, .scope = PP_OF_ADDRESS },
	{ .name = "symbol", .value = symbol_of, .form = PP_FORM_FUNCTION, .scope = PP_OF_SYMBOL },
	{ .name = "file", .value = file_of, .form = PP_FORM_FILE, .scope = PP_OF_SYMBOL },
	{ .name = "line", .value = line_of, .form = PP_FORM_LINE, .scope = PP_OF_SYMBOL },
	{ .name = "address",
	  .value = address_of,
	  .form = PP_FORM_ADDRESS,
	  .scope = PP_OF_SYMBOL,
	  .implies = "image" },
	{ .name = "caller", .value = caller_of, .form = PP_FORM_FUNCTION, .scope = PP_OF_STACK },
	{ .name = "own-line", .value = own_line_of, .form = PP_FORM_LINE, .scope = PP_OF_STACK },
	{ .name = "activity",
	  .value = activity_of,
	  .scope = PP_OF_STACK,
	  .does_without_stacks = true },
	{ .name = "cut", .value = cut_of, .scope = PP_OF_STACK },
	{ .name = "cut-image", .value = cut_image_of, .form = PP_FORM_IMAGE, .scope = PP_OF_STACK },

	{ .name = "wait", .value = wait_of, .label = "wait", .scope = PP_OF_WAIT },
	{ .name = "object",
	  .value = object_of,
	  .label = "wait",
	  .form = PP_FORM_OPTIONAL_NAME,
	  .scope = PP_OF_WAIT,
	  .names_variables = true },
	{ .name = "waiter", .value = waiter_of, .form = PP_FORM_FUNCTION, .scope = PP_OF_STACK },

	{ .name = "data",
	  .value = data_of,
	  .label = "data",
	  .scope = PP_OF_CONTEXT,
	  .names_variables = true },
	{ .name = "variable",
	  .value = variable_of,
	  .label = "data",
	  .form = PP_FORM_OPTIONAL_NAME,
	  .scope = PP_OF_CONTEXT,
	  .names_variables = true },
	{ .name = "cache-line", .value = cache_line_of, .label = "data", .scope = PP_OF_CONTEXT },
	{ .name = "latency",
	  .value = latency_of,
	  .label = "latency",
	  .form = PP_FORM_NUMBER,
	  .scope = PP_OF_CONTEXT },
	{ .name = "level", .value = level_of, .label = "latency", .scope = PP_OF_CONTEXT },

	/* What the process runs, whichever image the sample is in. */
	{ .name = "program", .value = program_of, .form = PP_FORM_IMAGE, .is_internal = true },
	/* One piece of machine code, where "symbol" is all that have its title. */
	{ .name = "function",
	  .value = function_of,
	  .form = PP_FORM_FUNCTION,
	  .scope = PP_OF_SYMBOL,
	  .is_internal = true },
	/* Within one function: the address, or the line if it has no addresses. */
	{ .name = "detail",
	  .value = detail_of,
	  .form = PP_FORM_ADDRESS,
	  .scope = PP_OF_SYMBOL,
	  .is_internal = true },
	/* The function and line of pp_stack_own_location(), or without a line its address. */
	{ .name = "own-place",
	  .value = own_place_of,
	  .form = PP_FORM_NUMBER,
	  .scope = PP_OF_STACK,
	  .is_internal = true },
	{ .name = "parallel-region",
	  .value = parallel_region_of,
	  .form = PP_FORM_FUNCTION,
	  .scope = PP_OF_STACK,
	  .is_internal = true },
	/* For the list of wakers. */
	{ .name = "waker",
	  .value = waker_of,
	  .label = "wait",
	  .form = PP_FORM_FUNCTION,
	  .scope = PP_OF_STACK,
	  .is_internal = true },
	{ .name = "waker-stack",
	  .value = waker_stack_of,
	  .label = "wait",
	  .scope = PP_OF_STACK,
	  .is_internal = true },
	{ 0 },
};

const struct pp_key pp_key_blank_tid = { .name = "tid",
					 .value = no_tid_of,
					 .form = PP_FORM_NUMBER };

const struct pp_key pp_key_unnumbered_object = { .name = "object",
						 .value = unnumbered_object_of,
						 .label = "wait",
						 .form = PP_FORM_OPTIONAL_NAME,
						 .scope = PP_OF_WAIT };
