/* eventprobe CPU_TYPE SPEC...: prints each event's type and config. It is cross-built, to reach the
 * tables that only another architecture's libpfm4 has.
 */
#include <inttypes.h>
#include <stdio.h>

#include "events/catalog.h"

int main(int argc, char **argv)
{
	struct event_catalog *catalog = NULL;
	struct event_list events = { 0 };
	struct error err;
	int ret =
		event_catalog_open(&catalog, &(struct event_machine){ .cpu_type = argv[1] }, &err);

	for (int i = 2; !ret && i < argc; i++)
		ret = event_catalog_parse(catalog, &events, argv[i], EVENT_SAMPLING, &err);
	vec_for_each(event, &events)
		printf("%" PRIu32 ":%" PRIx64 " ", event->encodings.items->type,
		       event->encodings.items->config);
	if (ret)
		fprintf(stderr, "%s\n%s\n", err.text, err.remedy);
	event_list_free(&events);
	event_catalog_close(catalog);
	return !!ret;
}
