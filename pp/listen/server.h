/* The HTTP server. One thread, which waits for no client and reads no samples. */
#ifndef PP_LISTEN_SERVER_H
#define PP_LISTEN_SERVER_H

#include "pp/listen/worker.h"

struct server_config {
	struct worker_source source;
	int socket; /* listening. The server closes it */
	const char *host; /* as the user wrote it */
	char *url; /* without a path */
	/* The contents of their files, or NULL. */
	char *token;
	char *certificate;
	char *key;
};

/* Prints the URL, and serves until SIGINT, SIGTERM or SIGHUP. */
int server_run(const struct server_config *config, struct error *err);

#endif
