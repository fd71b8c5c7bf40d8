/* Lists events in OProfile's text layout, and in the XML that Eclipse reads. */
#include <inttypes.h>
#include <libxml/xmlwriter.h>

#include "control/ophelp/ophelp.h"

#define SCHEMA_VERSION "2.0"

static const char *const rule_names[] = {
	[EVENT_MASK_MANDATORY] = "mandatory",
	[EVENT_MASK_EXCLUSIVE] = "exclusive",
	[EVENT_MASK_BITMASK] = "bitmask",
};

static int visit_chosen(struct event_catalog *catalog, const char *const *names,
			event_info_fn visit, void *ctx, struct error *err)
{
	int ret = 0;

	if (!names)
		return event_catalog_for_each(catalog, visit, ctx, err);
	for (; *names && !ret; names++)
		ret = event_catalog_describe(catalog, *names, visit, ctx, err);
	return ret;
}

static int print_event(const struct event_info *info, void *ctx, struct error *err)
{
	printf("%s: (counter: all)\n\t%s (min count: %" PRIu64 ")\n", info->name, info->description,
	       info->min_count);
	if (info->needs_mask)
		printf("\tUnit masks (no default)\n\t----------\n");
	else if (info->masks.count)
		printf("\tUnit masks (default 0x%" PRIx64 ")\n\t----------\n", info->default_mask);
	vec_for_each(mask, &info->masks)
		printf("\t0x%02" PRIx64 ": (name=%s) %s\n", mask->value, mask->name,
		       mask->description);
	return 0;
}

int ophelp_list_text(struct event_catalog *catalog, const char *const *names, struct error *err)
{
	if (!names) {
		printf("oprofile: available events for CPU type \"%s\"\n\n",
		       event_catalog_cpu_name(catalog));
		if (!event_catalog_has_pmu(catalog))
			puts("There is no hardware PMU, so the kernel counts all of these.\n");
	}
	return visit_chosen(catalog, names, print_event, NULL, err);
}

static void put_text(xmlTextWriterPtr xml, const char *attribute, const char *text)
{
	xmlTextWriterWriteAttribute(xml, BAD_CAST attribute, BAD_CAST text);
}

static void put_number(xmlTextWriterPtr xml, const char *attribute, uint64_t number)
{
	xmlTextWriterWriteFormatAttribute(xml, BAD_CAST attribute, "%" PRIu64, number);
}

static void put_mask(xmlTextWriterPtr xml, const struct event_mask *mask)
{
	xmlTextWriterStartElement(xml, BAD_CAST "unit_mask");
	if (mask->name)
		put_text(xml, "name", mask->name);
	put_number(xml, "mask", mask->value);
	put_text(xml, "desc", mask->description);
	xmlTextWriterEndElement(xml);
}

/* Eclipse loses the whole list over a number past 31 bits, or a default that it cannot make from
 * the masks. So larger masks are left out, and 0, which means the default, stands in for one. It
 * does so too where there is no default, and is then refused with a list of the masks.
 */
static void put_masks(xmlTextWriterPtr xml, const struct event_info *info)
{
	uint64_t usual = info->default_mask <= INT32_MAX ? info->default_mask : 0, bits = 0;
	const struct event_mask stand_in = {
		.value = usual,
		.description = info->needs_mask ? "None: choose another" : "The default masks",
	};
	bool is_listed = false;

	xmlTextWriterStartElement(xml, BAD_CAST "unit_masks");
	put_number(xml, "default", usual);
	put_text(xml, "category", rule_names[info->rule]);
	vec_for_each(mask, &info->masks) {
		if (mask->value > INT32_MAX)
			continue;
		put_mask(xml, mask);
		if (mask->value == usual)
			is_listed = true;
		if (info->rule == EVENT_MASK_BITMASK && __builtin_popcountll(mask->value) == 1)
			bits |= mask->value;
	}
	if (!is_listed && (!usual || usual & ~bits))
		put_mask(xml, &stand_in);
	xmlTextWriterEndElement(xml);
}

static int put_event(const struct event_info *info, void *xml, struct error *err)
{
	xmlTextWriterStartElement(xml, BAD_CAST "event");
	put_text(xml, "event_name", info->name);
	put_text(xml, "desc", info->description);
	put_number(xml, "counter_mask", (1 << EVENT_MAX_SAMPLED) - 1);
	put_number(xml, "min_count", info->min_count);
	if (info->masks.count)
		put_masks(xml, info);
	xmlTextWriterEndElement(xml);
	return 0;
}

int ophelp_list_xml(struct event_catalog *catalog, const char *const *names, struct error *err)
{
	xmlBufferPtr buffer = xmlBufferCreate();
	xmlTextWriterPtr xml = buffer ? xmlNewTextWriterMemory(buffer, 0) : NULL;
	int ret;

	if (!xml) {
		xmlBufferFree(buffer);
		return error_nomem(err);
	}
	xmlTextWriterSetIndent(xml, 1);
	xmlTextWriterStartElement(xml, BAD_CAST "help_events");
	put_text(xml, "schemaversion", SCHEMA_VERSION);
	xmlTextWriterStartElement(xml, BAD_CAST "header");
	put_text(xml, "title", event_catalog_cpu_name(catalog));
	put_text(xml, "doc", "See ophelp(1), and the CPU vendor's manual.");
	xmlTextWriterEndElement(xml);
	ret = visit_chosen(catalog, names, put_event, xml, err);
	if (xmlTextWriterEndDocument(xml) < 0 && !ret)
		ret = error_nomem(err);
	xmlFreeTextWriter(xml);
	if (!ret)
		xmlBufferDump(stdout, buffer);
	xmlBufferFree(buffer);
	return ret;
}
