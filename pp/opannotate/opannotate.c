/* opannotate: source or machine code, with the samples beside each line. */
#include "pp/opannotate/annotate.h"
#include "pp/front.h"

static struct pp_annotate_options own;

static const struct poptOption table[] = {
	{ "source", 's', POPT_ARG_NONE, &own.source, 0, "list source files", NULL },
	{ "assembly", 'a', POPT_ARG_NONE, &own.assembly, 0,
	  "list instructions; with --source, under their lines", NULL },
	{ "all", 0, POPT_ARG_NONE, &own.all, 0,
	  "on a terminal, list everything and not only the hot places", NULL },
	{ "flow", 0, POPT_ARG_NONE, &own.flow, 0, "with --assembly, show blocks, loops and jumps",
	  NULL },
	{ "pipeline", 0, POPT_ARG_NONE, &own.pipeline, 0,
	  "have llvm-mca analyse the hottest loop; implies --assembly", NULL },
	{ "pipeline-cpu", 0, POPT_ARG_STRING, &own.pipeline_cpu, 0, "the CPU that it models",
	  "NAME" },
	{ "search-dirs", 'd', POPT_ARG_ARGV, &own.sources.search_dirs, 0,
	  "where the sources are now", "DIRS" },
	{ "base-dirs", 'b', POPT_ARG_ARGV, &own.sources.base_dirs, 0,
	  "where they were when compiled", "DIRS" },
	{ "output-dir", 'o', POPT_ARG_STRING, &own.output_dir, 0,
	  "write one file for each source beneath DIR", "DIR" },
	{ "include-file", 0, POPT_ARG_ARGV, &own.include_files, 0, "list only these sources",
	  "GLOBS" },
	{ "exclude-file", 0, POPT_ARG_ARGV, &own.exclude_files, 0, "leave these sources out",
	  "GLOBS" },
	{ "objdump-params", 0, POPT_ARG_ARGV, &own.objdump_params, 0,
	  "objdump's -M, -S, -l, -C or --show-raw-insn", "ARGS" },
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
