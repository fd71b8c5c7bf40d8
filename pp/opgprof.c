/* opgprof: one binary's profile as a gmon.out, for gprof. */
#include "libpp/export/gmon.h"
#include "pp/front.h"

static char *output;

static const struct poptOption table[] = {
	{ .longName = "output-filename",
	  .shortName = 'o',
	  .argInfo = POPT_ARG_STRING,
	  .arg = &output,
	  .descrip = "write FILE and not gmon.out",
	  .argDescrip = "FILE" },
	POPT_TABLEEND,
};

static int write_gmon(const struct options *options, const struct pp_selection *selection,
		      struct error *err)
{
	return pp_gmon_write(output ?: "gmon.out", selection, options->threshold, err);
}

int main(int argc, const char **argv)
{
	const struct front front = {
		.own_options = table,
		.groups = OPTIONS_THRESHOLD,
		.needs = { .symbols = true, .stacks = true, .machine_code = true },
		.write = write_gmon,
	};
	int status = front_main(&front, argc, argv);

	free(output);
	return status;
}
