/* What a request asks for, and whether it may.
 *
 *   GET /debug/pprof/profile?seconds=N[&client=NAME][&event=NAME]
 *   GET /debug/pprof/waits?seconds=N[&client=NAME]
 */
#ifndef PP_LISTEN_REQUEST_H
#define PP_LISTEN_REQUEST_H

#include <microhttpd.h>

#include "pp/listen/server.h"

#define REQUEST_PROFILE_PATH "/debug/pprof/profile"

struct request {
	bool of_waits;
	const char *event; /* the connection's; or NULL */
	uint64_t length; /* ns */
	uint64_t client; /* the same for each of a row of scrapes */
	uint64_t longest_pause; /* ns between two of those */
};

/* Returns the HTTP status, and fills @err unless that is 200. */
unsigned int request_parse(struct request *request, const struct server_config *config,
			   struct MHD_Connection *connection, const char *method, const char *path,
			   struct error *err);

#endif
