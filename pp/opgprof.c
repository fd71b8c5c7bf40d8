/* opgprof: one binary's profile as a gmon.out, for gprof. */
#include "libpp/export/gmon.h"
#include "pp/front.h"

static char *output;

static const struct poptOption table[] = { { "output-filename", 'o', POPT_ARG_STRING, &output, 0,
					     "write FILE and not gmon.out", "FILE" },
					   POPT_TABLEEND };

static int run(struct pp_options *options, struct error *err)
{
	struct pp_profile *profile = NULL;
	int ret;

	ret = pp_profile_load(&profile, options, &options->spec, PP_GMON_LOAD_FLAGS, err);
	ret = ret ?: pp_gmon_write(output ?: "gmon.out", profile, err);
	front_print_notes(profile);
	pp_profile_free(profile);
	return ret;
}

int main(int argc, const char **argv)
{
	int status = front_main(argc, argv, table, PP_OPTIONS_THRESHOLD, run);

	free(output);
	return status;
}
