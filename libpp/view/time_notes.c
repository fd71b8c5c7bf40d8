/* Running comes from samples and waiting from switches, which may overlap or leave a gap. */
#include "libpp/view/time_notes.h"

/* Of the time on a CPU. */
#define KERNEL_SHARE_WORTH_A_NOTE 0.1
#define LEAST_KERNEL_NS (20 * NS_PER_MS)
/* The kernel's clock for samples runs through most of a switch, which takes 1 to 15 us. */
#define BRIEF_RUN_NS (150 * NS_PER_US)
#define LEAST_WAITS 1000
#define UNKNOWN_SHARE_WORTH_A_NOTE 0.1
#define UNLIKE_CLASSED_RATIO 1.1

struct account {
	uint64_t running_ns;
	uint64_t waiting_ns;
	uint64_t unknown_ns;
	uint64_t waits;
	uint64_t classed_waits;
};

/* Of all samples: a filter may take the waits and leave the running. */
static struct account account_of(const struct pp_profile *profile)
{
	const struct pp_event *clock = pp_profile_clock(profile);
	struct account account = { 0 };

	vec_for_each(sample, &profile->samples) {
		if (!pp_event_is_waits(sample->context->event)) {
			if (sample->context->event == clock)
				account.running_ns += sample->count.weight;
			continue;
		}
		account.waiting_ns += sample->count.weight;
		account.waits += sample->waits.count;
		if (sample->context->wait == DB_WAIT_UNKNOWN)
			account.unknown_ns += sample->count.weight;
		else
			account.classed_waits += sample->waits.count;
	}
	return account;
}

void pp_note_unsampled_kernel(const struct pp_selection *run)
{
	const struct db_coverage *coverage = &run->profile->coverage;
	double on_cpu = (double)coverage->kernel_ns + coverage->counted_ns;

	if (coverage->kernel_ns < MAX(LEAST_KERNEL_NS, KERNEL_SHARE_WORTH_A_NOTE * on_cpu))
		return;
	pp_note(run->notes,
		"running is only the time in user code, so the waits' shares are too high: in the whole "
		"recording, %.2f s of the %.2f s on a CPU were in the kernel, and are in no row",
		(double)coverage->kernel_ns / NS_PER_SEC, on_cpu / NS_PER_SEC);
}

static void note_overlap(const struct pp_selection *run)
{
	struct account account = account_of(run->profile);

	if (account.waits >= LEAST_WAITS && account.running_ns &&
	    account.running_ns < account.waits * BRIEF_RUN_NS)
		pp_note(run->notes,
			"threads ran for only %.0f us between waits. The switch itself, of 1 to 15 us, counts "
			"as both running and waiting, so the rows add up to more than the threads' time",
			(double)account.running_ns / account.waits / NS_PER_US);
}

/* Without privilege, the recording has a note of its own. */
static void note_rate(const struct pp_selection *run)
{
	struct account account = account_of(run->profile);

	if (account.waits - account.classed_waits >= LEAST_WAITS &&
	    account.unknown_ns > UNKNOWN_SHARE_WORTH_A_NOTE * account.waiting_ns)
		pp_note(run->notes,
			"%.0f%% of the waiting time got no stack, so it is unknown and the other rows lack it. "
			"Stacks are taken up to a rate: record with a higher --off-cpu-rate",
			100.0 * account.unknown_ns / account.waiting_ns);
}

static double classed_percent(const struct pp_selection *run)
{
	struct account account = account_of(run->profile);

	return account.waits < LEAST_WAITS ? 100 : 100.0 * account.classed_waits / account.waits;
}

static void note_unlike_classing(const struct pp_selection *selection)
{
	double now = classed_percent(selection), before = classed_percent(selection->baseline);

	if (MAX(now, before) > UNLIKE_CLASSED_RATIO * MIN(now, before))
		pp_note(selection->notes,
			"%.1f%% of the baseline's waits got a stack and a class, and %.1f%% of the other's. "
			"That alone moves time between unknown and other rows; --by=thread is not affected",
			before, now);
}

void pp_note_time_sums(const struct pp_question *question)
{
	const struct pp_selection *selection = question->selection;

	for (enum pp_run which = PP_NOW; which < pp_selection_run_count(selection); which++) {
		const struct pp_selection *run = pp_selection_run(selection, which);
		const struct pp_event *clock = pp_profile_clock(run->profile);

		pp_selection_note_clock(run);
		if (clock && clock->flags & DB_EVENT_KERNEL) {
			note_overlap(run);
			note_rate(run);
		} else if (clock) {
			pp_note_unsampled_kernel(run);
		}
	}
	if (selection->baseline)
		note_unlike_classing(selection);
}
