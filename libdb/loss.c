/* One row for each cause of loss. */
#include "libdb/loss.h"

static const struct db_loss_name names[] = {
	[DB_LOSS_RING_FULL] = {
		.key = "ring_full",
		.text = "samples lost to a full ring buffer",
		.remedy = "Enlarge the rings with `ulimit -l` and --cpu-buffer-size, or sample less often; beside real-time threads, leave a CPU free.",
		.counts_samples = true,
	},
	[DB_LOSS_BACKLOG] = {
		.key = "backlog",
		.text = "samples lost as the collector fell behind",
		.remedy = "Share the work with --collectors=N, leave a CPU free for it, or sample less often.",
		.counts_samples = true,
	},
	[DB_LOSS_STORAGE] = {
		.key = "storage",
		.text = "samples lost for lack of disk space",
		.remedy = "Free some space, raise the quota or `ulimit -f`, or choose another disk with --session-dir.",
		.counts_samples = true,
	},
	[DB_LOSS_HARDWARE] = {
		.key = "hardware",
		.text = "samples missed by the event's driver",
		.remedy = "Give the event a larger count, so that one sample is done before the next is due.",
		.counts_samples = true,
	},
	[DB_LOSS_THROTTLED] = {
		.key = "throttled",
		.text = "times that the kernel throttled sampling",
		.remedy = "Sample less often, or raise kernel.perf_event_max_sample_rate.",
	},
	[DB_LOSS_MAPPINGS] = {
		.key = "mappings",
		.text = "records of mappings and tasks lost",
		.remedy = "Leave a CPU free for the collector, or profile fewer processes.",
	},
	[DB_LOSS_OTHER] = {
		.key = "other",
		.text = "samples that OProfile could not attribute",
		.remedy = "Record again with this operf, which keeps such samples as unknown.",
		.counts_samples = true,
	},
	[DB_LOSS_SWITCHES] = {
		.key = "switches",
		.text = "records of context switches lost",
		.remedy = "Lower --off-cpu-rate, leave a CPU free for the collector, or profile fewer threads.",
	},
	[DB_LOSS_END] = {
		.key = "unknown",
		.text = "losses of a kind that this release does not know",
		.remedy = "Read the session with the release that recorded it.",
	},
};

const struct db_loss_name *db_loss_name(uint32_t cause)
{
	return &names[MIN(cause, DB_LOSS_END)];
}
