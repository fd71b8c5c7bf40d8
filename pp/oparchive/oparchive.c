/* oparchive: copies a profile with its binaries, to be read later or on another machine. */
#include "pp/oparchive/archive.h"
#include "pp/front.h"

static struct pp_archive_options own;

static const struct poptOption table[] = {
	{ .longName = "output-directory",
	  .shortName = 'o',
	  .argInfo = POPT_ARG_STRING,
	  .arg = &own.output_dir,
	  .descrip = "write a folder, for archive:DIR",
	  .argDescrip = "DIR" },
	{ .longName = "pack",
	  .argInfo = POPT_ARG_STRING,
	  .arg = &own.pack,
	  .descrip = "write one file, for opimport",
	  .argDescrip = "FILE" },
	{ .longName = "list-files",
	  .shortName = 'l',
	  .arg = &own.list_files,
	  .descrip = "only print what would be copied" },
	{ .longName = "sources",
	  .arg = &own.with_sources,
	  .descrip = "add the source files of the sampled functions" },
	{ .longName = "search-dirs",
	  .shortName = 'd',
	  .argInfo = POPT_ARG_ARGV,
	  .arg = &own.sources.search_dirs,
	  .descrip = "where the sources are now",
	  .argDescrip = "DIRS" },
	{ .longName = "base-dirs",
	  .shortName = 'b',
	  .argInfo = POPT_ARG_ARGV,
	  .arg = &own.sources.base_dirs,
	  .descrip = "where they were when compiled",
	  .argDescrip = "DIRS" },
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
