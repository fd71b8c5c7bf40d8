/* opexport --listen: serves the daemon's samples as Go's net/http/pprof would. */
#ifndef PP_LISTEN_LISTEN_H
#define PP_LISTEN_LISTEN_H

#include "pp/options.h"

/* For opexport's table. */
extern const struct poptOption listen_options[];

/* What opexport's other options say. Each may be NULL. */
struct listen_export {
	const char *format;
	const char *output;
	const char *event;
	const char *keys;
};

/* Whether any of those options was given. */
bool listen_is_asked(void);
/* Returns when a signal ends it. */
int listen_run(struct options *options, const struct listen_export *export, struct error *err);

#endif
