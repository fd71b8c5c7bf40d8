/* eventprobe CPU_TYPE: answers each line of its input with a line. It is also cross-built, to reach
 * the tables that only another architecture's libpfm4 has. An empty CPU_TYPE is this machine.
 *
 *   SPEC       each encoding as TYPE:CONFIG:CONFIG1, in hexadecimal; or "refused", and why
 *   names      the name of each event
 *   metrics    each metric that the CPU has the events for, as NAME=FORMULA, with tabs between
 */
#include <inttypes.h>
#include <stdio.h>

#include "events/catalog.h"
#include "events/metric.h"
#include "libutil/text.h"

static int check_event(const char *name, void *catalog, struct error *err)
{
	struct event_list events = { 0 };
	int ret = event_catalog_parse(catalog, &events, name, EVENT_COUNTING, err);

	event_list_free(&events);
	return ret;
}

static int print_metrics(struct event_catalog *catalog, struct error *err)
{
	struct metric_list metrics = { 0 };
	int ret = metric_list_parse_for_cpu(&metrics, "all", event_catalog_cpu_id(catalog),
					    check_event, catalog, err);

	vec_for_each(metric, &metrics)
		printf("%s=%s\t", metric->name, metric->formula);
	metric_list_free(&metrics);
	return ret;
}

static int print_encodings(struct event_catalog *catalog, const char *spec, struct error *err)
{
	struct event_list events = { 0 };
	int ret = event_catalog_parse(catalog, &events, spec, EVENT_COUNTING, err);

	vec_for_each(event, &events)
		vec_for_each(encoding, &event->encodings)
			printf("%" PRIx32 ":%" PRIx64 ":%" PRIx64 " ", encoding->type,
			       encoding->config, encoding->config1);
	event_list_free(&events);
	return ret;
}

static int print_name(const struct event_info *info, void *ctx, struct error *err)
{
	printf("%s ", info->name);
	return 0;
}

static int answer(struct event_catalog *catalog, const char *request, struct error *err)
{
	if (!strcmp(request, "names"))
		return event_catalog_for_each(catalog, print_name, NULL, err);
	if (!strcmp(request, "metrics"))
		return print_metrics(catalog, err);
	return print_encodings(catalog, request, err);
}

int main(int argc, char **argv)
{
	const struct event_machine machine = { .cpu_type = *argv[1] ? argv[1] : NULL };
	struct event_catalog *catalog;
	struct error err;
	char line[1024];

	if (event_catalog_open(&catalog, &machine, &err)) {
		fprintf(stderr, "%s\n", err.text);
		return EXIT_FAILURE;
	}
	while (fgets(line, sizeof(line), stdin)) {
		if (answer(catalog, text_trim(line), &err))
			printf("refused %s. %s", err.text, err.remedy);
		putchar('\n');
	}
	event_catalog_close(catalog);
	return EXIT_SUCCESS;
}
