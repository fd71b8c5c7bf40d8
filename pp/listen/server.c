/* A scrape's connection is suspended while its worker sleeps and works. Its client's place moves on
 * only when the answer has been sent, so the samples of a scrape that fails go to the next.
 */
#include "pp/listen/server.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "libpp/profile/stretch.h"
#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/text.h"
#include "pp/listen/places.h"
#include "pp/listen/request.h"

#define MOST_SCRAPES 16
#define MOST_CONNECTIONS 128
/* Of the answers that are being sent. */
#define MOST_UNSENT_BYTES (256 << 20)
#define IDLE_SECONDS 30
#define LONGEST_POLL_MS 5000
/* How early a client's timer may start a scrape, before its last one is due. */
#define MOST_OVERLAP_NS (500 * NS_PER_MS)

enum stage {
	IDLE, /* it has made no request, or not all of one */
	WORKING,
	READY, /* its worker has ended */
	SENDING,
	DROPPED,
};

struct peer {
	struct MHD_Connection *connection;
	int socket;
	enum stage stage;
	struct request request;
	uint64_t began;
	bool awaits_place; /* it is WORKING, but has no worker yet */
	struct worker worker;
	int earlier; /* the mark that it took from the places, or -1 */
	int result; /* of the worker */
	struct error failure;
	uint64_t answer_size; /* while it is being sent */
};

struct server {
	const struct server_config *config;
	struct MHD_Daemon *daemon;
	VEC(struct peer *) peers; /* the oldest first */
	struct places places;
	struct error last_failure; /* that was logged */
};

static size_t count_peers(const struct server *server, enum stage stage)
{
	size_t count = 0;

	vec_for_each(peer, &server->peers)
		if ((*peer)->stage == stage)
			count++;
	return count;
}

static void end_scrape(struct server *server, struct peer *peer, bool is_delivered)
{
	struct place place = {
		.client = peer->request.client,
		.expires = clock_ns(CLOCK_MONOTONIC) + peer->request.longest_pause,
		.mark = peer->earlier,
	};

	if (is_delivered) {
		cleanup_close(&peer->earlier);
		place.mark = peer->worker.mark;
		peer->worker.mark = -1;
	}
	worker_free(&peer->worker);
	if (place.mark >= 0)
		places_put(&server->places, place);
	peer->earlier = -1;
	peer->answer_size = 0;
	peer->awaits_place = false;
}

/* The library then finds the socket closed, and frees the connection. */
static void drop(struct server *server, struct peer *peer)
{
	if (peer->stage == WORKING)
		MHD_resume_connection(peer->connection);
	end_scrape(server, peer, false);
	peer->stage = DROPPED;
	shutdown(peer->socket, SHUT_RDWR);
}

static bool drop_oldest(struct server *server, enum stage stage, const struct peer *but)
{
	vec_for_each(peer, &server->peers) {
		if ((*peer)->stage == stage && *peer != but) {
			drop(server, *peer);
			return true;
		}
	}
	return false;
}

static void drop_those_gone(struct server *server)
{
	vec_for_each(peer, &server->peers) {
		struct pollfd watched = { .fd = (*peer)->socket, .events = POLLRDHUP };

		if ((*peer)->stage == WORKING && poll(&watched, 1, 0) > 0)
			drop(server, *peer);
	}
}

/* Those that dawdle make way, so that they keep nobody out. */
static struct peer *add_peer(struct server *server, struct MHD_Connection *connection)
{
	struct peer *peer = must_allocate(struct peer, 1);

	if (server->peers.count - count_peers(server, DROPPED) >= MOST_CONNECTIONS &&
	    !drop_oldest(server, IDLE, NULL))
		drop_oldest(server, SENDING, NULL);
	peer->connection = connection;
	peer->socket =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	peer->worker = WORKER_NONE;
	peer->earlier = -1;
	must_push(&server->peers, peer);
	return peer;
}

static void remove_peer(struct server *server, struct peer *peer)
{
	size_t kept = 0;

	vec_for_each(other, &server->peers)
		if (*other != peer)
			server->peers.items[kept++] = *other;
	server->peers.count = kept;
	end_scrape(server, peer, false);
	free(peer);
}

static void on_connection(void *server, struct MHD_Connection *connection, void **peer,
			  enum MHD_ConnectionNotificationCode code)
{
	if (code == MHD_CONNECTION_NOTIFY_STARTED)
		*peer = add_peer(server, connection);
	else if (*peer)
		remove_peer(server, *peer);
}

static struct peer *peer_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
		->socket_context;
}

static void on_completion(void *server, struct MHD_Connection *connection, void **state,
			  enum MHD_RequestTerminationCode code)
{
	struct peer *peer = peer_of(connection);

	if (peer->stage == DROPPED)
		return;
	end_scrape(server, peer, peer->answer_size && code == MHD_REQUEST_TERMINATED_COMPLETED_OK);
	peer->stage = IDLE;
}

/* Takes @response. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned int status,
			       const char *type, struct MHD_Response *response)
{
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	/* With this, `go tool pprof` shows the text of a failure. */
	MHD_add_response_header(response, "X-Go-Pprof", "1");
	if (status == MHD_HTTP_UNAUTHORIZED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, MHD_HTTP_METHOD_GET);
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result send_failure(struct MHD_Connection *connection, unsigned int status,
				    const struct error *err)
{
	AUTO_FREE char *cause = must(text_printable(err->text));
	AUTO_FREE char *text = must(text_format("%s\n%s\n", cause, err->remedy));

	return respond(connection, status, "text/plain; charset=utf-8",
		       MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_COPY));
}

static enum MHD_Result send_workers_failure(struct server *server, struct peer *peer)
{
	if (peer->result == -ENODATA)
		return send_failure(peer->connection, MHD_HTTP_NOT_FOUND, &peer->failure);
	if (strcmp(peer->failure.text, server->last_failure.text))
		cli_fail(&peer->failure);
	server->last_failure = peer->failure;
	/* From the same place, the next stretch would be larger still. */
	if (peer->result == -E2BIG) {
		cleanup_close(&peer->earlier);
		peer->earlier = -1;
	}
	return send_failure(peer->connection,
			    peer->result == -ESRCH ? MHD_HTTP_SERVICE_UNAVAILABLE :
						     MHD_HTTP_INTERNAL_SERVER_ERROR,
			    &peer->failure);
}

static uint64_t unsent_bytes(const struct server *server)
{
	uint64_t bytes = 0;

	vec_for_each(peer, &server->peers)
		bytes += (*peer)->answer_size;
	return bytes;
}

static enum MHD_Result send_answer(struct server *server, struct peer *peer)
{
	struct MHD_Response *response;
	struct stat status;

	peer->stage = SENDING;
	if (peer->result)
		return send_workers_failure(server, peer);
	if (fstat(peer->worker.answer, &status))
		return MHD_NO;
	response = MHD_create_response_from_fd64(status.st_size, peer->worker.answer);
	if (!response)
		return MHD_NO;
	peer->worker.answer = -1;
	peer->answer_size = status.st_size;
	while (unsent_bytes(server) > MOST_UNSENT_BYTES && drop_oldest(server, SENDING, peer))
		;
	*server->last_failure.text = '\0';
	return respond(peer->connection, MHD_HTTP_OK, "application/octet-stream", response);
}

/* Whether its client's last answer was due when @peer began, and is still being made or sent. To
 * start afresh then would open a second row of scrapes over the same time.
 */
static bool follows_unfinished(const struct server *server, const struct peer *peer)
{
	vec_for_each(item, &server->peers) {
		const struct peer *other = *item;

		if (other->worker.mark >= 0 && other->request.client == peer->request.client &&
		    other->began + other->request.length < peer->began + MOST_OVERLAP_NS)
			return true;
	}
	return false;
}

/* Unless it must wait for its client's place. */
static int start_worker(struct server *server, struct peer *peer, struct error *err)
{
	struct worker_order order = {
		.of_waits = peer->request.of_waits,
		.event = peer->request.event,
		.due = peer->began + peer->request.length,
	};

	peer->earlier = places_take(&server->places, peer->request.client);
	peer->awaits_place = peer->earlier < 0 && follows_unfinished(server, peer);
	if (peer->awaits_place)
		return 0;
	order.earlier = peer->earlier;
	return worker_start(&peer->worker, &server->config->source, &order, err);
}

static enum MHD_Result begin_scrape(struct server *server, struct peer *peer)
{
	struct error err;

	/* This may be the second try of one of those. */
	drop_those_gone(server);
	if (count_peers(server, WORKING) >= MOST_SCRAPES) {
		error_format(&err, 0, "%d scrapes are in progress, which is the most",
			     MOST_SCRAPES);
		error_remedy(&err, "Try again when one has ended.");
		return send_failure(peer->connection, MHD_HTTP_TOO_MANY_REQUESTS, &err);
	}
	peer->began = clock_ns(CLOCK_MONOTONIC);
	places_expire(&server->places, peer->began);
	if (start_worker(server, peer, &err))
		return send_failure(peer->connection, MHD_HTTP_SERVICE_UNAVAILABLE, &err);
	peer->stage = WORKING;
	MHD_suspend_connection(peer->connection);
	return MHD_YES;
}

static enum MHD_Result on_request(void *ctx, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *upload,
				  size_t *upload_size, void **state)
{
	struct peer *peer = peer_of(connection);
	struct server *server = ctx;
	unsigned int status;
	struct error err;

	if (peer->stage == READY)
		return send_answer(server, peer);
	if (peer->stage != IDLE || *upload_size)
		return MHD_NO;
	/* The first call comes with the headers, and the next when the request is whole. */
	if (*state)
		return begin_scrape(server, peer);
	*state = peer;
	status = request_parse(&peer->request, server->config, connection, method, path, &err);
	return status == MHD_HTTP_OK ? MHD_YES : send_failure(connection, status, &err);
}

static void make_ready(struct peer *peer)
{
	peer->stage = READY;
	MHD_resume_connection(peer->connection);
}

static void resume_those_ready(struct server *server)
{
	vec_for_each(item, &server->peers) {
		struct peer *peer = *item;

		if (peer->stage != WORKING || peer->awaits_place)
			continue;
		peer->result = worker_poll(&peer->worker, &peer->failure);
		if (peer->result != -EINPROGRESS)
			make_ready(peer);
	}
}

static void start_those_waiting(struct server *server)
{
	vec_for_each(item, &server->peers) {
		struct peer *peer = *item;

		if (!peer->awaits_place)
			continue;
		peer->result = start_worker(server, peer, &peer->failure);
		if (peer->result)
			make_ready(peer);
	}
}

/* Returns false if a signal has come to end the server. */
static bool await_work(const struct server *server, int signals)
{
	const union MHD_DaemonInfo *info =
		MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD);
	struct pollfd watched[2 + MOST_SCRAPES] = {
		{ .fd = signals, .events = POLLIN },
		{ .fd = info->epoll_fd, .events = POLLIN },
	};
	MHD_UNSIGNED_LONG_LONG timeout = LONGEST_POLL_MS;
	struct signalfd_siginfo signal;
	size_t count = 2;

	vec_for_each(peer, &server->peers)
		if ((*peer)->stage == WORKING)
			watched[count++] =
				(struct pollfd){ .fd = (*peer)->socket, .events = POLLRDHUP };
	MHD_get_timeout(server->daemon, &timeout);
	poll(watched, count, MIN(timeout, LONGEST_POLL_MS));
	while (read(signals, &signal, sizeof(signal)) == sizeof(signal))
		if (signal.ssi_signo != SIGCHLD)
			return false;
	return true;
}

static int watch_signals(struct error *err)
{
	static const int numbers[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP };
	sigset_t set;
	int fd;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&set, numbers[i]);
	if (cli_is_under_nohup())
		sigdelset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return fd < 0 ? error_sys(err, "cannot watch for signals") : fd;
}

static int start(struct server *server, struct error *err)
{
	const struct server_config *config = server->config;
	struct MHD_OptionItem secrets[] = {
		{ .option = MHD_OPTION_HTTPS_MEM_CERT, .ptr_value = config->certificate },
		{ .option = MHD_OPTION_HTTPS_MEM_KEY, .ptr_value = config->key },
		{ .option = MHD_OPTION_HTTPS_PRIORITIES,
		  .ptr_value = "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1" },
		{ .option = MHD_OPTION_END },
	};
	unsigned int flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME;

	if (config->certificate)
		flags |= MHD_USE_TLS;
	else
		secrets[0].option = MHD_OPTION_END;
	/* The library's own limit leaves room for those that have been dropped, and not yet freed. */
	server->daemon = MHD_start_daemon(
		flags, 0, NULL, NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET, config->socket,
		MHD_OPTION_CONNECTION_LIMIT, 2 * MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
		IDLE_SECONDS, MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
		MHD_OPTION_NOTIFY_COMPLETED, on_completion, server, MHD_OPTION_ARRAY, secrets,
		MHD_OPTION_END);
	if (server->daemon)
		return 0;
	if (!config->certificate)
		return error_sys(err, "cannot start the server");
	error_format(err, 0, "cannot use the certificate and its key");
	error_remedy(err,
		     "Give --tls-cert and --tls-key a pair in PEM, the key with no passphrase.");
	return -EINVAL;
}

/* A folder that may not be read is told of here, and not first in the store. The daemon may yet come. */
static int check_folder(const struct server_config *config, struct error *err)
{
	AUTO_FCLOSE FILE *nowhere = fopen("/dev/null", "we");
	int ret = nowhere ? pp_stretch_begin(&config->source.options->input, nowhere, err) : 0;

	if (ret != -ESRCH)
		return ret;
	cli_note("%s, as yet", err->text);
	return 0;
}

int server_run(const struct server_config *config, struct error *err)
{
	struct server server = { .config = config };
	AUTO_CLOSE int signals = watch_signals(err);
	int ret = MIN(signals, 0);

	file_lift_limit();
	if (!ret)
		ret = check_folder(config, err);
	if (!ret)
		ret = worker_setup(err);
	if (!ret)
		ret = start(&server, err);
	if (ret)
		return ret;
	printf("%s" REQUEST_PROFILE_PATH "\n", config->url);
	fflush(stdout);
	while (await_work(&server, signals)) {
		drop_those_gone(&server);
		resume_those_ready(&server);
		MHD_run(server.daemon);
		start_those_waiting(&server);
		places_expire(&server.places, clock_ns(CLOCK_MONOTONIC));
	}
	vec_for_each(peer, &server.peers)
		drop(&server, *peer);
	MHD_stop_daemon(server.daemon);
	places_expire(&server.places, UINT64_MAX);
	vec_free(&server.places);
	vec_free(&server.peers);
	return 0;
}
