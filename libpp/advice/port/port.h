/* What a port to another architecture would meet: `opadvise --port-to`. See docs/porting.md. */
#ifndef LIBPP_ADVICE_PORT_PORT_H
#define LIBPP_ADVICE_PORT_PORT_H

#include "libpp/advice/advice.h"

struct pp_port;

/* Its rules, then one whose name is NULL. They are run together, so they have no check. */
extern const struct pp_rule pp_port_rules[];

/* Scans the folders of @sources, if it has any. */
int pp_port_create(struct pp_port **out, const char *target,
		   const struct pp_source_options *sources, struct error *err);
/* Accepts NULL. */
void pp_port_free(struct pp_port *port);

/* Call it once. @selection may be NULL, and the findings' strings are then the port's. */
struct pp_advice pp_port_advise(struct pp_port *port, const struct pp_selection *selection,
				struct pp_advice_options options);
/* Of files that could not be scanned, and so on. With a selection they are among its notes too. */
const struct pp_notes *pp_port_notes(const struct pp_port *port);

#endif
