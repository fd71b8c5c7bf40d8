/* The two forms in which ophelp lists events. With @names NULL they list them all. */
#ifndef CONTROL_OPHELP_OPHELP_H
#define CONTROL_OPHELP_OPHELP_H

#include "events/catalog.h"

int ophelp_list_text(struct event_catalog *catalog, const char *const *names, struct error *err);
int ophelp_list_xml(struct event_catalog *catalog, const char *const *names, struct error *err);

#endif
