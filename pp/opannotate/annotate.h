/* Listings of source and of machine code, with the samples beside each line. */
#ifndef PP_OPANNOTATE_ANNOTATE_H
#define PP_OPANNOTATE_ANNOTATE_H

#include "libpp/query/rows.h"
#include "libpp/profile/source.h"

struct pp_annotate_options {
	int source;
	int assembly;
	int flow; /* blocks, loops and jumps */
	int pipeline;
	int all;
	bool is_brief; /* only the hot places, as for a terminal */
	char *pipeline_cpu;
	char *output_dir;
	struct pp_source_options sources;
	/* Lists as popt collects them. */
	char **include_files;
	char **exclude_files;
	char **objdump_params;
	/* Of the options that all post-processors have. */
	double threshold;
	const char *command_line;
};

/* Refuses options that do not go together, before any profile is read. */
int pp_annotate_check(const struct pp_annotate_options *options, struct error *err);
/* Needs symbols. */
int pp_annotate(FILE *out, const struct pp_selection *selection,
		const struct pp_annotate_options *options, struct error *err);
void pp_annotate_options_free(struct pp_annotate_options *options);

/* The rest is shared by the two kinds of listing. */

struct pp_annotation {
	const struct pp_selection *selection;
	const struct pp_annotate_options *options;
	struct pp_row *root; /* its rows are functions, and theirs are addresses */
	struct pp_sources sources;
	/* Of a brief listing, whose places are lines or instructions. */
	double hot_share; /* the least, in percent */
	size_t places;
	size_t places_shown;
};

/* What --objdump-params asks for. */
struct pp_listing_style {
	char *disassembler_options; /* NULL if none; the caller frees it */
	int source;
	int line_numbers;
	int raw_bytes;
	int demangle;
};

int pp_listing_style_parse(struct pp_listing_style *style, char *const *params, struct error *err);

int pp_annotate_source(FILE *out, struct pp_annotation *annotation, struct error *err);
int pp_annotate_assembly(FILE *out, struct pp_annotation *annotation, struct error *err);
int pp_annotate_pipeline(FILE *out, struct pp_annotation *annotation, struct error *err);

/* The comment that opens a listing. */
void pp_annotation_banner(FILE *out, const struct pp_annotation *annotation);
/* A count and a share for each column. */
void pp_annotation_counts(FILE *out, const struct pp_annotation *annotation,
			  const struct pp_count *counts);
/* The margin of a line, up to its colon. @counts is NULL if it has no samples. */
void pp_annotation_margin(FILE *out, const struct pp_annotation *annotation,
			  const struct pp_count *counts);
/* Those of @row but for waits, which end in the kernel whatever the program was built with. */
uint64_t pp_annotation_busy_samples(const struct pp_annotation *annotation,
				    const struct pp_row *row);
/* Adds a note on the samples that the listing leaves out, as they have no @what. */
void pp_annotation_note_left_out(struct pp_annotation *annotation, const uint64_t *samples_by_image,
				 const char *what, const char *remedy);

/* brief.c */

/* Lines or instructions before and after a hot one. */
#define PP_BRIEF_CONTEXT 3

struct sym_disasm;

struct pp_shares {
	double *items;
	size_t count;
	size_t capacity;
};

double pp_annotation_share(const struct pp_annotation *annotation, const struct pp_count *counts);
/* Takes the shares of all places, and frees them. */
void pp_annotation_choose_hot(struct pp_annotation *annotation, struct pp_shares *shares);
bool pp_annotation_is_hot(const struct pp_annotation *annotation, const struct pp_count *counts);
void pp_annotation_choose_hot_instructions(struct pp_annotation *annotation);
bool pp_annotation_has_hot_place(const struct pp_annotation *annotation,
				 const struct pp_row *function);
/* How many instructions lie from @address up to the next hot one; SIZE_MAX if that is not near.
 * @next is as for pp_flow_next_address().
 */
size_t pp_annotation_distance_to_hot(const struct pp_annotation *annotation,
				     struct sym_disasm *disasm, const struct pp_row *function,
				     uint64_t address, size_t next);
/* Says what was left out, and notes why if that is the hottest function. */
void pp_annotation_end_briefly(FILE *out, const struct pp_annotation *annotation);

#endif
