/* oparchive: copies a profile with its binaries, to be read later or on another machine. */
#include "pp/oparchive/archive.h"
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
	{ "search-dirs", 'd', POPT_ARG_ARGV, &own.sources.search_dirs, 0,
	  "where the sources are now", "DIRS" },
	{ "base-dirs", 'b', POPT_ARG_ARGV, &own.sources.base_dirs, 0,
	  "where they were when compiled", "DIRS" },
	POPT_TABLEEND
};

static int prepare(struct options *options, struct pp_needs *needs, struct error *err)
{
	pp_archive_add_needs(&options->filter, needs);
	return pp_archive_check(&own, err);
}

static int write_archive(const struct options *options, const struct pp_selection *selection,
			 struct error *err)
{
	return pp_archive(stdout, selection, &own, err);
}

int main(int argc, const char **argv)
{
	const struct front front = {
		.own_options = table,
		.groups = OPTIONS_DEPENDENT | OPTIONS_ARGUMENTS,
		.prepare = prepare,
		.write = write_archive,
	};
	int status = front_main(&front, argc, argv);

	pp_archive_options_free(&own);
	return status;
}
