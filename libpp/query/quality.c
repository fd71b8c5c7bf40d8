/* Says what limits the chosen samples: code without names, and stacks that are cut. */
#include "libpp/query/selection.h"

/* Shares of all samples, in percent, above which a flaw earns a note. */
#define UNNAMED_WORTH_A_NOTE 5
#define CUT_WORTH_A_NOTE 1

static void note_unnamed(const struct pp_selection *selection, double total)
{
	uint64_t anonymous = 0, kernel = 0;

	vec_for_each(sample, &selection->samples) {
		const struct pp_location *location = sample->frame->location;
		const struct pp_symbol *symbol = location->symbol;

		if ((symbol && symbol->is_named) || pp_event_is_waits(sample->context->event))
			continue;
		if (location->image->record.kind == DB_IMAGE_ANON)
			anonymous += sample->count.samples;
		else if (symbol && location->image->is_kernel)
			kernel += sample->count.samples;
	}
	if (100 * anonymous / total > UNNAMED_WORTH_A_NOTE)
		pp_note(selection->notes,
			"%.0f%% of the samples are in anonymous code with no names, probably a JIT's; "
			"run Node with --perf-basic-prof, Java with -XX:+UnlockDiagnosticVMOptions "
			"-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer, or .NET with "
			"DOTNET_PerfMapEnabled=1",
			100 * anonymous / total);
	if (100 * kernel / total > UNNAMED_WORTH_A_NOTE)
		pp_note(selection->notes,
			"%.0f%% of the samples are in kernel code for which the session "
			"has no names; record as root or with --vmlinux=FILE",
			100 * kernel / total);
}

void pp_quality_note_samples(const struct pp_selection *selection)
{
	double total = MAX(pp_selection_busy_samples(selection), 1);
	double cut = 100 * selection->cut.samples / total;

	note_unnamed(selection, total);
	if (cut > CUT_WORTH_A_NOTE)
		pp_note(selection->notes,
			"%.1f%% of the stacks are whole, and the rest stand under [cut]. The module "
			"copies 256 KB of a stack and perf events 64 KB, so for large ones use `opctl "
			"--source=module --callgraph=4096`; or build the code where they end with "
			"-fasynchronous-unwind-tables or -fno-omit-frame-pointer",
			100 - cut);
}
