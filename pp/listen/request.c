/* Checks a request's token, path and parameters, and works out whose it is. */
#include "pp/listen/request.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <xxhash.h>

#include "libutil/parse.h"
#include "libutil/text.h"

#define WAITS_PATH "/debug/pprof/waits"
#define SCHEME "Bearer "
/* As in Go. */
#define DEFAULT_SECONDS "30"
#define MOST_SECONDS 300
/* A store may miss one scrape and keep its place, but a person who comes back later starts afresh. */
#define PAUSE_SCRAPES 2
#define PAUSE_SLACK_SECONDS 5
#define NAMED_PAUSE_SECONDS 900

static const char *header(struct MHD_Connection *connection, const char *name)
{
	return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name) ?: "";
}

static const char *parameter(struct MHD_Connection *connection, const char *name)
{
	return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

/* The time taken does not tell how much of a guess was right. */
static bool has_token(struct MHD_Connection *connection, const char *token)
{
	const char *offered = MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
							  MHD_HTTP_HEADER_AUTHORIZATION);
	size_t length = strlen(token), difference;

	if (!offered || strncasecmp(offered, SCHEME, strlen(SCHEME)))
		return false;
	offered += strlen(SCHEME);
	offered += strspn(offered, " ");
	difference = strlen(offered) ^ length;
	for (size_t i = 0; offered[i]; i++)
		difference |= (unsigned char)(offered[i] ^ token[i % length]);
	return !difference;
}

/* Without a token, this keeps out the pages of a site whose name was pointed at loopback. */
static bool is_for_us(struct MHD_Connection *connection, const char *own_name)
{
	const char *host = header(connection, MHD_HTTP_HEADER_HOST);
	AUTO_FREE char *name = must(strndup(host, strcspn(host, ":")));

	return !*host || *host == '[' || inet_pton(AF_INET, name, &(struct in_addr){ 0 }) == 1 ||
	       !strcasecmp(name, "localhost") || !strcasecmp(name, own_name);
}

/* A named client is the same from any address. */
static uint64_t identify(struct MHD_Connection *connection, const struct request *request,
			 const char *name)
{
	const union MHD_ConnectionInfo *info =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
	const char *agent = name ? "" : header(connection, MHD_HTTP_HEADER_USER_AGENT);
	char address[NI_MAXHOST] = "";
	AUTO_FREE char *text = NULL;

	if (!name)
		getnameinfo(info->client_addr, sizeof(struct sockaddr_in6), address,
			    sizeof(address), NULL, 0, NI_NUMERICHOST);
	text = must(text_format("%d\n%s\n%s\n%s\n%s", request->of_waits, request->event ?: "",
				address, agent, name ?: ""));
	return XXH3_64bits(text, strlen(text));
}

static unsigned int admit(const struct server_config *config, struct MHD_Connection *connection,
			  struct error *err)
{
	if (config->token && !has_token(connection, config->token)) {
		error_format(err, 0, "the request lacks the token");
		error_remedy(err, "Send the header `Authorization: " SCHEME "TOKEN`.");
		return MHD_HTTP_UNAUTHORIZED;
	}
	if (!config->token && !is_for_us(connection, config->host)) {
		error_format(err, 0, "the request is for another host");
		error_remedy(err, "Ask %s, or give the server a --token-file.", config->url);
		return MHD_HTTP_FORBIDDEN;
	}
	return MHD_HTTP_OK;
}

unsigned int request_parse(struct request *request, const struct server_config *config,
			   struct MHD_Connection *connection, const char *method, const char *path,
			   struct error *err)
{
	const char *name = parameter(connection, "client");
	unsigned int status = admit(config, connection, err);
	uint64_t seconds;

	if (status != MHD_HTTP_OK)
		return status;
	if (strcmp(path, REQUEST_PROFILE_PATH) && strcmp(path, WAITS_PATH)) {
		error_format(err, 0, "there is no such profile");
		error_remedy(err, "Ask for " REQUEST_PROFILE_PATH " or " WAITS_PATH ".");
		return MHD_HTTP_NOT_FOUND;
	}
	if (strcmp(method, MHD_HTTP_METHOD_GET)) {
		error_format(err, 0, "only GET is served");
		return MHD_HTTP_METHOD_NOT_ALLOWED;
	}
	if (parse_u64(parameter(connection, "seconds") ?: DEFAULT_SECONDS, 10, 1, MOST_SECONDS,
		      "seconds", &seconds, err)) {
		error_remedy(err, "Give whole seconds, from 1 to %d.", MOST_SECONDS);
		return MHD_HTTP_BAD_REQUEST;
	}
	request->of_waits = !strcmp(path, WAITS_PATH);
	request->event = parameter(connection, "event");
	request->length = seconds * NS_PER_SEC;
	request->client = identify(connection, request, name);
	request->longest_pause =
		NS_PER_SEC *
		(name ? NAMED_PAUSE_SECONDS : PAUSE_SCRAPES * seconds + PAUSE_SLACK_SECONDS);
	return MHD_HTTP_OK;
}
