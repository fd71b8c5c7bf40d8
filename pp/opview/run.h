/* One profile as the document that the page reads. pp/page/src/format.ts describes it. */
#ifndef PP_OPVIEW_RUN_H
#define PP_OPVIEW_RUN_H

#include "libpp/profile/source.h"
#include "libutil/map.h"
#include "pp/opview/columns.h"

/* What goes into a document. */
struct view_content {
	int no_source;
	size_t functions; /* how many of the hottest have their machine code */
	struct pp_source_options sources;
	bool is_brief; /* nothing but the samples of each function */
};

/* Loads the profile, and adds its members to @root. */
int view_run_add(json_object *root, const struct pp_input *input, const struct pp_filter *filter,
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

/* fold.c's. Zeroed, the document has the profile's own frames. */
struct view_fold {
	float *thickness;
	float least_share; /* percent; 0 if no frame is folded */
	struct intern frames; /* the document's */
	struct map kept; /* by the index of a profile's frame: its row + 1 */
	VEC(const struct pp_frame *) pending;
};

struct view_run {
	json_object *root;
	const struct pp_selection *selection;
	const struct pp_profile *profile;
	const struct view_content *content;
	struct pp_sources sources;
	struct intern texts;
	struct intern sites;
	struct view_fold fold;
};

/* These give indexes. */
int64_t view_text(struct view_run *run, const char *text);
/* The innermost site of a location. */
int64_t view_site(struct view_run *run, const struct pp_location *location);

/* fold.c */
void view_fold_begin(struct view_run *run);
/* The row of a frame of the run's profile. */
int64_t view_frame(struct view_run *run, const struct pp_frame *frame);
/* After the last call of view_frame(). */
void view_add_frames(struct view_run *run);
/* If frames were folded: the sums that only whole stacks give. */
void view_add_folded(struct view_run *run);
void view_fold_free(struct view_fold *fold);

/* samples.c */
void view_samples_add_needs(struct pp_needs *needs);
void view_add_samples(struct view_run *run);

/* code.c */
void view_add_code(struct view_run *run);
/* After the last call of view_site(). */
void view_add_sources(struct view_run *run);

/* reports.c */
void view_reports_add_needs(struct pp_needs *needs);
void view_add_reports(struct view_run *run);

#endif
