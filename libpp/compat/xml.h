/* Inside libpp: writing XML, and the parts of OProfile's that come before the samples. */
#ifndef LIBPP_COMPAT_XML_H
#define LIBPP_COMPAT_XML_H

#include <libxml/xmlwriter.h>

#include "libpp/compat/report.h"

/* A failure is remembered until pp_xml_end_document(). */
struct pp_xml {
	xmlTextWriter *writer;
	const struct pp_report *report;
	bool failed;
};

/* Opens the profile element, and writes its options, setup and classes. */
void pp_xml_start_document(struct pp_xml *xml, const struct pp_report *report);
/* Adds the profile's notes as comments, and frees the writer. */
int pp_xml_end_document(struct pp_xml *xml, struct error *err);

void pp_xml_start(struct pp_xml *xml, const char *element);
void pp_xml_end(struct pp_xml *xml);
void pp_xml_set(struct pp_xml *xml, const char *attribute, const char *text);
void pp_xml_set_number(struct pp_xml *xml, const char *attribute, uint64_t number);
void pp_xml_set_address(struct pp_xml *xml, const char *attribute, uint64_t address);
void pp_xml_put_hex(struct pp_xml *xml, const uint8_t *bytes, size_t size);
void pp_xml_put_count(struct pp_xml *xml, size_t column, uint64_t samples);
/* A count for each column that has samples. */
void pp_xml_put_counts(struct pp_xml *xml, const struct pp_count *counts);

#endif
