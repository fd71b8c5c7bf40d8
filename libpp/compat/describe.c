/* The description above a report's rows, and the event summary below them. */
#include "libpp/compat/describe.h"

#include <inttypes.h>
#include <math.h>

#include "libdb/session.h"
#include "libutil/text.h"

const char *pp_percent(char text[PP_PERCENT_SIZE], double percent)
{
	double size = fabs(percent);

	if (size == 0)
		snprintf(text, PP_PERCENT_SIZE, "%7d", 0);
	else if (size <= 0.001)
		snprintf(text, PP_PERCENT_SIZE, "%7.1e", percent);
	else
		snprintf(text, PP_PERCENT_SIZE, "%7.*f", size < 99.99995 ? 4 : 3, percent);
	return text;
}

static void describe_cpu(FILE *out, const struct pp_machine *machine, const char *prefix)
{
	const char *name = *machine->cpu_model ? machine->cpu_model : machine->arch;

	fprintf(out, "%sCPU: ", prefix);
	text_put(out, *name ? name : "unknown");
	fprintf(out, ", speed %g MHz (estimated)\n", strtod(machine->cpu_mhz, NULL));
}

static void describe_event(FILE *out, const struct pp_event *event, const char *prefix)
{
	if (event->flags & DB_EVENT_TIMER) {
		fprintf(out, "%sProfiling through timer interrupt\n", prefix);
		return;
	}
	fprintf(out, "%sCounted ", prefix);
	text_put(out, event->name);
	fputs(" events (", out);
	text_put(out, *event->description ? event->description : event->name);
	fprintf(out, ") with a unit mask of 0x%02" PRIx64 " (", event->unit_mask);
	text_put(out, *event->mask_description ? event->mask_description : "No unit mask");
	fprintf(out, ") %s %" PRIu64 "\n",
		event->flags & DB_EVENT_FREQUENCY ? "frequency" : "count", event->count);
}

enum pp_axis pp_selection_axis(const struct pp_selection *selection)
{
	const struct pp_column *first = selection->columns.items;

	vec_for_each(column, &selection->columns) {
		if (column->cpu != first->cpu)
			return PP_AXIS_CPU;
		if (column->tid != first->tid || column->pid != first->pid)
			return selection->profile->split & PP_SPLIT_THREAD ? PP_AXIS_THREAD :
									     PP_AXIS_PROCESS;
	}
	return PP_AXIS_EVENT;
}

const char *pp_column_id(char text[PP_ID_SIZE], const struct pp_column *column, enum pp_axis axis)
{
	const uint32_t ids[] = {
		[PP_AXIS_CPU] = column->cpu,
		[PP_AXIS_THREAD] = column->tid,
		[PP_AXIS_PROCESS] = column->pid,
	};
	uint32_t id = ids[axis];

	if (id == DB_ANY)
		return "all";
	snprintf(text, PP_ID_SIZE, "%u", id);
	return text;
}

static void describe_columns(FILE *out, const struct pp_selection *selection, const char *prefix)
{
	static const char *const leads[] = {
		[PP_AXIS_CPU] = "Samples on CPU",
		[PP_AXIS_THREAD] = "Processes with a thread ID of",
		[PP_AXIS_PROCESS] = "Processes with a thread group ID of",
	};
	enum pp_axis axis = pp_selection_axis(selection);
	char id[PP_ID_SIZE];

	for (size_t i = 0; axis != PP_AXIS_EVENT && i < selection->columns.count; i++)
		fprintf(out, "%s%s %s\n", prefix, leads[axis],
			pp_column_id(id, &selection->columns.items[i], axis));
}

void pp_describe(FILE *out, const struct pp_selection *selection, const char *prefix)
{
	const struct pp_event *last = NULL;

	describe_cpu(out, &selection->profile->machine, prefix);
	vec_for_each(column, &selection->columns) {
		if (column->event != last)
			describe_event(out, column->event, prefix);
		last = column->event;
	}
	describe_columns(out, selection, prefix);
}

void pp_describe_briefly(FILE *out, const struct pp_selection *selection, const char *prefix)
{
	const struct pp_profile *profile = selection->profile;
	const struct db_coverage *coverage = &profile->coverage;
	const struct pp_event *last = NULL;
	uint64_t samples = 0;

	fprintf(out, "%sRecorded ", prefix);
	vec_for_each(column, &selection->columns) {
		if (column->event != last) {
			fputs(last ? ", " : "", out);
			text_put(out, column->event->label);
		}
		last = column->event;
		/* The other events of waits and the heap count no samples of their own. */
		if (column->event == selection->columns.items->event ||
		    !(column->event->flags & (DB_EVENT_WAITS | DB_EVENT_LEVEL)))
			samples += column->total.samples;
	}
	if (profile->launched) {
		fputs(" of ", out);
		text_put(out, profile->launched->short_name);
	}
	if (profile->duration)
		fprintf(out, " for %.2f s", (double)profile->duration / NS_PER_SEC);
	fprintf(out, ": %" PRIu64 " samples", samples);
	if (coverage->counted_ns)
		fprintf(out, "; %.0f%% of CPU time sampled",
			100 - 100 * db_coverage_unsampled_share(coverage));
	fputc('\n', out);
	describe_columns(out, selection, prefix);
}

static void describe_losses(FILE *out, const uint64_t *losses, const char *prefix)
{
	for (enum db_loss cause = 0; cause <= DB_LOSS_END; cause++)
		if (losses[cause])
			fprintf(out, "%s  Loss: %" PRIu64 " %s\n", prefix, losses[cause],
				db_loss_name(cause)->text);
}

static void describe_total(FILE *out, const struct pp_event *event, struct pp_count count,
			   const char *prefix)
{
	double scale = pp_event_scale(event);

	fprintf(out, "%sEvent ", prefix);
	text_put(out, event->label);
	fprintf(out, ": %" PRIu64 " samples", count.samples);
	if (pp_event_is_heap(event)) {
		if (count.blocks)
			fprintf(out, " = %" PRIu64 " bytes in %" PRIu64 " blocks", count.weight,
				count.blocks);
	} else if (count.samples && !(event->flags & DB_EVENT_TIMER)) {
		fprintf(out, " x %s%.0f",
			event->flags & (DB_EVENT_FREQUENCY | DB_EVENT_WAITS) ? "a mean of " : "",
			(double)count.weight / count.samples);
		if (event->flags & DB_EVENT_NANOSECONDS)
			fprintf(out, " ns = %.3f s", scale * count.weight / NS_PER_SEC);
		else
			fprintf(out, " = %.0f events", scale * count.weight);
	}
	if (scale > 1)
		fprintf(out, " (scaled: it had a counter for %.1f%% of the time)", 100 / scale);
	fputc('\n', out);
	if (count.samples && event->flags & DB_EVENT_SKID)
		fprintf(out, "%s  Skid: a sample may lie some instructions past its cause\n",
			prefix);
	describe_losses(out, event->losses, prefix);
}

static void describe_levels(FILE *out, const struct pp_event *event, const char *prefix)
{
	fprintf(out, "%sEvent ", prefix);
	text_put(out, event->label);
	fputs(": each row adds the highest levels of its processes in its time; the rows have no sum\n",
	      out);
}

void pp_describe_totals(FILE *out, const struct pp_selection *selection, const char *prefix)
{
	vec_for_each(event, &selection->profile->events) {
		if ((*event)->flags & DB_EVENT_LEVEL && selection->profile->has_ticks)
			describe_levels(out, *event, prefix);
		else
			describe_total(out, *event, selection->event_counts[(*event)->index],
				       prefix);
	}
	describe_losses(out, selection->profile->losses, prefix);
}

void pp_describe_means(FILE *out, const struct pp_selection *selection,
		       const struct pp_regression *regression)
{
	fprintf(out, "Rows are means of runs: %zu, against %zu of the baseline, %s.\n",
		selection->repeats.count, selection->baseline->repeats.count,
		selection->took_turns ? "taken in turn" : "not taken in turn");
	if (!regression->dullest)
		return;
	fprintf(out,
		"The smallest change that could be seen 9 times in 10 is %.2f%% to %.2f%% of the "
		"baseline's total, by row.\n",
		regression->keenest, regression->dullest);
}

void pp_describe_stacks(FILE *out, const struct pp_selection *selection)
{
	uint64_t samples = pp_selection_busy_samples(selection);

	if (selection->profile->has_stacks && samples)
		fprintf(out, "Whole stacks: %.2f%% (%" PRIu64 " of %" PRIu64 " are cut)\n",
			100 - 100.0 * selection->cut.samples / samples, selection->cut.samples,
			samples);
}
