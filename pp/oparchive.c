/* oparchive: copies a profile with its binaries, to be read later or on another machine. */
#include "libpp/export/archive.h"
#include "pp/front.h"

static struct pp_archive_options own;

static const struct poptOption table[] = {
	{ "output-directory", 'o', POPT_ARG_STRING, &own.output_dir, 0,
	  "write a folder, for archive:DIR", "DIR" },
	{ "pack", 0, POPT_ARG_STRING, &own.pack, 0, "write one file, for opimport", "FILE" },
	{ "list-files", 'l', POPT_ARG_NONE, &own.list_files, 0, "only print what would be copied",
	  NULL },
	{ "sources", 0, POPT_ARG_NONE, &own.with_sources, 0,
	  "add the source files of the sampled functions", NULL },
	{ "arguments", 0, POPT_ARG_STRING, &own.arguments, 0,
	  "no leaves out the command lines, which may hold secrets", "yes|no" },
	{ "search-dirs", 'd', POPT_ARG_ARGV, &own.sources.search_dirs, 0,
	  "where the sources are now", "DIRS" },
	{ "base-dirs", 'b', POPT_ARG_ARGV, &own.sources.base_dirs, 0,
	  "where they were when compiled", "DIRS" },
	POPT_TABLEEND
};

static int run(struct pp_options *options, struct error *err)
{
	struct pp_profile *profile = NULL;
	int ret = pp_archive_check(&own, err);

	ret = ret ?: pp_profile_load(&profile, options, &options->spec, PP_ARCHIVE_LOAD_FLAGS, err);
	ret = ret ?: pp_archive(stdout, profile, &own, err);
	front_print_notes(profile);
	pp_profile_free(profile);
	return ret;
}

int main(int argc, const char **argv)
{
	int status = front_main(argc, argv, table, PP_OPTIONS_DEPENDENT, run);

	pp_archive_options_free(&own);
	return status;
}
