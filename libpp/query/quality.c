/* Says what limits the chosen samples: code without names, and stacks that are cut or missing. */
#include "libpp/profile/interpreter.h"
#include "libpp/profile/names.h"
#include "libpp/query/cuts.h"
#include "libpp/query/generated.h"
#include "libutil/text.h"

/* Shares of all samples, in percent, above which a flaw earns a note. */
#define UNNAMED_WORTH_A_NOTE 5
#define CUT_WORTH_A_NOTE 1
#define UNCONFIRMED_WORTH_A_NOTE 25
/* Most of an interpreter's time goes to the helpers that its loop calls. */
#define LOOP_WORTH_A_NOTE 20

#define MOST_REASONS 3

static uint64_t *count_by_symbol(const struct pp_selection *selection)
{
	uint64_t *by_symbol = must_allocate(uint64_t, pp_symbol_count(selection->profile));

	vec_for_each(sample, &selection->samples) {
		const struct pp_symbol *symbol = sample->frame->location->symbol;

		if (symbol && pp_selection_is_busy(selection, sample->context->event))
			by_symbol[symbol->index] += sample->count.samples;
	}
	return by_symbol;
}

static double percent_in(const struct pp_selection *selection, const uint64_t *by_symbol,
			 bool (*matches)(const struct pp_symbol *symbol))
{
	const struct pp_profile *profile = selection->profile;
	uint64_t samples = 0;

	for (size_t i = 0; i < pp_symbol_count(profile); i++)
		if (by_symbol[i] && matches(profile->names->symbols.items[i]))
			samples += by_symbol[i];
	return 100.0 * samples / MAX(pp_selection_busy_samples(selection), 1);
}

static bool is_kernel_generated(const struct pp_symbol *symbol)
{
	return symbol->image->is_kernel && !strcmp(symbol->image->name, "[kernel-generated]");
}

static bool is_unnamed_kernel(const struct pp_symbol *symbol)
{
	return !symbol->is_named && symbol->image->is_kernel && !is_kernel_generated(symbol);
}

static void note_unnamed_kernel(const struct pp_selection *selection, const uint64_t *by_symbol)
{
	double percent = percent_in(selection, by_symbol, is_unnamed_kernel);

	if (percent > UNNAMED_WORTH_A_NOTE)
		pp_note(selection->notes,
			"%.0f%% of the samples are in kernel code for which the session "
			"has no names; record as root or with --vmlinux=FILE",
			percent);
	percent = percent_in(selection, by_symbol, is_kernel_generated);
	if (percent > UNNAMED_WORTH_A_NOTE)
		pp_note(selection->notes,
			"%.0f%% of the samples are in kernel code that has no names: BPF programs, trampolines, "
			"a module's __init code, or a module that was soon unloaded",
			percent);
}

/* From 3.14 the loop may be built as a function for each instruction. */
static bool is_python_loop(const struct pp_symbol *symbol)
{
	return text_starts_with(symbol->mangled, "_PyEval_EvalFrameDefault") ||
	       text_starts_with(symbol->mangled, "_TAIL_CALL_");
}

static void note_python_loop(const struct pp_selection *selection, const uint64_t *by_symbol)
{
	double percent = percent_in(selection, by_symbol, is_python_loop);

	if (percent > LOOP_WORTH_A_NOTE)
		pp_note(selection->notes,
			"%.0f%% of the samples are in CPython's interpreter loop. For Python's own "
			"functions and lines, record with `operf -g` or `opctl --callgraph=4096`.",
			percent);
}

static void note_unconfirmed(const struct pp_selection *selection)
{
	const struct pp_profile *profile = selection->profile;
	AUTO_FREE bool *has_gap = must_allocate(bool, profile->frames.count);
	uint64_t samples = 0;
	double percent;

	vec_for_each(item, &profile->frames) {
		const struct pp_frame *frame = *item;

		has_gap[frame->index] = pp_symbol_is_unconfirmed(frame->location->symbol) ||
					(frame->caller && has_gap[frame->caller->index]);
	}
	vec_for_each(sample, &selection->samples)
		if (has_gap[sample->frame->index] &&
		    pp_selection_is_busy(selection, sample->context->event))
			samples += sample->count.samples;
	percent = 100.0 * samples / MAX(pp_selection_busy_samples(selection), 1);
	if (percent > UNCONFIRMED_WORTH_A_NOTE)
		pp_note(selection->notes,
			"%.0f%% of the stacks have [unconfirmed] in place of some Python functions, "
			"whose totals may be low by that much. A longer recording of one event at 1 kHz has fewer, if operf has an idle CPU; or "
			"record through the module, which also reads stacks of over 1,000 frames",
			percent);
}

static void note_cuts(const struct pp_selection *selection)
{
	double cut = 100.0 * selection->cut.samples / MAX(pp_selection_busy_samples(selection), 1);
	struct pp_cut_reasons reasons;

	if (cut <= CUT_WORTH_A_NOTE)
		return;
	pp_note(selection->notes,
		"%.1f%% of the stacks are whole, and the rest stand under [cut]; "
		"`opreport --by=cut,cut-image` counts them",
		100 - cut);
	reasons = pp_cuts_explain(selection);
	for (size_t i = 0; i < MIN(reasons.count, MOST_REASONS); i++)
		if (!i || reasons.items[i].percent >= CUT_WORTH_A_NOTE)
			pp_note(selection->notes, "%s. %s", reasons.items[i].text,
				reasons.items[i].remedy);
	vec_free(&reasons);
}

/* "Whole stacks" counts only the samples of work. */
static void note_cut_waits(const struct pp_selection *selection)
{
	static const char *const reasons[DB_CUT_END] = {
		[DB_CUT_NO_REGISTERS] = "/proc gave too few registers to leave a frame of unknown "
					"size. Root's recordings need /proc less often",
		[DB_CUT_TOO_DEEP] =
			"those stacks are larger than the 16 KB that are copied for a "
			"short wait, or the 64 KB for a long one. Look for large local arrays",
		[DB_CUT_ABSENT_PAGE] =
			"those stacks cross a page that was not in memory, as in the "
			"unused part of a large local array",
	};
	uint64_t all = 0, by_cause[DB_CUT_END] = { 0 };

	vec_for_each(sample, &selection->samples) {
		const struct pp_cut *cut;

		if (!pp_event_is_waits(sample->context->event))
			continue;
		cut = pp_frame_cut(selection->profile, sample->frame);
		all += sample->count.weight;
		if (cut)
			by_cause[cut->cause] += sample->count.weight;
	}
	for (size_t cause = 0; cause < DB_CUT_END; cause++)
		if (reasons[cause] && 100.0 * by_cause[cause] > CUT_WORTH_A_NOTE * (double)all)
			pp_note(selection->notes,
				"%.0f%% of the waiting time lacks its outer callers: %s",
				100.0 * by_cause[cause] / all, reasons[cause]);
}

static size_t count_runs_with(const struct pp_selection *selection, const struct pp_event *event)
{
	const struct pp_profile *profile = selection->profile;
	size_t count = 0;

	for (uint32_t i = 0; i < profile->repeats.count; i++)
		if (selection->repeat_places[i] != PP_NO_PLACE &&
		    pp_repeat_has_event(profile, i, event))
			count++;
	return count;
}

static void note_summed_peaks(const struct pp_selection *selection, const struct pp_event *peak)
{
	const struct pp_profile *profile = selection->profile;
	size_t ranks = intern_count(&profile->ranks);

	if (ranks > profile->repeats.count && !pp_needs_label(&profile->needs, "rank"))
		pp_note(selection->notes,
			"heap-peak is the sum of each rank's own peak, and those may have come at different times; "
			"--by=rank lists them");
	if (!ranks && peak->has_recordings_side_by_side)
		pp_note(selection->notes,
			"heap-peak is the sum of each recording's own peak, and those may have come at different times; "
			"`--by=time event:heap-live` shows what they held together");
}

static void note_levels(const struct pp_selection *selection)
{
	const struct pp_profile *profile = selection->profile;
	bool sums_runs = !profile->needs.is_compared && !pp_needs_label(&profile->needs, "run");

	vec_for_each(column, &selection->columns) {
		const struct pp_event *event = column->event;

		if (!(event->flags & DB_EVENT_LEVEL))
			continue;
		if (pp_input_has_time_range(profile->input) && profile->slice_ns)
			pp_note(selection->notes, PP_NOTE_OF_LEVELS_IN_RANGE);
		if (!strcmp(event->name, DB_EVENT_HEAP_PEAK))
			note_summed_peaks(selection, event);
		if (sums_runs && count_runs_with(selection, event) > 1)
			pp_note(selection->notes,
				"heap-peak and heap-live are sums over %zu runs, and not what one run held; "
				"choose one with --where run=1",
				count_runs_with(selection, event));
		else if (pp_repeats_sum_recordings(profile, event) && !profile->has_ticks)
			pp_note(selection->notes,
				"heap-peak and heap-live are sums over %zu recordings that followed each other, "
				"and not what was held at one time; choose one with tgid:PID",
				event->recordings);
	}
}

void pp_quality_note_samples(const struct pp_selection *selection)
{
	AUTO_FREE uint64_t *by_symbol = count_by_symbol(selection);
	const struct pp_needs *needs = &selection->profile->needs;

	pp_generated_note_unnamed(selection);
	note_unnamed_kernel(selection, by_symbol);
	if (!selection->profile->has_stacks)
		note_python_loop(selection, by_symbol);
	if (needs->stacks && needs->symbols && pp_profile_has_python(selection->profile))
		note_unconfirmed(selection);
	note_cuts(selection);
	note_cut_waits(selection);
	note_levels(selection);
}
