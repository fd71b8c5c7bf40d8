/* ophelp: lists, describes and checks events. */
#include "control/ophelp/ophelp.h"

#include <inttypes.h>

#include "libutil/cli.h"

/* OProfile's rule: taking a stack costs about as much as this many flat samples. */
#define CALLGRAPH_COUNT_FACTOR 15
/* The edge, invert and threshold fields of an x86 event selector. */
#define EXTRA_MASK_BITS 0xffff0000ULL

struct request {
	struct event_catalog *catalog;
	const char *const *words; /* NULL if there are none */
	char *cpu_type;
	int ignore_count;
	int callgraph;
	int xml;
};

static int parse_words(const struct request *request, struct event_list *events, struct error *err)
{
	enum event_use use = request->ignore_count ? EVENT_COUNTING : EVENT_SAMPLING;
	int ret = 0;

	if (!request->words) {
		error_format(err, 0, "no event is given");
		error_remedy(err, "Add one, such as cpu-clock:1000000.");
		return -EINVAL;
	}
	for (const char *const *word = request->words; *word && !ret; word++)
		ret = event_catalog_parse(request->catalog, events, *word, use, err);
	vec_for_each(event, events) {
		uint64_t least = event->min_count * CALLGRAPH_COUNT_FACTOR;

		if (!ret && request->callgraph && event->is_hardware && event->count &&
		    event->count < least)
			ret = error_set(
				err, ERANGE,
				"with call graphs, the count of %s must be at least %" PRIu64,
				event->name, least);
	}
	return ret;
}

/* Prints a number for each event in the words. */
static int print_each(const struct request *request, const char *after,
		      uint64_t (*number)(const struct event *event, size_t index),
		      struct error *err)
{
	struct event_list events = { 0 };
	int ret = parse_words(request, &events, err);

	for (size_t i = 0; !ret && i < events.count; i++)
		printf("%" PRIu64 "%s", number(&events.items[i], i), after);
	event_list_free(&events);
	return ret;
}

static uint64_t counter_of(const struct event *event, size_t index)
{
	return index;
}

static uint64_t mask_of(const struct event *event, size_t index)
{
	return event->unit_mask;
}

static uint64_t extra_of(const struct event *event, size_t index)
{
	return event->mask_description ? event->encodings.items[0].config & EXTRA_MASK_BITS : 0;
}

static int check_events(const struct request *request, struct error *err)
{
	int ret = print_each(request, " ", counter_of, err);

	if (!ret)
		putchar('\n');
	return ret;
}

static int show_mask(const struct request *request, struct error *err)
{
	return print_each(request, "\n", mask_of, err);
}

static int show_extra_mask(const struct request *request, struct error *err)
{
	return print_each(request, "\n", extra_of, err);
}

static int show_cpu_type(const struct request *request, struct error *err)
{
	puts(event_catalog_cpu_name(request->catalog));
	return 0;
}

static int show_default_event(const struct request *request, struct error *err)
{
	struct event_list events = { 0 };
	AUTO_FREE char *spec = NULL;
	int ret = event_catalog_parse(request->catalog, &events, "default", EVENT_SAMPLING, err);

	if (ret)
		return ret;
	spec = event_spec(events.items);
	event_list_free(&events);
	if (!spec)
		return error_nomem(err);
	puts(spec);
	return 0;
}

static int show_version(const struct request *request, struct error *err)
{
	cli_print_version();
	return 0;
}

static int describe(const struct request *request, struct error *err)
{
	if (request->cpu_type && event_catalog_has_pmu(request->catalog) &&
	    !event_catalog_has_vendor_events(request->catalog))
		cli_note(
			"this machine has no table of events for %s, so only common ones are known; see OPSCOPE_EVENTS_DIR in ophelp(1)",
			request->cpu_type);
	if (request->xml)
		return ophelp_list_xml(request->catalog, request->words, err);
	return ophelp_list_text(request->catalog, request->words, err);
}

static int print_code(const struct event_info *info, void *ctx, struct error *err)
{
	printf("%" PRIu64 "\n", info->code);
	return 0;
}

static int list_or_show_codes(const struct request *request, struct error *err)
{
	int ret = 0;

	if (!request->words || request->xml)
		return describe(request, err);
	for (const char *const *word = request->words; *word && !ret; word++)
		ret = event_catalog_describe(request->catalog, *word, print_code, NULL, err);
	return ret;
}

static int (*const actions[])(const struct request *request, struct error *err) = {
	[0] = list_or_show_codes,   ['D'] = describe,	  ['E'] = show_extra_mask,
	['d'] = show_default_event, ['e'] = check_events, ['r'] = show_cpu_type,
	['u'] = show_mask,	    ['v'] = show_version,
};

static int run(poptContext options, struct request *request, struct error *err)
{
	int action = 0, code = poptGetNextOpt(options), ret;

	for (; code > 0; code = poptGetNextOpt(options)) {
		if (action && action != code)
			return error_set(err, EINVAL,
					 "give only one of -d, -e, -E, -r, -u, -v and --describe");
		action = code;
	}
	if (code < -1)
		return cli_bad_option(options, code, err);
	request->words = poptGetArgs(options);
	ret = event_catalog_open(&request->catalog,
				 &(struct event_machine){ .cpu_type = request->cpu_type }, err);
	if (ret)
		return ret;
	return actions[action](request, err);
}

int main(int argc, const char **argv)
{
	struct request request = { 0 };
	const struct poptOption table[] = {
		{ .longName = "cpu-type",
		  .shortName = 'c',
		  .argInfo = POPT_ARG_STRING,
		  .arg = &request.cpu_type,
		  .descrip = "answer for another CPU, such as i386/skylake",
		  .argDescrip = "TYPE" },
		{ .longName = "describe",
		  .argInfo = POPT_ARG_NONE,
		  .val = 'D',
		  .descrip = "list only the given events" },
		{ .longName = "xml",
		  .shortName = 'X',
		  .argInfo = POPT_ARG_NONE,
		  .arg = &request.xml,
		  .descrip = "list events as XML" },
		{ .longName = "get-cpu-type",
		  .shortName = 'r',
		  .argInfo = POPT_ARG_NONE,
		  .val = 'r',
		  .descrip = "print the CPU's name" },
		{ .longName = "get-default-event",
		  .shortName = 'd',
		  .argInfo = POPT_ARG_NONE,
		  .val = 'd',
		  .descrip = "print the default event" },
		{ .longName = "check-events",
		  .shortName = 'e',
		  .argInfo = POPT_ARG_NONE,
		  .val = 'e',
		  .descrip = "check the given events, and print their counters" },
		{ .longName = "unit-mask",
		  .shortName = 'u',
		  .argInfo = POPT_ARG_NONE,
		  .val = 'u',
		  .descrip = "print the unit mask in effect for each given event" },
		{ .longName = "extra-mask",
		  .shortName = 'E',
		  .argInfo = POPT_ARG_NONE,
		  .val = 'E',
		  .descrip = "print that mask's extra bits" },
		{ .longName = "ignore-count",
		  .shortName = 'i',
		  .argInfo = POPT_ARG_NONE,
		  .arg = &request.ignore_count,
		  .descrip = "the given events have no count field" },
		{ .longName = "callgraph",
		  .argInfo = POPT_ARG_INT,
		  .arg = &request.callgraph,
		  .descrip = "check counts against the minimums for call graphs",
		  .argDescrip = "DEPTH" },
		{ .longName = "version",
		  .shortName = 'v',
		  .argInfo = POPT_ARG_NONE,
		  .val = 'v',
		  .descrip = "print the version" },
		POPT_AUTOHELP POPT_TABLEEND
	};
	poptContext options = poptGetContext(NULL, argc, argv, table, 0);
	struct error err;
	int ret;

	poptSetOtherOptionHelp(options, "[OPTION...] [EVENT...]");
	ret = run(options, &request, &err);
	event_catalog_close(request.catalog);
	free(request.cpu_type);
	poptFreeContext(options);
	return cli_exit_status(ret, &err);
}
