/* One profile as the document that the page reads. pp/page/src/format.ts describes it. */
#ifndef PP_OPVIEW_RUN_H
#define PP_OPVIEW_RUN_H

#include "libpp/query/keys.h"
#include "libpp/code/source.h"
#include "pp/opview/columns.h"

/* What goes into a document. */
struct view_content {
	int no_source;
	size_t functions; /* how many of the hottest have their machine code */
	struct pp_source_options sources;
	bool is_brief; /* nothing but the samples of each function */
};

/* Loads the profile, and adds its members to json->root. */
int view_run_add(struct pp_json *json, const struct pp_options *options,
		 const struct view_content *content, struct error *err);

/* The rest is shared by the files that write a document. */

/* A line of a function, within the site that it was inlined at. */
struct view_site {
	const struct pp_symbol *symbol;
	const char *path; /* as recorded; with source, NULL if there is no line */
	struct pp_source *source;
	int32_t line;
	int32_t caller; /* or VIEW_NONE */
};

struct view_run {
	struct pp_json *json;
	struct pp_profile *profile;
	const struct view_content *content;
	struct pp_sources sources;
	struct intern texts;
	struct intern sites;
};

/* These give indexes. They, and all below that return nothing, note a failure in run->json. */
int64_t view_text(struct view_run *run, const char *text);
/* The innermost site of a location. */
int64_t view_site(struct view_run *run, const struct pp_location *location);

/* samples.c */
/* The enum pp_load_flags that keep apart all that the page can group by. */
unsigned int view_samples_flags(void);
int view_add_samples(struct view_run *run, struct error *err);

/* code.c */
int view_add_code(struct view_run *run, struct error *err);
/* After the last call of view_site(). */
void view_add_sources(struct view_run *run);

/* reports.c */
int view_add_reports(struct view_run *run, struct error *err);
/* Last, as it has the notes. */
int view_add_facts(struct view_run *run, struct error *err);

#endif
