/* opview --serve. One thread answers one request at a time, as libpp and opctl want.
 *
 *   GET  /TOKEN/                  the page
 *   GET  /TOKEN/index             the list of runs
 *   GET  /TOKEN/run?name=NAME     one of those; with &brief, only its functions' samples
 *   POST /TOKEN/do/ACTION?SETTING=VALUE...
 *
 * No request names a file. A failure is a line of text and a line of remedy. Its status is 502 if
 * the remote machine cannot be reached.
 */
#include <arpa/inet.h>
#include <microhttpd.h>
#include <signal.h>
#include <sys/random.h>

#include "libutil/cli.h"
#include "libutil/text.h"
#include "pp/opview/control.h"
#include "pp/opview/page.h"

#define TOKEN_BYTES 16
#define IDLE_SECONDS 60
#define TEXT "text/plain; charset=utf-8"

struct server {
	struct view_pool *pool;
	char token[2 * TOKEN_BYTES + 1];
	unsigned int port;
};

struct reply {
	const char *type;
	void *bytes; /* from malloc() */
	size_t size;
};

struct request {
	struct view_pool *pool;
	struct MHD_Connection *connection;
	const char *rest; /* of the path, after the route's */
};

static void reply_text(struct reply *reply, const char *type, char *text)
{
	*reply = (struct reply){ .type = type, .bytes = must(text), .size = strlen(text) };
}

static void reply_document(struct reply *reply, const struct view_document *document)
{
	*reply = (struct reply){ .type = "application/zlib",
				 .bytes = document->bytes,
				 .size = document->size };
}

static int get_page(const struct request *request, struct reply *reply, struct error *err)
{
	reply_text(reply, "text/html; charset=utf-8", strdup(view_page));
	return 0;
}

static int get_index(const struct request *request, struct reply *reply, struct error *err)
{
	struct view_document document = { 0 };
	int ret = view_pool_index(request->pool, &document, err);

	reply_document(reply, &document);
	return ret;
}

static int get_run(const struct request *request, struct reply *reply, struct error *err)
{
	struct MHD_Connection *connection = request->connection;
	const char *name = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "name");
	bool is_brief = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "brief");
	struct view_document document = { 0 };

	vec_for_each(entry, &request->pool->entries) {
		AUTO_FREE char *shown = text_printable(entry->name);
		int ret;

		if (!name || !shown || strcmp(name, shown))
			continue;
		ret = view_pool_run(request->pool, entry, is_brief, false, &document, err);
		reply_document(reply, &document);
		return ret;
	}
	error_format(err, 0, "there is no such run");
	error_remedy(err, "Reload the page.");
	return -EINVAL;
}

static enum MHD_Result add_setting(void *ctx, enum MHD_ValueKind kind, const char *name,
				   const char *value)
{
	AUTO_FREE char *word = value && *value ? text_format("%s=%s", name, value) : strdup(name);

	pp_words_add(ctx, must(word));
	return MHD_YES;
}

static int post_action(const struct request *request, struct reply *reply, struct error *err)
{
	const struct view_action *action;
	struct pp_words settings = { 0 };
	struct view_output output = { 0 };
	int ret;

	MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_setting,
				  &settings);
	ret = view_action_find(request->rest, &action, err);
	if (!ret)
		ret = view_action_run(action, &request->pool->machine, &settings, &output, err);
	/* The page parses what is not opctl's, so ssh's remarks must stay out of that. */
	if (!ret)
		reply_text(reply, TEXT,
			   text_format("%s%s", action->ask ? "" : output.notes, output.out));
	view_output_free(&output);
	pp_words_free(&settings);
	return ret;
}

static const struct route {
	const char *method;
	const char *path;
	bool is_prefix;
	int (*answer)(const struct request *request, struct reply *reply, struct error *err);
} routes[] = {
	{ .method = MHD_HTTP_METHOD_GET, .path = "", .answer = get_page },
	{ .method = MHD_HTTP_METHOD_GET, .path = "index", .answer = get_index },
	{ .method = MHD_HTTP_METHOD_GET, .path = "run", .answer = get_run },
	{ .method = MHD_HTTP_METHOD_POST, .path = "do/", .is_prefix = true, .answer = post_action },
};

/* What follows "/TOKEN/", or NULL. The time taken does not tell how much of a guess was right. */
static const char *after_token(const struct server *server, const char *url)
{
	size_t length = strlen(server->token);
	unsigned int difference = 0;

	if (strlen(url) < length + 2 || url[0] != '/' || url[length + 1] != '/')
		return NULL;
	for (size_t i = 0; i < length; i++)
		difference |= url[i + 1] ^ server->token[i];
	return difference ? NULL : url + length + 2;
}

/* Host keeps out a name that was pointed at loopback, and Origin the pages of other sites. */
static bool is_from_our_page(const struct server *server, struct MHD_Connection *connection,
			     const char *method)
{
	static const char *const names[] = { "127.0.0.1", "localhost" };
	const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
	const char *origin = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");

	for (size_t i = 0; host && i < ARRAY_SIZE(names); i++) {
		char own[32];

		snprintf(own, sizeof(own), "http://%s:%u", names[i], server->port);
		if (!strcmp(host, own + strlen("http://")))
			return origin ? !strcmp(origin, own) : !strcmp(method, MHD_HTTP_METHOD_GET);
	}
	return false;
}

/* Returns the HTTP status. */
static unsigned int route(const struct server *server, struct MHD_Connection *connection,
			  const char *method, const char *url, struct reply *reply,
			  struct error *err)
{
	const char *path = after_token(server, url);

	if (!path || !is_from_our_page(server, connection, method)) {
		error_format(err, 0, "the request lacks the token, or comes from another site");
		error_remedy(err, "Open the address that opview printed.");
		return MHD_HTTP_FORBIDDEN;
	}
	for (const struct route *at = routes; at < routes + ARRAY_SIZE(routes); at++) {
		struct request request = { .pool = server->pool, .connection = connection };
		int ret;

		if (strcmp(method, at->method) ||
		    (at->is_prefix ? !text_starts_with(path, at->path) : strcmp(path, at->path)))
			continue;
		request.rest = path + strlen(at->path);
		ret = at->answer(&request, reply, err);
		if (!ret)
			return MHD_HTTP_OK;
		if (ret == -EHOSTUNREACH)
			return MHD_HTTP_BAD_GATEWAY;
		return ret == -EINVAL ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_INTERNAL_SERVER_ERROR;
	}
	error_format(err, 0, "there is no such page");
	return MHD_HTTP_NOT_FOUND;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, unsigned int status,
				  const struct reply *reply)
{
	const struct {
		const char *name;
		const char *value;
	} headers[] = {
		{ .name = "Content-Type", .value = reply->type },
		{ .name = "Cache-Control", .value = "no-store" },
		{ .name = "Referrer-Policy", .value = "same-origin" },
		{ .name = "X-Content-Type-Options", .value = "nosniff" },
		{ .name = "Content-Security-Policy", .value = "frame-ancestors 'none'" },
	};
	struct MHD_Response *response =
		MHD_create_response_from_buffer(reply->size, reply->bytes, MHD_RESPMEM_MUST_COPY);
	bool is_sent = response;

	for (size_t i = 0; is_sent && i < ARRAY_SIZE(headers); i++)
		is_sent = MHD_add_response_header(response, headers[i].name, headers[i].value);
	is_sent = is_sent && MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return is_sent ? MHD_YES : MHD_NO;
}

static enum MHD_Result answer(void *server, struct MHD_Connection *connection, const char *url,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **state)
{
	struct reply reply = { 0 };
	enum MHD_Result result;
	struct error err;
	unsigned int status = route(server, connection, method, url, &reply, &err);

	if (status != MHD_HTTP_OK) {
		free(reply.bytes);
		reply_text(&reply, TEXT, text_format("%s\n%s\n", err.text, err.remedy));
	}
	result = send_reply(connection, status, &reply);
	free(reply.bytes);
	return result;
}

/* Returns the socket. */
static int listen_on_loopback(struct server *server, struct error *err)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(server->port),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	int ret, fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return error_sys(err, "cannot create a socket");
	if (!setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) &&
	    !bind(fd, (struct sockaddr *)&address, size) && !listen(fd, SOMAXCONN) &&
	    !getsockname(fd, (struct sockaddr *)&address, &size)) {
		server->port = ntohs(address.sin_port);
		return fd;
	}
	ret = error_sys(err, "cannot listen on port %u", server->port);
	error_remedy(err, "Leave --port out, and a free one is chosen.");
	close(fd);
	return ret;
}

int view_serve(struct view_pool *pool, uint16_t port, struct error *err)
{
	struct server server = { .pool = pool, .port = port };
	struct view_document index = { 0 };
	uint8_t random[TOKEN_BYTES];
	struct MHD_Daemon *daemon;
	sigset_t endings;
	/* A wrong host or file is told here, and not first in the browser. */
	int fd, ret = view_pool_index(pool, &index, err);

	free(index.bytes);
	if (ret)
		return ret;
	if (getentropy(random, sizeof(random)))
		return error_sys(err, "cannot make a token");
	text_hex(server.token, random, sizeof(random));
	fd = listen_on_loopback(&server, err);
	if (fd < 0)
		return fd;
	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	if (!cli_is_under_nohup())
		sigaddset(&endings, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &endings, NULL);
	daemon = MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, answer, &server,
				  MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_TIMEOUT,
				  IDLE_SECONDS, MHD_OPTION_END);
	if (!daemon)
		return error_sys(err, "cannot start the server");
	if (!geteuid())
		cli_note("the server needs no privilege: see opctl-delegate(1)");
	cli_note("open this address in a browser, and end with Ctrl-C");
	printf("http://127.0.0.1:%u/%s/\n", server.port, server.token);
	fflush(stdout);
	sigwait(&endings, &(int){ 0 });
	view_machine_give_up();
	MHD_stop_daemon(daemon);
	return 0;
}
