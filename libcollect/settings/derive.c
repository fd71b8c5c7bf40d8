/* The parts of the collector's configuration that follow from several settings together. */
#include <inttypes.h>

#include "libcollect/settings/settings.h"
#include "opscope_abi.h"

/* A larger file holds the collector up for seconds each time that it grows, which sheds stacks. */
#define DEFAULT_FILE_BYTES (256 << 20)
/* It is left running, so its trace must not fill the disk. */
#define DAEMONS_TRACE_BYTES (256 << 20)

/* OProfile sizes its buffers in samples. A flat one is no larger in perf's rings. */
#define SAMPLE_BYTES sizeof(struct opscope_sample)
#define DEFAULT_BUFFER_SAMPLES 131072
#define MAX_RING_BYTES (64 << 20)

static int size_rings(struct settings *settings, struct error *err)
{
	struct collect_config *config = &settings->collect;
	uint64_t total = settings->buffer_samples ?: DEFAULT_BUFFER_SAMPLES;
	uint64_t each = settings->cpu_buffer_samples ?: total / sysconf(_SC_NPROCESSORS_ONLN);
	uint64_t spare = settings->watershed_samples;

	if (!settings->buffer_samples && !settings->cpu_buffer_samples && !spare)
		return 0;
	if (spare >= total)
		return error_set(err, EINVAL,
				 "--buffer-watershed must be less than --buffer-size, %" PRIu64,
				 total);
	config->ring_bytes = getpagesize();
	while (config->ring_bytes < MIN(each * SAMPLE_BYTES, MAX_RING_BYTES))
		config->ring_bytes *= 2;
	if (spare)
		config->watermark_bytes =
			MAX(config->ring_bytes * (total - spare) / total, SAMPLE_BYTES);
	return 0;
}

int settings_events(const struct settings *settings, struct event_list *events, struct error *err)
{
	return event_list_parse(events, settings->events ?: "default", EVENT_SAMPLING, err);
}

static void add_word(char *words, const char *between, const char *word)
{
	char *end = words + strlen(words);

	if (*words)
		end = stpcpy(end, between);
	stpcpy(end, word);
}

void settings_separate(const struct settings *settings, const char *between, char words[32])
{
	*words = '\0';
	if (settings->separate_library)
		add_word(words, between, "library");
	if (settings->separate_kernel)
		add_word(words, between, "kernel");
	if (settings->separate_thread)
		add_word(words, between, "thread");
	if (settings->separate_cpu)
		add_word(words, between, "cpu");
}

/* --heap samples nothing else, unless a setting asks for it. */
static bool is_of_heap_alone(const struct settings *settings)
{
	const struct collect_config *config = &settings->collect;

	return config->heap && !settings->events && !config->frequency && !config->off_cpu &&
	       !config->data_address;
}

int settings_complete(struct settings *settings, struct error *err)
{
	struct collect_config *config = &settings->collect;
	int ret = is_of_heap_alone(settings) ? 0 : settings_events(settings, &config->events, err);

	if (ret)
		return ret;
	if (config->trace && config->heap)
		return error_set(err, EINVAL,
				 "a trace holds no allocations, so --trace cannot go with --heap");
	if (config->trace && !config->trace_bytes && settings->tool != TOOL_OPERF)
		config->trace_bytes = DAEMONS_TRACE_BYTES;
	if (config->file_bytes && config->heap)
		return error_set(
			err, EINVAL,
			"the live heap is kept in one sample file, so --file-size cannot go with --heap");
	if (config->file_bytes && config->trace_bytes)
		return error_set(
			err, EINVAL,
			"each sample file has a trace of its own, so --file-size cannot go with --trace-size, or with the daemon's --trace; "
			"--file-size=0 takes back a saved size");
	if (!config->file_bytes && !config->heap && !config->trace)
		config->file_bytes = DEFAULT_FILE_BYTES;
	if ((config->off_cpu || config->heap || config->trace) && !config->stack_depth)
		config->stack_depth = COLLECT_MAX_DEPTH;
	/* Others can read the daemon's profile, so root must ask, and a delegate cannot. */
	if (settings->reader ||
	    (settings->tool != TOOL_OPERF && config->arguments != COLLECT_ARGUMENTS_YES))
		config->arguments = COLLECT_ARGUMENTS_NO;
	settings_separate(settings, ",", settings->separate);
	if (*settings->separate)
		config->separate = settings->separate;
	return size_rings(settings, err);
}
