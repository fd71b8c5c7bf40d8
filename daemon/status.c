/* What the daemon says about itself. */
#include "daemon/daemon.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "daemon/describe.h"
#include "libutil/text.h"

const char *status_state(const struct daemon *daemon)
{
	return daemon->running || daemon->is_delayed ? "running" : "paused";
}

void status_losses(const struct collect_stats *stats, char *out, size_t size)
{
	size_t used = 0;

	*out = '\0';
	for (uint32_t cause = 0; cause < DB_LOSS_END && used < size; cause++)
		if (stats->lost[cause])
			used += snprintf(out + used, size - used, "%s%" PRIu64 " %s",
					 used ? "; " : "", stats->lost[cause],
					 db_loss_name(cause)->text);
}

void status_remedies(const struct collect_stats *stats, char *out, size_t size)
{
	size_t used = 0;

	*out = '\0';
	for (uint32_t cause = 0; cause < DB_LOSS_END && used < size; cause++)
		if (stats->lost[cause])
			used += snprintf(out + used, size - used, " %s",
					 db_loss_name(cause)->remedy);
}

void status_print_source(const struct daemon *daemon, FILE *out)
{
	fprintf(out, "Source: %s",
		daemon->settings.collect.source == COLLECT_MODULE ? "module" : "perf");
	if (daemon->why_perf.text[0]) {
		fputs(", because ", out);
		text_put(out, daemon->why_perf.text);
	}
	fputc('\n', out);
}

void status_print(const struct daemon *daemon, FILE *out)
{
	const struct collect_stats *stats = &daemon->stats;
	double cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	double seconds = (double)daemon->sampled_ns / NS_PER_SEC;
	struct rusage usage;
	char losses[512], remedies[1024];

	fprintf(out, "Daemon %s: pid %d\n", status_state(daemon), getpid());
	describe_settings(&daemon->settings, out);
	status_print_source(daemon, out);
	fprintf(out,
		"Samples: %" PRIu64 " stored, %" PRIu64 " unattributed, %" PRIu64 " filtered\n",
		stats->samples, stats->unattributed, stats->filtered);
	fprintf(out, "Rate: %.0f samples/s over %.1f s\n",
		daemon->sampled_ns ? stats->samples / seconds : 0, seconds);
	status_losses(stats, losses, sizeof(losses));
	fprintf(out, "Losses: %s\n", *losses ? losses : "none");
	status_remedies(stats, remedies, sizeof(remedies));
	if (*remedies)
		fprintf(out, "Remedy:%s\n", remedies);
	fprintf(out, "Sample file: %" PRIu64 " KiB\n", recorder_session_bytes(daemon) >> 10);
	getrusage(RUSAGE_SELF, &usage);
	fprintf(out, "Daemon cost: %.2f s of CPU time (%.2f%% of one CPU), %ld KiB peak memory\n",
		cpu_ns / NS_PER_SEC, 100 * cpu_ns / (daemon->updated_ns - daemon->born_ns),
		usage.ru_maxrss);
}
