/* The options of the server, and the socket and secrets that they name. */
#include "pp/listen/listen.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <netdb.h>

#include "libdb/session.h"
#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/parse.h"
#include "libutil/text.h"
#include "pp/listen/server.h"

#define DEFAULT_ADDRESS "127.0.0.1"
#define LONGEST_TOKEN_FILE 4096
#define LONGEST_PEM_FILE (1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define ALWAYS_APART "host,process,cgroup,container"

static struct {
	char *address;
	char *token;
	char *certificate;
	char *key;
} given;

const struct poptOption listen_options[] = {
	{ .longName = "listen",
	  .argInfo = POPT_ARG_STRING,
	  .arg = &given.address,
	  .descrip =
		  "serve /debug/pprof/profile and /debug/pprof/waits; the address is " DEFAULT_ADDRESS
		  " unless given",
	  .argDescrip = "[ADDRESS:]PORT" },
	{ .longName = "token-file",
	  .argInfo = POPT_ARG_STRING,
	  .arg = &given.token,
	  .descrip = "ask for the bearer token in FILE, as any address but loopback must",
	  .argDescrip = "FILE" },
	{ .longName = "tls-cert",
	  .argInfo = POPT_ARG_STRING,
	  .arg = &given.certificate,
	  .descrip = "serve HTTPS with this PEM certificate",
	  .argDescrip = "FILE" },
	{ .longName = "tls-key",
	  .argInfo = POPT_ARG_STRING,
	  .arg = &given.key,
	  .descrip = "its key, if that is in another file",
	  .argDescrip = "FILE" },
	POPT_TABLEEND
};

bool listen_is_asked(void)
{
	return given.address || given.token || given.certificate || given.key;
}

static int refuse(const struct pp_input *input, const struct listen_export *export,
		  struct error *err)
{
	const struct pp_words *values = input->spec.values;
	const struct {
		bool applies;
		const char *reason;
	} refusals[] = {
		{ .applies = !given.address,
		  .reason = "--token-file, --tls-cert and --tls-key need --listen" },
		{ .applies = given.key && !given.certificate,
		  .reason = "--tls-key needs --tls-cert" },
		{ .applies = export->output || (export->format && strcmp(export->format, "pprof")),
		  .reason = "--listen serves pprof, so leave out --to and -o" },
		{ .applies = values[PP_TAG_ARCHIVE].count || values[PP_TAG_SESSION].count ||
			     values[PP_TAG_SESSION_EXCLUDE].count || pp_input_has_time_range(input),
		  .reason = "--listen serves what is being recorded, so leave out archive:, "
			    "session:, --since and --until" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		if (refusals[i].applies)
			return error_set(err, EINVAL, "%s", refusals[i].reason);
	return 0;
}

static bool is_one_word(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isgraph((unsigned char)*at))
			return false;
	return *text;
}

static int read_token(char **token, struct error *err)
{
	AUTO_FREE char *text = NULL;
	char *word;
	size_t size;
	int ret = file_read(AT_FDCWD, given.token, LONGEST_TOKEN_FILE, &text, &size, err);

	if (ret)
		return ret;
	word = text_starts_with(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
	if (strlen(text) == size && is_one_word(text_trim(word))) {
		*token = must(strdup(text_trim(word)));
		return 0;
	}
	error_format(err, 0, "%s must hold one word of ASCII, and nothing else", given.token);
	return -EINVAL;
}

static int read_secrets(struct server_config *config, struct error *err)
{
	int ret = given.token ? read_token(&config->token, err) : 0;

	if (ret) {
		error_prefix(err, "--token-file");
		error_remedy(err,
			     "Make one with `openssl rand -hex 32 >FILE`, for this user to read.");
		return ret;
	}
	if (!given.certificate)
		return 0;
	ret = file_read(AT_FDCWD, given.certificate, LONGEST_PEM_FILE, &config->certificate, NULL,
			err);
	if (!ret)
		ret = file_read(AT_FDCWD, given.key ?: given.certificate, LONGEST_PEM_FILE,
				&config->key, NULL, err);
	if (ret)
		error_remedy(err,
			     "Give --tls-cert and --tls-key PEM files that this user may read.");
	return ret;
}

/* Cuts @text in two. */
static const char *split_address(char *text, const char **port)
{
	char *colon = strrchr(text, ':');

	*port = colon ? colon + 1 : text;
	if (!colon || colon == text)
		return DEFAULT_ADDRESS;
	*colon = '\0';
	if (*text != '[' || colon[-1] != ']')
		return text;
	colon[-1] = '\0';
	return text + 1;
}

static int resolve(struct server_config *config, struct addrinfo **found, struct error *err)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	const char *port;
	int ret;

	config->host = split_address(given.address, &port);
	ret = parse_u64(port, 10, 0, UINT16_MAX, "the port of --listen", &(uint64_t){ 0 }, err);
	if (!ret) {
		int failure = getaddrinfo(config->host, port, &hints, found);

		if (failure)
			ret = error_set(err, EINVAL, "cannot listen on %s: %s", config->host,
					gai_strerror(failure));
	}
	if (ret)
		error_remedy(err, "Write it as 6060, 192.0.2.1:6060 or [::1]:6060.");
	return ret;
}

static bool is_loopback(const struct sockaddr *address)
{
	const struct sockaddr_in6 *six = (const struct sockaddr_in6 *)address;
	const struct sockaddr_in *four = (const struct sockaddr_in *)address;

	if (address->sa_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(&six->sin6_addr);
	return ntohl(four->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static int open_socket(struct server_config *config, const struct addrinfo *address,
		       struct error *err)
{
	struct sockaddr_storage bound;
	socklen_t size = sizeof(bound);
	char host[NI_MAXHOST], port[NI_MAXSERV];
	bool is_six = address->ai_family == AF_INET6;
	int ret, fd;

	if (!is_loopback(address->ai_addr) && !config->token) {
		error_format(err, 0, "%s is not loopback, so it needs a bearer token",
			     config->host);
		error_remedy(err, "Give --token-file=FILE, and --tls-cert=FILE to keep it secret.");
		return -EINVAL;
	}
	fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, address->ai_addr, address->ai_addrlen) || listen(fd, SOMAXCONN) ||
	    getsockname(fd, (struct sockaddr *)&bound, &size) ||
	    getnameinfo((struct sockaddr *)&bound, size, host, sizeof(host), port, sizeof(port),
			NI_NUMERICHOST | NI_NUMERICSERV)) {
		ret = error_sys(err, "cannot listen on %s", config->host);
		error_remedy(err, "Choose an address of this machine and a free port from 1024 up; "
				  "port 0 finds one.");
		cleanup_close(&fd);
		return ret;
	}
	if (!is_loopback(address->ai_addr) && !config->certificate)
		cli_note(
			"without --tls-cert, the token and the profiles cross the network in clear");
	config->socket = fd;
	config->url = must(text_format("%s://%s%s%s:%s", config->certificate ? "https" : "http",
				       is_six ? "[" : "", host, is_six ? "]" : "", port));
	return 0;
}

static int prepare(struct server_config *config, const struct listen_export *export,
		   struct error *err)
{
	struct addrinfo *address;
	int ret = pp_keys_parse(&config->source.keys, ALWAYS_APART, err);

	if (!ret && export->keys)
		ret = pp_keys_parse(&config->source.keys, export->keys, err);
	if (!ret)
		ret = read_secrets(config, err);
	if (!ret)
		ret = resolve(config, &address, err);
	if (ret)
		return ret;
	ret = open_socket(config, address, err);
	freeaddrinfo(address);
	return ret;
}

int listen_run(struct options *options, const struct listen_export *export, struct error *err)
{
	struct server_config config = { .source = { .options = options, .event = export->event } };
	int ret = refuse(&options->input, export, err);

	if (!options->input.session_dir)
		options->input.session_dir = must(strdup(DB_SYSTEM_DIR));
	if (!ret)
		ret = prepare(&config, export, err);
	if (!ret)
		ret = server_run(&config, err);
	free(config.url);
	free(config.token);
	free(config.certificate);
	free(config.key);
	return ret;
}
