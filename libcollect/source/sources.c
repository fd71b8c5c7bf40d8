/* Opens a recording's sources, with the largest rings that the limit on locked memory allows. */
#include "libcollect/source/sources.h"

#include "libcollect/log.h"

/* Rings for stacks are halved this often before the rings for tasks are. */
#define STACK_RING_LEAD 5
#define MOST_SHRINK 12

static void list(struct sources *sources)
{
	struct source *const each[] = { sources->tasks, sources->samples, sources->waits,
					sources->heap };

	sources->count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(each); i++)
		if (each[i])
			sources->all[sources->count++] = each[i];
	if (!sources->samples)
		sources->samples = sources->heap;
}

void sources_close(struct sources *sources)
{
	while (sources->count) {
		struct source *source = sources->all[--sources->count];

		source->ops->close(source);
	}
	*sources = (struct sources){ 0 };
}

static int open_rings(struct sources *sources, const struct source_params *params,
		      const struct source_params *for_tasks, struct error *err)
{
	const struct collect_config *config = params->config;
	int ret = 0;

	if (config->source == COLLECT_MODULE)
		ret = source_module_open(&sources->samples, params, err);
	else if (config->events.count)
		ret = source_perf_open(&sources->samples, params, err);
	if (!ret)
		ret = source_tasks_open(&sources->tasks, for_tasks, err);
	if (!ret && config->off_cpu)
		ret = source_waits_open(&sources->waits, for_tasks, err);
	list(sources);
	return ret;
}

int sources_open(struct sources *sources, const struct collect_config *config, int epoll,
		 struct error *err)
{
	const struct source_params usual = { .config = config, .epoll = epoll };
	unsigned int lead = config->stack_depth ? STACK_RING_LEAD : 0;
	struct source_params params = usual, for_tasks = usual;
	const struct log log = log_of(config);
	int ret = open_rings(sources, &params, &for_tasks, err);

	while (ret == -ENOBUFS && params.shrink < MOST_SHRINK) {
		sources_close(sources);
		params.shrink++;
		for_tasks.shrink = params.shrink - MIN(params.shrink, lead);
		ret = open_rings(sources, &params, &for_tasks, err);
	}
	if (!ret && params.shrink)
		log_say(&log, for_tasks.shrink ? COLLECT_NOTE : COLLECT_DEBUG,
			"the sample buffers have 1/%u of their usual size, to fit the limit on locked memory (ulimit -l)",
			1U << params.shrink);
	if (!ret && config->heap) {
		ret = source_heap_open(&sources->heap, &usual, err);
		list(sources);
	}
	return ret;
}
