/* opannotate: source or machine code, with the samples beside each line. */
#include "pp/opannotate/annotate.h"
#include "libutil/values.h"
#include "pp/front.h"

static struct pp_annotate_options own;

static const struct poptOption table[] = {
	{ .longName = "source",
	  .shortName = 's',
	  .arg = &own.source,
	  .descrip = "list source files" },
	{ .longName = "assembly",
	  .shortName = 'a',
	  .arg = &own.assembly,
	  .descrip = "list instructions; with --source, under their lines" },
	{ .longName = "all",
	  .arg = &own.all,
	  .descrip = "on a terminal, list everything and not only the hot places" },
	{ .longName = "flow",
	  .arg = &own.flow,
	  .descrip = "with --assembly, show blocks, loops and jumps" },
	{ .longName = "pipeline",
	  .arg = &own.pipeline,
	  .descrip = "have llvm-mca analyse the hottest loop; implies --assembly" },
	{ .longName = "pipeline-cpu",
	  .argInfo = POPT_ARG_STRING,
	  .arg = &own.pipeline_cpu,
	  .descrip = "the CPU that it models",
	  .argDescrip = "NAME" },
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
	{ .longName = "output-dir",
	  .shortName = 'o',
	  .argInfo = POPT_ARG_STRING,
	  .arg = &own.output_dir,
	  .descrip = "write one file for each source beneath DIR",
	  .argDescrip = "DIR" },
	{ .longName = "include-file",
	  .argInfo = POPT_ARG_ARGV,
	  .arg = &own.include_files,
	  .descrip = "list only these sources",
	  .argDescrip = "GLOBS" },
	{ .longName = "exclude-file",
	  .argInfo = POPT_ARG_ARGV,
	  .arg = &own.exclude_files,
	  .descrip = "leave these sources out",
	  .argDescrip = "GLOBS" },
	{ .longName = "objdump-params",
	  .argInfo = POPT_ARG_ARGV,
	  .arg = &own.objdump_params,
	  .descrip = "objdump's -M, -S, -l, -C or --show-raw-insn",
	  .argDescrip = VALUES_OF_FLAGS },
	POPT_TABLEEND
};

static int prepare(struct options *options, struct pp_needs *needs, struct error *err)
{
	if (options->input.merge & PP_SPLIT_LIBRARY && !pp_words_has(&options->merge_words, "all"))
		return error_set(err, EINVAL,
				 "--merge=lib has no meaning here: a library's samples are always "
				 "summed over its users");
	if (own.pipeline)
		own.assembly = true;
	needs->machine_code = own.assembly && options->input.interpreter_frames;
	own.is_brief = !own.all && !own.flow && !own.output_dir && isatty(STDOUT_FILENO);
	own.threshold = options->threshold;
	own.command_line = options->command_line;
	return pp_annotate_check(&own, err);
}

static int write_listing(const struct options *options, const struct pp_selection *selection,
			 struct error *err)
{
	return pp_annotate(stdout, selection, &own, err);
}

int main(int argc, const char **argv)
{
	const struct front front = {
		.own_options = table,
		.groups = OPTIONS_SYMBOLS | OPTIONS_DEPENDENT | OPTIONS_COLUMNS | OPTIONS_THRESHOLD,
		.needs = { .symbols = true, .columns = PP_COLUMNS_AS_SPLIT },
		.prepare = prepare,
		.write = write_listing,
	};
	int status = front_main(&front, argc, argv);

	pp_annotate_options_free(&own);
	return status;
}
