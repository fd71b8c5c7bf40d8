/* From the settings to the collector's configuration. */
#include "daemon/daemon.h"

#include <inttypes.h>

#include "daemon/logfile.h"

/* OProfile sizes its buffers in samples; this is what a flat one takes in the module's ring. */
#define SAMPLE_BYTES 32
#define DEFAULT_BUFFER_SAMPLES 131072
#define MAX_RING_BYTES (64 << 20)

static int size_rings(const uint64_t *value, struct collect_config *config, struct error *err)
{
	uint64_t total = value[SET_BUFFER_SIZE] ?: DEFAULT_BUFFER_SAMPLES;
	uint64_t each = value[SET_CPU_BUFFER_SIZE] ?: total / sysconf(_SC_NPROCESSORS_ONLN);
	uint64_t spare = value[SET_WATERSHED];

	if (!value[SET_BUFFER_SIZE] && !value[SET_CPU_BUFFER_SIZE] && !spare)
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

static int parse_ids(const struct settings *settings, enum setting_id id, struct id_list *list,
		     struct error *err)
{
	if (!settings->text[id])
		return 0;
	return parse_id_list(settings->text[id], setting_table[id].max, setting_table[id].option,
			     list, err);
}

int config_build(struct daemon *daemon, struct error *err)
{
	const struct settings *settings = &daemon->settings;
	struct collect_config *config = &daemon->config;
	int ret;

	settings_separate(settings, ",", daemon->separate);
	*config = (struct collect_config){
		.frequency = settings->value[SET_FREQUENCY],
		.cgroup = settings->text[SET_CGROUP],
		.image_filter = settings->text[SET_IMAGE],
		.stack_depth = settings->value[SET_CALLGRAPH] ?:
				       settings->value[SET_OFF_CPU] * COLLECT_MAX_DEPTH,
		.off_cpu = settings->value[SET_OFF_CPU],
		.wait_stack_rate =
			settings->value[SET_OFF_CPU_RATE] ?: COLLECT_DEFAULT_WAIT_STACK_RATE,
		.data_address = settings->value[SET_DATA_ADDRESS],
		.slice_ms = settings->value[SET_TIME_SLICES],
		.lanes = settings->value[SET_COLLECTORS],
		.binaries_dir = -1,
		.keep_bytes = settings->text[SET_KEEP_BINARIES] ?
				      settings->value[SET_KEEP_BINARIES] :
				      COLLECT_DEFAULT_KEEP_BYTES,
		.separate = *daemon->separate ? daemon->separate : NULL,
		.vmlinux = settings->text[SET_VMLINUX],
		.log = logfile_from_collector,
	};
	ret = settings_events(settings, &config->events, err);
	if (!ret)
		ret = parse_ids(settings, SET_PIDS, &config->pids, err);
	if (!ret)
		ret = parse_ids(settings, SET_CPUS, &config->cpus, err);
	return ret ?: size_rings(settings->value, config, err);
}

void config_free(struct collect_config *config)
{
	event_list_free(&config->events);
	vec_free(&config->pids);
	vec_free(&config->cpus);
	cleanup_close(&config->binaries_dir);
}
