/* What the listings of source and of machine code share: options, banner and margin. */
#include "libpp/code/annotate.h"

#include <inttypes.h>

#include "libpp/compat/describe.h"
#include "libutil/text.h"

#define COLUMN_WIDTH 15

int pp_annotate_check(const struct pp_annotate_options *options, struct error *err)
{
	const struct {
		bool broken;
		const char *text;
	} rules[] = {
		{ !options->source && !options->assembly,
		  "choose what to list: --source, --assembly or both" },
		{ options->assembly && options->output_dir,
		  "--output-dir is for source alone: redirect the output of --assembly" },
		{ options->assembly && (options->include_files || options->exclude_files),
		  "--include-file and --exclude-file are for source alone: with --assembly, choose "
		  "symbols with -i or -e" },
		{ (options->flow || options->pipeline) && !options->assembly,
		  "--flow and --pipeline need --assembly" },
		{ options->pipeline_cpu && !options->pipeline, "--pipeline-cpu needs --pipeline" },
		{ options->objdump_params && !options->assembly,
		  "--objdump-params needs --assembly" },
	};
	struct pp_listing_style style;
	int ret;

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].broken)
			return error_set(err, EINVAL, "%s", rules[i].text);
	ret = pp_listing_style_parse(&style, options->objdump_params, err);
	free(style.disassembler_options);
	return ret;
}

void pp_annotate_options_free(struct pp_annotate_options *options)
{
	free(options->output_dir);
	free(options->pipeline_cpu);
	pp_lists_free(options->sources.search_dirs);
	pp_lists_free(options->sources.base_dirs);
	pp_lists_free(options->include_files);
	pp_lists_free(options->exclude_files);
	pp_lists_free(options->objdump_params);
}

int pp_annotate(FILE *out, struct pp_profile *profile, const struct pp_annotate_options *options,
		struct error *err)
{
	static const unsigned int levels[] = { PP_BY(FUNCTION), PP_BY(ADDRESS), 0 };
	struct pp_annotation annotation = { .profile = profile, .options = options };
	int ret = pp_sources_init(&annotation.sources, profile, &options->sources, err) ?:
			  pp_rows_group(&annotation.root, profile, levels, err);

	if (!ret)
		ret = (options->assembly ? pp_annotate_assembly :
					   pp_annotate_source)(out, &annotation, err);
	if (!ret && options->pipeline)
		ret = pp_annotate_pipeline(out, &annotation, err);
	pp_row_free(annotation.root);
	pp_sources_free(&annotation.sources);
	return ret;
}

void pp_annotation_banner(FILE *out, const struct pp_annotation *annotation)
{
	const struct pp_profile *profile = annotation->profile;

	fputs("/* \n * Command line: ", out);
	text_put(out, profile->options->command_line);
	fputs("\n * \n", out);
	pp_describe(out, profile, " * ");
	fputs(" */\n", out);
}

uint64_t pp_annotation_samples(const struct pp_annotation *annotation,
			       const struct pp_count *counts)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < annotation->profile->columns.count; i++)
		samples += counts[i].samples;
	return samples;
}

void pp_annotation_counts(FILE *out, const struct pp_annotation *annotation,
			  const struct pp_count *counts)
{
	char percent[PP_PERCENT_SIZE];

	for (size_t i = 0; i < annotation->profile->columns.count; i++)
		fprintf(out, "%s%6" PRIu64 " %s", i ? " " : "", counts[i].samples,
			pp_percent(percent, pp_share(counts[i], annotation->root->counts[i])));
}

void pp_annotation_margin(FILE *out, const struct pp_annotation *annotation,
			  const struct pp_count *counts)
{
	if (counts) {
		pp_annotation_counts(out, annotation, counts);
		fputs(" :", out);
	} else {
		fprintf(out, "%*s:", (int)(COLUMN_WIDTH * annotation->profile->columns.count), "");
	}
}

int pp_annotation_note_left_out(struct pp_annotation *annotation, const uint64_t *samples_by_image,
				const char *what, const char *remedy)
{
	struct pp_profile *profile = annotation->profile;
	uint64_t total = 0;
	size_t images = 0, worst = 0;

	for (size_t i = 0; i < profile->images.count; i++) {
		total += samples_by_image[i];
		images += samples_by_image[i] != 0;
		if (samples_by_image[i] > samples_by_image[worst])
			worst = i;
	}
	if (!total)
		return 0;
	return pp_profile_note(
		profile, "%" PRIu64 " of %" PRIu64 " samples have no %s, %s in %s. %s", total,
		pp_annotation_samples(annotation, annotation->root->counts), what,
		images > 1 ? "the most" : "all", profile->images.items[worst]->name, remedy);
}
