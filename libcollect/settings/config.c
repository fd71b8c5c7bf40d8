/* Refuses a configuration that cannot work, before anything is opened. */
#include <inttypes.h>

#include "libcollect/log.h"
#include "libcollect/machine.h"
#include "libutil/file.h"
#include "libutil/proc.h"

#define GUESSED_RATE 2000

uint64_t collect_rate(const struct collect_config *config)
{
	uint64_t rate = 0;

	vec_for_each(event, &config->events) {
		if (config->frequency)
			rate += config->frequency;
		else if (event->is_clock)
			rate += NS_PER_SEC / event->count;
		else
			rate += GUESSED_RATE;
	}
	return rate;
}

static bool is_on_any(const struct event *event, const struct id_list *cpus)
{
	vec_for_each(encoding, &event->encodings)
		vec_for_each(cpu, cpus)
			if (id_list_has(&encoding->cpus, *cpu))
				return true;
	return false;
}

static int check_scope(const struct collect_config *config, struct error *err)
{
	struct id_list present = { 0 }, threads = { 0 };
	int ret = config->cpus.count ? machine_cpus("present", &present, err) : 0;

	vec_for_each(cpu, &config->cpus) {
		if (!ret && !id_list_has(&present, *cpu)) {
			ret = error_set(err, ENODEV, "this machine has no CPU %u", *cpu);
			error_remedy(err, "Choose among those in /sys/devices/system/cpu/present.");
		}
	}
	vec_for_each(event, &config->events) {
		if (!ret && config->cpus.count && event->missing_kinds &&
		    !is_on_any(event, &config->cpus)) {
			ret = error_set(err, ENODEV, "none of the chosen CPUs has the event: %s",
					event->note);
			error_remedy(err, "See `lscpu --extended`, and change --cpu-list.");
		}
	}
	vec_for_each(pid, &config->pids)
		if (!ret)
			ret = proc_list_threads(*pid, &threads, err);
	vec_free(&present);
	vec_free(&threads);
	return ret;
}

static int check_rate(const struct collect_config *config, struct error *err)
{
	uint64_t most = file_read_long("/proc/sys/kernel/perf_event_max_sample_rate", INT32_MAX);
	const struct log log = log_of(config);

	if ((!config->events.count && !config->heap) || config->events.count > EVENT_MAX_SAMPLED)
		return error_set(err, EINVAL, "from 1 to %d events can be sampled at once, not %zu",
				 EVENT_MAX_SAMPLED, config->events.count);
	if (config->frequency > most) {
		error_format(err, 0, "the kernel allows at most %" PRIu64 " samples a second",
			     most);
		error_remedy(err, "Lower --frequency, or raise kernel.perf_event_max_sample_rate.");
		return -ERANGE;
	}
	vec_for_each(event, &config->events)
		if (!config->frequency && event->is_clock && NS_PER_SEC / event->count > most)
			log_say(&log, COLLECT_NOTE,
				"the kernel will throttle %s: kernel.perf_event_max_sample_rate allows %" PRIu64
				" samples a second",
				event->name, most);
	return 0;
}

static int check_additions(const struct collect_config *config, struct error *err)
{
	if (config->off_cpu && config->cpus.count) {
		error_format(err, 0,
			     "--off-cpu cannot go with --cpu-list: a wait may end on any CPU");
		error_remedy(err, "Pin the program to those CPUs instead.");
		return -EINVAL;
	}
	if (config->off_cpu && config->lanes > 1)
		return error_set(err, EINVAL,
				 "--off-cpu needs --collectors=1: a wait may end on any CPU");
	vec_for_each(event, &config->events)
		if (!event->is_clock)
			return 0;
	if (!config->data_address)
		return 0;
	error_format(err, 0,
		     "--data-address needs an event that touches memory, and a clock does not");
	error_remedy(
		err,
		"Use -e page-faults:1, or one of the CPU's load or store events. If opctl has saved the setting, --data-address=0 turns it off.");
	return -EINVAL;
}

int collect_config_check(const struct collect_config *config, struct error *err)
{
	int ret = check_rate(config, err);

	if (!ret)
		ret = check_scope(config, err);
	if (!ret)
		ret = check_additions(config, err);
	return ret;
}
