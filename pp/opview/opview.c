/* opview: shows profiles in a browser, and controls the profiler here or on another machine. */
#include <libgen.h>

#include "libdb/session.h"
#include "libutil/cli.h"
#include "libutil/parse.h"
#include "libutil/text.h"
#include "pp/front.h"
#include "pp/opview/control.h"
#include "pp/opview/page.h"

#define DEFAULT_FUNCTIONS "300"

/* What popt fills in. The strings are ours to free. */
struct request {
	int serve;
	char *output;
	char *port;
	char *remote;
	char *remote_bin;
	char *action;
	char **settings;
	char *fetch;
	char *saved;
	char *counters;
	char *functions;
};

static int parse(struct options *options, struct request *request, struct view_content *content,
		 int argc, const char **argv, struct error *err)
{
	const struct poptOption table[] = {
		{ .longName = "output-file",
		  .shortName = 'o',
		  .argInfo = POPT_ARG_STRING,
		  .arg = &request->output,
		  .descrip = "write one self-contained page",
		  .argDescrip = "FILE" },
		{ .longName = "serve",
		  .argInfo = POPT_ARG_NONE,
		  .arg = &request->serve,
		  .descrip = "serve the page on loopback, with live data and controls" },
		{ .longName = "port",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &request->port,
		  .descrip = "serve on this port",
		  .argDescrip = "PORT" },
		{ .longName = "no-source",
		  .argInfo = POPT_ARG_NONE,
		  .arg = &content->no_source,
		  .descrip = "leave source code out" },
		{ .longName = "functions",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &request->functions,
		  .descrip = "disassemble the N hottest functions (" DEFAULT_FUNCTIONS ")",
		  .argDescrip = "N" },
		{ .longName = "saved",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &request->saved,
		  .descrip = "add the sessions whose names match",
		  .argDescrip = "GLOB" },
		{ .longName = "counters",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &request->counters,
		  .descrip = "chart what ocount --format=json wrote",
		  .argDescrip = "FILE" },
		{ .longName = "search-dirs",
		  .shortName = 'd',
		  .argInfo = POPT_ARG_ARGV,
		  .arg = &content->sources.search_dirs,
		  .descrip = "look for sources in these folders",
		  .argDescrip = "DIRS" },
		{ .longName = "base-dirs",
		  .shortName = 'b',
		  .argInfo = POPT_ARG_ARGV,
		  .arg = &content->sources.base_dirs,
		  .descrip = "take these prefixes off the sources' paths first",
		  .argDescrip = "DIRS" },
		{ .longName = "remote",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &request->remote,
		  .descrip = "work on another machine, through ssh",
		  .argDescrip = "[USER@]HOST" },
		{ .longName = "remote-bin",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &request->remote_bin,
		  .descrip = "where opscope's commands are on that machine",
		  .argDescrip = "DIR" },
		{ .longName = "do",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &request->action,
		  .descrip = "start, refresh, stop, save, reset, shutdown, status, log or events",
		  .argDescrip = "ACTION" },
		{ .longName = "set",
		  .argInfo = POPT_ARG_ARGV,
		  .arg = &request->settings,
		  .descrip = "a setting for --do, such as callgraph=32",
		  .argDescrip = "NAME=VALUE" },
		{ .longName = "fetch",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &request->fetch,
		  .descrip = "copy the session and its binaries to this session folder",
		  .argDescrip = "DIR" },
		POPT_TABLEEND
	};

	return options_parse(options, argc, argv, table, ~(OPTIONS_THRESHOLD | OPTIONS_COLUMNS),
			     err);
}

static int count_modes(const struct request *request)
{
	const bool modes[] = { request->output, request->serve, request->action, request->fetch };
	int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
		if (modes[i])
			count++;
	return count;
}

static int refuse(const struct options *options, const struct request *request, struct error *err)
{
	const struct {
		bool applies;
		const char *reason;
	} refusals[] = {
		{ .applies = count_modes(request) != 1,
		  .reason = "give one of -o FILE.html, --serve, --do=ACTION and --fetch=DIR" },
		{ .applies = request->port && !request->serve, .reason = "--port needs --serve" },
		{ .applies = request->settings && !request->action, .reason = "--set needs --do" },
		{ .applies = !request->remote && (request->remote_bin || request->fetch),
		  .reason = "--remote-bin and --fetch need --remote" },
		{ .applies = request->remote && (!*request->remote || *request->remote == '-'),
		  .reason = "--remote takes [USER@]HOST; ssh's options belong in ~/.ssh/config" },
		{ .applies = request->remote && pp_spec_archive(&options->input.spec),
		  .reason = "archive: cannot go with --remote" },
		{ .applies = request->fetch && !pp_spec_names_only_sessions(&options->input.spec),
		  .reason = "--fetch copies a whole session, so it takes only session:NAME" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		if (refusals[i].applies)
			return error_set(err, EINVAL, "%s", refusals[i].reason);
	return 0;
}

static int act(const struct view_pool *pool, const struct request *request, struct error *err)
{
	struct pp_words settings = { .items = request->settings };
	const struct view_action *action;
	struct view_output output = { 0 };
	int ret = view_action_find(request->action, &action, err);

	while (settings.items && settings.items[settings.count])
		settings.count++;
	if (!ret)
		ret = view_action_run(action, &pool->machine, &settings, &output, err);
	if (!ret) {
		fputs(output.notes, stderr);
		fputs(output.out, stdout);
	}
	view_output_free(&output);
	return ret;
}

static int dispatch(struct view_pool *pool, const struct request *request, struct error *err)
{
	uint64_t port, functions;
	int ret = parse_u64(request->port ?: "0", 10, 0, UINT16_MAX, "--port", &port, err);

	if (!ret)
		ret = parse_u64(request->functions ?: DEFAULT_FUNCTIONS, 10, 0, UINT32_MAX,
				"--functions", &functions, err);
	if (!ret)
		ret = pp_source_options_check(&pool->content.sources, err);
	if (ret)
		return ret;
	pool->content.functions = functions;
	pool->counters = request->counters;
	pool->is_live = request->serve;
	pool->saved = request->saved;
	if (!pool->saved && request->serve)
		pool->saved = "*";
	if (request->action)
		return act(pool, request, err);
	if (request->fetch)
		return view_pool_fetch(pool, request->fetch, err);
	if (request->serve)
		return view_serve(pool, port, err);
	return view_write_page(pool, request->output, err);
}

/* As the other post-processors choose it. */
static char *choose_session_dir(const struct options *options, bool is_remote)
{
	const char *archive = pp_spec_archive(&options->input.spec);
	char *local = is_remote ? NULL : realpath(options->input.session_dir ?: DB_LOCAL_DIR, NULL);

	if (local && !archive)
		return local;
	free(local);
	if (archive)
		return must(text_format("%s" DB_SYSTEM_DIR, archive));
	return must(strdup(options->input.session_dir ?: DB_SYSTEM_DIR));
}

static int run(struct view_pool *pool, const struct request *request, struct error *err)
{
	AUTO_FREE char *session_dir = choose_session_dir(pool->options, request->remote);
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	int ret = refuse(pool->options, request, err);

	if (ret)
		return ret;
	if (!self)
		return error_sys(err, "cannot find opscope's folders");
	pool->machine = (struct view_machine){
		.remote = request->remote,
		.bin_dir = request->remote ? request->remote_bin : dirname(self),
		.session_dir = session_dir,
	};
	return dispatch(pool, request, err);
}

int main(int argc, const char **argv)
{
	struct options options;
	struct view_pool pool = { .options = &options };
	struct request request = { 0 };
	struct error err;
	int ret = parse(&options, &request, &pool.content, argc, argv, &err);
	char *strings[] = { request.output,	request.port,	  request.remote,
			    request.remote_bin, request.action,	  request.fetch,
			    request.saved,	request.counters, request.functions };

	cli_survive_size_limit();
	options.input.progress = request.serve ? NULL : front_show_progress;
	if (!ret && options.version)
		cli_print_version();
	else if (!ret)
		ret = run(&pool, &request, &err);
	view_pool_free(&pool);
	pp_lists_free(request.settings);
	pp_source_options_free(&pool.content.sources);
	options_free(&options);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		free(strings[i]);
	return cli_exit_status(ret, &err);
}
