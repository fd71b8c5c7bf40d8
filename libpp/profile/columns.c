/* Sorts the samples' contexts into side-by-side columns, and totals them. */
#include <inttypes.h>

#include "libpp/profile/store.h"

static int compare_events(const struct pp_event *a, const struct pp_event *b)
{
	return COMPARE(a->flags & DB_EVENT_WAITS, b->flags & DB_EVENT_WAITS) ?:
		       strcmp(a->name, b->name)				     ?:
		       COMPARE(a->count, b->count)			     ?:
		       COMPARE(a->unit_mask, b->unit_mask)		     ?:
		       COMPARE(a->flags, b->flags);
}

static int compare_columns(const void *a, const void *b)
{
	const struct pp_column *x = a, *y = b;

	return compare_events(x->event, y->event) ?:
		       COMPARE(x->cpu, y->cpu)	  ?:
		       COMPARE(x->pid, y->pid)	  ?:
						    COMPARE(x->tid, y->tid);
}

static void column_of(const struct pp_profile *profile, const struct pp_context *context,
		      struct pp_column *column)
{
	unsigned int split = profile->split;

	if (profile->store->flags & PP_LOAD_XML_COLUMNS)
		split &= PP_SPLIT_CPU;
	memset(column, 0, sizeof(*column));
	column->event = context->event;
	column->pid = split & PP_SPLIT_PROCESS ? context->pid : DB_ANY;
	column->tid = split & PP_SPLIT_THREAD ? context->tid : DB_ANY;
	column->cpu = split & PP_SPLIT_CPU ? context->cpu : DB_ANY;
}

/* Marks a context that some sample has, until its column is known. */
#define IN_USE UINT32_MAX

static int collect_columns(struct pp_profile *profile)
{
	struct intern seen = { 0 };
	int ret = 0;

	for (size_t i = 0; ret >= 0 && i < profile->samples.count; i++) {
		struct pp_context *context = (struct pp_context *)profile->samples.items[i].context;
		struct pp_column column;
		uint32_t index;

		if (context->column == IN_USE)
			continue;
		context->column = IN_USE;
		column_of(profile, context, &column);
		ret = intern_add(&seen, &column, sizeof(column), &index);
		if (ret > 0)
			ret = vec_push(&profile->columns, column);
	}
	intern_free(&seen);
	vec_sort(&profile->columns, compare_columns);
	return ret < 0 ? ret : 0;
}

static void number_contexts(struct pp_profile *profile)
{
	const struct intern *contexts = &profile->store->contexts;
	size_t kept = 0;

	for (uint32_t i = 0; i < intern_count(contexts); i++) {
		struct pp_context *context = (struct pp_context *)intern_key(contexts, i);
		struct pp_column wanted, *found;

		column_of(profile, context, &wanted);
		found = bsearch(&wanted, profile->columns.items, profile->columns.count,
				sizeof(wanted), compare_columns);
		context->column = found ? found - profile->columns.items : IN_USE;
	}
	/* An arc may belong to a thread or CPU in which no sample was chosen. */
	vec_for_each(arc, &profile->arcs)
		if (arc->context->column != IN_USE)
			profile->arcs.items[kept++] = *arc;
	profile->arcs.count = kept;
}

static int check_dimensions(const struct pp_profile *profile, struct error *err)
{
	const struct pp_column *first = profile->columns.items;
	bool events = false, tasks = false, cpus = false;

	vec_for_each(column, &profile->columns) {
		events |= column->event != first->event;
		tasks |= column->pid != first->pid || column->tid != first->tid;
		cpus |= column->cpu != first->cpu;
	}
	if (events + tasks + cpus < 2 || profile->store->flags & PP_LOAD_XML_COLUMNS)
		return 0;
	error_format(err, 0, "the samples differ in %s and in %s, and columns can show only one",
		     events ? "event" : "thread", cpus ? "CPU" : "thread");
	error_remedy(err, "Sum one with --merge=%s, or choose with %s.", cpus ? "cpu" : "tgid",
		     events ? "event:NAME" : "tid:N");
	return -EINVAL;
}

static const char *label_of(struct pp_profile *profile, const struct pp_event *event)
{
	vec_for_each(other, &profile->events)
		if (*other != event && (*other)->name == event->name)
			return pp_profile_string(profile, "%s:%" PRIu64 ":%#" PRIx64 ":%d:%d",
						 event->name, event->count, event->unit_mask,
						 !!(event->flags & DB_EVENT_KERNEL),
						 !!(event->flags & DB_EVENT_USER));
	return event->name;
}

int pp_columns_assign(struct pp_profile *profile, struct error *err)
{
	if (collect_columns(profile))
		return error_nomem(err);
	number_contexts(profile);
	vec_for_each(sample, &profile->samples) {
		struct pp_event *event = profile->events.items[sample->context->event->index];

		pp_count_add(&profile->columns.items[sample->context->column].total, sample->count);
		event->samples += sample->count.samples;
		event->weight += sample->count.weight;
	}
	vec_for_each(event, &profile->events) {
		(*event)->label = label_of(profile, *event);
		if (!(*event)->label)
			return error_nomem(err);
	}
	return check_dimensions(profile, err);
}
