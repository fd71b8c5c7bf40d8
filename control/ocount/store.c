/* Keeps counts as a part of a session, where each event that occurred is a sample of unknown code.
 * Reports can then merge and compare the ranks of a job.
 */
#include <inttypes.h>
#include <math.h>

#include "control/ocount/ocount.h"
#include "control/publish.h"
#include "libcollect/machine.h"
#include "libdb/writer.h"

/* The index of the event that @row is of. Of one that was asked for twice only the first is kept. */
static bool find_event(const struct ocount_plan *plan, const struct ocount_row *row, size_t *index)
{
	for (*index = 0; *index < plan->events.count; (*index)++)
		if (!strcmp(plan->labels.items[*index], row->name))
			return plan->labels.items[*index] == row->name;
	return false;
}

static void note_doubt(struct db_writer *writer, const struct ocount_row *row)
{
	if (isnan(row->value))
		db_writer_meta(writer, DB_META_NOTE, "%s could not be counted throughout",
			       row->name);
	else if (ocount_row_is_scaled(row))
		db_writer_meta(writer, DB_META_NOTE,
			       "%s took turns on a counter, so its count is an estimate",
			       row->name);
}

static void add_counts(struct db_writer *writer, const struct ocount_plan *plan,
		       const struct ocount_result *result)
{
	struct db_context context = { .cpu = DB_ANY, .slice = DB_ANY };

	vec_for_each(row, &result->rows) {
		struct db_event event;
		size_t index;

		if (!find_event(plan, row, &index))
			continue;
		note_doubt(writer, row);
		if (isnan(row->value))
			continue;
		event = (struct db_event){
			.name = db_writer_string(writer, row->name),
			.description = db_writer_string(
				writer, plan->events.items[index].description ?: ""),
			.count = 1,
			.flags = plan->events.items[index].is_clock ? DB_EVENT_NANOSECONDS : 0,
		};
		context.event = db_writer_add(writer, DB_EVENT, &event);
		context.cpu = ocount_counts_cpus(plan) ? row->id : DB_ANY;
		db_writer_count(writer, DB_SAMPLE, db_writer_add(writer, DB_CONTEXT, &context), 0,
				llround(row->value), llround(row->value));
	}
}

struct ocount_start ocount_start_now(const struct ocount_plan *plan)
{
	return (struct ocount_start){
		.since_1970 = clock_ns(CLOCK_REALTIME),
		.current = plan->session_dir ? db_current_stamp(plan->session_dir) : 0,
	};
}

int ocount_store(const struct ocount_plan *plan, const struct ocount_result *result,
		 struct ocount_start start, int status, struct error *err)
{
	struct db_recording recording;
	struct db_writer *writer;
	int ret = db_recording_begin(&recording, plan->session_dir, false, &plan->job, err);

	if (ret)
		return ret;
	recording.replaces = start.current;
	ret = db_writer_create(&writer, recording.session, err);
	if (!ret) {
		machine_describe(writer, &plan->job);
		db_writer_meta(writer, DB_META_SOURCE, DB_SOURCE_COUNTS);
		db_writer_meta(writer, DB_META_COMMAND, "%s", plan->subject);
		db_writer_meta(writer, DB_META_START, "%" PRIu64, start.since_1970);
		db_writer_meta(writer, DB_META_DURATION, "%.0f", result->duration_ns);
		db_writer_meta(writer, DB_META_STATUS, "%d", status);
		db_writer_meta(writer, DB_META_COUNTED_MODES, plan->lacks_kernel ? "user" : "all");
		vec_for_each(event, &plan->events)
			if (event->note)
				db_writer_meta(writer, DB_META_NOTE, "%s", event->note);
		add_counts(writer, plan, result);
		ret = db_writer_error(writer, err);
		db_writer_close(writer);
	}
	if (!ret)
		ret = publish_recording(&recording, err);
	db_recording_end(&recording);
	return ret;
}
