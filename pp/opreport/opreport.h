/* What the command line of opreport asks for. */
#ifndef PP_OPREPORT_OPREPORT_H
#define PP_OPREPORT_OPREPORT_H

#include "libpp/view/report.h"

/* What popt fills in, besides the report's own flags. The strings are ours to free. */
struct request {
	int symbols;
	int xml;
	int total;
	int analyses; /* a bit for each row of analyses[] */
	int no_header;
	int long_filenames;
	char *by;
	char *format;
	char *sort;
	char *tree;
	char *balance;
	char *openmp;
	char *metrics;
	char *compare;
	char *allowed_growth;
	char *output_file;
};

struct view {
	int (*write)(struct pp_report *report, struct error *err);
	unsigned int flags; /* enum pp_load_flags */
	bool needs_stacks;
};

int request_parse(struct pp_options *options, struct request *request, struct pp_report *report,
		  int argc, const char **argv, struct error *err);
/* Completes @report, and gives the view with all the flags that its keys need. */
int request_choose_view(struct request *request, struct pp_report *report, struct view *chosen,
			struct error *err);
bool request_writes_text(const struct pp_report *report);

#endif
