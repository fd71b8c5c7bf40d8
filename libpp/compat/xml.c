/* The frame of OProfile's XML, schema 3.1. */
#include "libpp/compat/xml.h"

#include <inttypes.h>

#include "libdb/oprofile/oprofile.h"
#include "libutil/text.h"

static void check(struct pp_xml *xml, int written)
{
	xml->failed |= written < 0;
}

void pp_xml_start(struct pp_xml *xml, const char *element)
{
	check(xml, xmlTextWriterStartElement(xml->writer, BAD_CAST element));
}

void pp_xml_end(struct pp_xml *xml)
{
	check(xml, xmlTextWriterEndElement(xml->writer));
}

void pp_xml_set(struct pp_xml *xml, const char *attribute, const char *text)
{
	AUTO_FREE char *printable = must(text_printable(text));

	check(xml,
	      xmlTextWriterWriteAttribute(xml->writer, BAD_CAST attribute, BAD_CAST printable));
}

void pp_xml_set_number(struct pp_xml *xml, const char *attribute, uint64_t number)
{
	check(xml, xmlTextWriterWriteFormatAttribute(xml->writer, BAD_CAST attribute, "%" PRIu64,
						     number));
}

void pp_xml_set_address(struct pp_xml *xml, const char *attribute, uint64_t address)
{
	check(xml, xmlTextWriterWriteFormatAttribute(xml->writer, BAD_CAST attribute, "%08" PRIx64,
						     address));
}

void pp_xml_put_hex(struct pp_xml *xml, const uint8_t *bytes, size_t size)
{
	check(xml, xmlTextWriterWriteBinHex(xml->writer, (const char *)bytes, 0, size));
}

static void set_class(struct pp_xml *xml, const char *attribute, size_t column)
{
	check(xml,
	      xmlTextWriterWriteFormatAttribute(xml->writer, BAD_CAST attribute, "c%zu", column));
}

void pp_xml_put_count(struct pp_xml *xml, size_t column, uint64_t samples)
{
	pp_xml_start(xml, "count");
	if (xml->report->selection->columns.count > 1)
		set_class(xml, "class", column);
	check(xml, xmlTextWriterWriteFormatString(xml->writer, "\n%" PRIu64, samples));
	pp_xml_end(xml);
}

void pp_xml_put_counts(struct pp_xml *xml, const struct pp_count *counts)
{
	for (size_t i = 0; i < xml->report->selection->columns.count; i++)
		if (counts[i].samples)
			pp_xml_put_count(xml, i, pp_count_shown(counts[i]));
}

static void set_words(struct pp_xml *xml, const char *attribute, const struct pp_words *words,
		      const char *separator)
{
	AUTO_FREE char *text = pp_words_join(words, separator);

	if (words->count)
		pp_xml_set(xml, attribute, text);
}

static void set_flag(struct pp_xml *xml, const char *attribute, bool value)
{
	if (value)
		pp_xml_set(xml, attribute, "true");
}

static void put_options(struct pp_xml *xml)
{
	const struct pp_input *input = xml->report->selection->profile->input;
	const struct pp_filter *filter = xml->report->selection->filter;

	pp_xml_start(xml, "options");
	set_words(xml, "session", &input->spec.words, " ");
	set_flag(xml, "debuginfo", xml->report->debug_info);
	set_flag(xml, "details", xml->report->details);
	set_flag(xml, "excludedependent", input->exclude_dependent);
	set_words(xml, "imagepath", &input->image_path, ",");
	set_words(xml, "merge", xml->report->merge_words, ",");
	set_words(xml, "includesymbols", &filter->include_symbols, ",");
	set_words(xml, "excludesymbols", &filter->exclude_symbols, ",");
	pp_xml_end(xml);
}

/* Columns are sorted by event first. */
static bool starts_event(const struct pp_selection *selection, const struct pp_column *column)
{
	return column == selection->columns.items || column->event != column[-1].event;
}

static void put_setup(struct pp_xml *xml, const struct pp_selection *selection)
{
	size_t id = 0;

	pp_xml_start(xml, "setup");
	vec_for_each(column, &selection->columns) {
		if (!starts_event(selection, column))
			continue;
		if (column->event->flags & DB_EVENT_TIMER) {
			pp_xml_start(xml, "timersetup");
			pp_xml_set_number(xml, "rtcinterrupts", 0);
		} else {
			pp_xml_start(xml, "eventsetup");
			pp_xml_set_number(xml, "id", id);
			pp_xml_set(xml, "eventname", column->event->name);
			pp_xml_set_number(xml, "unitmask", column->event->unit_mask);
			pp_xml_set_number(xml, "setupcount", column->event->count);
		}
		pp_xml_end(xml);
		id++;
	}
	pp_xml_end(xml);
}

static void put_classes(struct pp_xml *xml, const struct pp_selection *selection)
{
	const struct pp_column *first = selection->columns.items;
	bool has_events = false, has_masks = false;
	size_t events = 0;

	vec_for_each(column, &selection->columns) {
		has_events |= column->event != first->event;
		has_masks |= column->event->unit_mask != first->event->unit_mask;
	}
	pp_xml_start(xml, "classes");
	vec_for_each(column, &selection->columns) {
		if (starts_event(selection, column))
			events++;
		pp_xml_start(xml, "class");
		set_class(xml, "name", column - first);
		if (column->cpu != DB_ANY)
			pp_xml_set_number(xml, "cpu", column->cpu);
		if (has_events)
			pp_xml_set_number(xml, "event", events - 1);
		if (has_masks)
			pp_xml_set_number(xml, "mask", column->event->unit_mask);
		pp_xml_end(xml);
	}
	pp_xml_end(xml);
}

static void set_machine(struct pp_xml *xml, const struct pp_selection *selection)
{
	const struct pp_machine *machine = &selection->profile->machine;
	bool is_generic = strtol(machine->cpu_type, NULL, 10) == DB_OPROFILE_CPU_AMD64;
	uint64_t cpus = 0;

	if (selection->columns.items[0].event->flags & DB_EVENT_TIMER) {
		pp_xml_set(xml, "cputype", "timer");
	} else {
		pp_xml_set(xml, "cputype",
			   is_generic || !strcmp(machine->arch, "x86_64") ? "x86-64" :
									    machine->arch);
		pp_xml_set(xml, "processor", is_generic ? "generic" : machine->cpu_model);
	}
	vec_for_each(column, &selection->columns)
		if (column->cpu != DB_ANY)
			cpus = MAX(cpus, column->cpu + 1ULL);
	if (cpus)
		pp_xml_set_number(xml, "separatedcpus", cpus);
	pp_xml_set(xml, "mhz", *machine->cpu_mhz ? machine->cpu_mhz : "0");
}

void pp_xml_start_document(struct pp_xml *xml, const struct pp_report *report)
{
	FILE *out = report->output.terminal.out;

	/* libxml2's functions fail harmlessly on a NULL writer. */
	*xml = (struct pp_xml){ .writer = xmlNewTextWriter(xmlOutputBufferCreateFile(out, NULL)),
				.report = report };
	fputs("<?xml version=\"1.0\" ?>\n", out);
	xmlTextWriterSetIndent(xml->writer, 1);
	xmlTextWriterSetIndentString(xml->writer, BAD_CAST "");
	pp_xml_start(xml, "profile");
	pp_xml_set(xml, "schemaversion", "3.1");
	set_machine(xml, report->selection);
	pp_xml_set(xml, "title", report->command_line);
	put_options(xml);
	put_setup(xml, report->selection);
	if (report->selection->columns.count > 1)
		put_classes(xml, report->selection);
}

/* Eclipse takes any text on stderr for a failure, and the schema has no place for warnings. */
static void put_note(struct pp_xml *xml, const char *note)
{
	AUTO_FREE char *text = must(text_printable(note));

	/* A comment cannot hold two hyphens in a row. */
	for (char *at = strstr(text, "--"); at; at = strstr(at, "--"))
		*at = ' ';
	check(xml, xmlTextWriterWriteFormatComment(xml->writer, " %s ", text));
}

int pp_xml_end_document(struct pp_xml *xml, struct error *err)
{
	const struct pp_selection *selection = xml->report->selection;

	pp_selection_note_lookups(selection);
	for (size_t i = 0; i < pp_notes_count(selection->notes); i++)
		put_note(xml, pp_notes_at(selection->notes, i));
	pp_xml_end(xml);
	xmlFreeTextWriter(xml->writer);
	if (xml->failed)
		return error_set(err, EIO, "cannot write the XML");
	return 0;
}
