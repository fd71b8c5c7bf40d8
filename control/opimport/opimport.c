/* opimport: makes a session from a perf.data file, a pack or other sessions. */
#include <inttypes.h>
#include <signal.h>

#include "control/opimport/convert.h"
#include "control/publish.h"
#include "libcollect/settings/settings.h"
#include "libcollect/store/keeper.h"
#include "libcollect/perfdata/perf_file.h"
#include "libdb/pack/combine.h"
#include "libdb/pack/pack.h"
#include "libdb/staging.h"
#include "libdb/writer.h"
#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/text.h"

struct request {
	const char *input;
	struct settings settings;
	char *abi;
	char *output;
	int append;
	int trust;
	int force;
	int verbose;
	int version;
};

static void log_message(void *ctx, enum collect_log_level level, const char *message)
{
	const struct request *request = ctx;

	if (level == COLLECT_NOTE || request->verbose)
		cli_note("%s", message);
}

static const char *session_dir_of(const struct request *request)
{
	return settings_session_dir(&request->settings);
}

static int open_keeper(const struct request *request, int *dir, struct keeper **keeper,
		       struct error *err)
{
	AUTO_FREE char *path = text_format("%s/" DB_BINARIES, session_dir_of(request));
	uint64_t limit = request->settings.collect.keep_bytes;
	int ret;

	if (!limit)
		return 0;
	if (!path)
		return error_nomem(err);
	ret = file_make_dirs(path, 0777, err);
	if (ret)
		return ret;
	*dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*dir < 0)
		return error_sys(err, "cannot open %s", path);
	return keeper_open(keeper,
			   &(struct keeper_config){ .dir = *dir,
						    .limit = limit,
						    .log = log_message,
						    .log_ctx = (void *)request },
			   err);
}

static int write_part(const struct request *request, FILE *in, int staging,
		      struct collect_stats *stats, struct error *err)
{
	struct perf_file_config config = { .slice_ms = request->settings.collect.slice_ms,
					   .trace = request->settings.collect.trace,
					   .salvage = request->force,
					   .trust_paths = request->trust,
					   .log = log_message,
					   .log_ctx = (void *)request };
	struct db_writer *writer = NULL;
	AUTO_CLOSE int binaries = -1;
	int ret = open_keeper(request, &binaries, &config.keeper, err);

	if (!ret)
		ret = db_writer_create(&writer, staging, err);
	if (!ret)
		ret = perf_file_import(in, &config, writer, stats, err);
	keeper_close(config.keeper);
	db_writer_close(writer);
	return ret;
}

/* Publishes the session, and says what went where. */
static int finish(struct db_recording *recording, const char *done, struct error *err)
{
	AUTO_FREE char *where = NULL;
	int ret = publish_recording(recording, err);

	if (!ret)
		ret = db_recording_locate(recording, &where, err);
	if (ret)
		return ret;
	cli_note("%s into %s%s", done, where,
		 db_recording_is_current(recording) ? "/" DB_SAMPLES "/" DB_CURRENT : "");
	return 0;
}

static void end(struct db_recording *recording)
{
	struct error ignored;

	if (*recording->staged)
		file_remove_tree(recording->samples, recording->staged, &ignored);
	db_recording_end(recording);
}

static int import_through(const struct request *request, FILE *in, int staging,
			  struct collect_stats *stats, struct error *err)
{
	struct db_recording recording;
	char done[64];
	int ret = write_part(request, in, staging, stats, err);

	if (!ret)
		ret = db_recording_begin(&recording, session_dir_of(request), request->append, NULL,
					 err);
	if (ret)
		return ret;
	snprintf(done, sizeof(done), "imported %" PRIu64 " samples", stats->samples);
	ret = file_move_entries(staging, recording.session, err);
	if (!ret)
		ret = finish(&recording, done, err);
	end(&recording);
	return ret;
}

static void print_losses(const struct collect_stats *stats)
{
	for (enum db_loss cause = 0; cause < DB_LOSS_END; cause++)
		if (stats->lost[cause])
			cli_note("the recording had %" PRIu64 " %s", stats->lost[cause],
				 db_loss_name(cause)->text);
}

static void say_reading_on(int signal_number)
{
	static const char text[] = "opimport: reading to the end; a second Ctrl-C gives up\n";

	if (write(STDERR_FILENO, text, strlen(text)) < 0)
		return;
}

/* Ctrl-C ends the perf that writes into the pipe, and there is no other copy of its recording. */
static void outlast_writer(FILE *in)
{
	const struct sigaction once = { .sa_handler = say_reading_on,
					.sa_flags = SA_RESETHAND | SA_RESTART };
	struct sigaction before;
	struct stat status;

	if (!fstat(fileno(in), &status) && S_ISFIFO(status.st_mode) &&
	    !sigaction(SIGINT, NULL, &before) && before.sa_handler == SIG_DFL)
		sigaction(SIGINT, &once, NULL);
}

static int import_perf_data(const struct request *request, FILE *in, struct error *err)
{
	struct collect_stats stats = { 0 };
	struct db_staging staging;
	int ret = db_staging_create(&staging, session_dir_of(request), err);

	if (ret)
		return ret;
	outlast_writer(in);
	ret = import_through(request, in, staging.dir, &stats, err);
	db_staging_remove(&staging);
	if (ret)
		error_prefix(err, "cannot import %s",
			     in == stdin ? "standard input" : request->input);
	else
		print_losses(&stats);
	return ret;
}

/* Packs and folders are copied as they are. */
static void note_unused_options(const struct request *request)
{
	setting_for_each(setting)
		if (settings_was_given(&request->settings, setting) &&
		    setting != setting_named("session-dir"))
			cli_note("--%s has no effect here: it is only for a perf.data",
				 setting->option);
}

static int import_session(const struct request *request, struct error *err)
{
	FILE *in;
	int ret;

	if (!strcmp(request->input, "-"))
		return import_perf_data(request, stdin, err);
	if (db_is_pack(request->input)) {
		note_unused_options(request);
		return db_unpack(request->input, session_dir_of(request), request->append, err);
	}
	in = fopen(request->input, "re");
	if (!in)
		return error_sys(err, "cannot open %s", request->input);
	ret = import_perf_data(request, in, err);
	fclose(in);
	return ret;
}

static int add_folder(const struct db_recording *recording, const char *folder, size_t *parts,
		      struct error *err)
{
	AUTO_FREE char *of_first_thread = text_format("%s/data.0", folder);

	if (of_first_thread && !access(of_first_thread, F_OK)) {
		error_format(err, 0, "%s is a folder of `perf record --threads`", folder);
		error_remedy(err, "Record without --threads.");
		return -ENOTSUP;
	}
	if (file_is_folder(folder) || access(folder, F_OK))
		return db_recording_add_folder(recording, folder, parts, err);
	error_format(err, 0, "%s is a file, and only folders can be merged", folder);
	error_remedy(err, "Import it in a call of its own, with --append.");
	return -ENOTDIR;
}

static int merge_folders(const struct request *request, const char **folders, struct error *err)
{
	struct db_recording recording;
	char done[64];
	size_t parts = 0;
	int ret =
		db_recording_begin(&recording, session_dir_of(request), request->append, NULL, err);

	if (ret)
		return ret;
	note_unused_options(request);
	for (; !ret && *folders; folders++)
		ret = add_folder(&recording, *folders, &parts, err);
	snprintf(done, sizeof(done), "merged %zu parts", parts);
	if (!ret)
		ret = finish(&recording, done, err);
	end(&recording);
	return ret;
}

static int convert(const struct request *request, struct error *err)
{
	const struct conversion conversion = { .abi = request->abi,
					       .input = request->input,
					       .output = request->output,
					       .force = request->force,
					       .verbose = request->verbose };

	if (!request->abi || !request->output || request->settings.session_dir)
		return error_set(err, EINVAL,
				 "--abi and --output go together, and not with --session-dir");
	if (file_is_folder(request->input))
		return error_set(err, EISDIR,
				 "%s is a folder: --abi converts one sample file at a time",
				 request->input);
	return convert_sample_file(&conversion, err);
}

static int run(poptContext options, struct request *request, struct error *err)
{
	bool converts;
	int code;

	for (code = poptGetNextOpt(options); code > 0; code = poptGetNextOpt(options)) {
		AUTO_FREE char *value = poptGetOptArg(options);
		int ret = settings_take_option(&request->settings, code, value, err);

		if (ret)
			return ret;
	}
	if (code < -1)
		return cli_bad_option(options, code, err);
	if (request->version) {
		cli_print_version();
		return 0;
	}
	converts = request->abi || request->output;
	if (!converts && poptPeekArg(options) && file_is_folder(poptPeekArg(options)))
		return merge_folders(request, poptGetArgs(options), err);
	request->input = poptGetArg(options);
	if (!request->input || poptPeekArg(options)) {
		error_format(err, 0, "give one file to import, or session folders to merge");
		error_remedy(err,
			     "For example: opimport perf.data. A - stands for standard input.");
		return -EINVAL;
	}
	if (converts)
		return convert(request, err);
	return import_session(request, err);
}

int main(int argc, const char **argv)
{
	static struct poptOption setting_rows[SETTINGS_MAX];
	static struct request request;
	const struct poptOption table[] = {
		{ .longName = "append",
		  .arg = &request.append,
		  .descrip = "add to the current session" },
		{ .longName = "trust-binaries",
		  .arg = &request.trust,
		  .descrip = "name code from files that the recording does not identify" },
		{ .longName = "abi",
		  .shortName = 'a',
		  .argInfo = POPT_ARG_STRING,
		  .arg = &request.abi,
		  .descrip = "convert an OProfile sample file that has this layout",
		  .argDescrip = "FILE" },
		{ .longName = "output",
		  .shortName = 'o',
		  .argInfo = POPT_ARG_STRING,
		  .arg = &request.output,
		  .descrip = "where to write the converted file",
		  .argDescrip = "FILE" },
		{ .longName = "force",
		  .shortName = 'f',
		  .arg = &request.force,
		  .descrip = "import what is readable of a damaged file; convert an equal layout" },
		{ .longName = "verbose",
		  .shortName = 'V',
		  .arg = &request.verbose,
		  .descrip = "say more" },
		{ .longName = "version",
		  .shortName = 'v',
		  .arg = &request.version,
		  .descrip = "print the version" },
		{ .argInfo = POPT_ARG_INCLUDE_TABLE,
		  .arg = setting_rows,
		  .descrip = "The session:" },
		POPT_AUTOHELP POPT_TABLEEND
	};
	poptContext options;
	struct error err;
	int ret;

	/* A limit on file size is then an error that can be explained. */
	signal(SIGXFSZ, SIG_IGN);
	settings_init(&request.settings, TOOL_OPIMPORT);
	settings_options(setting_rows, TOOL_OPIMPORT);
	options = poptGetContext(NULL, argc, argv, table, 0);
	poptSetOtherOptionHelp(options, "[OPTION...] (FILE | FOLDER...)");
	ret = run(options, &request, &err);
	poptFreeContext(options);
	return cli_exit_status(ret, &err);
}
