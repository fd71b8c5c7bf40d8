/* What the listings of source and of machine code share: options, banner and margin. */
#include "pp/opannotate/annotate.h"

#include <inttypes.h>

#include "libpp/compat/describe.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define COLUMN_WIDTH 15

int pp_annotate_check(const struct pp_annotate_options *options, struct error *err)
{
	const struct {
		bool broken;
		const char *text;
	} rules[] = {
		{ .broken = !options->source && !options->assembly,
		  .text = "choose what to list: --source, --assembly or both" },
		{ .broken = options->assembly && options->output_dir,
		  .text = "--output-dir is for source alone: redirect the output of --assembly" },
		{ .broken = options->output_dir &&
			    (!*options->output_dir || file_is_same(options->output_dir, "/")),
		  .text = "--output-dir cannot be empty or /: the listings would take the sources' places" },
		{ .broken = options->assembly && (options->include_files || options->exclude_files),
		  .text = "--include-file and --exclude-file are for source alone: with --assembly, choose "
			  "symbols with -i or -e" },
		{ .broken = options->flow && !options->assembly,
		  .text = "--flow needs --assembly" },
		{ .broken = options->pipeline_cpu && !options->pipeline,
		  .text = "--pipeline-cpu needs --pipeline" },
		{ .broken = options->objdump_params && !options->assembly,
		  .text = "--objdump-params needs --assembly" },
	};
	struct pp_listing_style style;
	int ret;

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].broken)
			return error_set(err, EINVAL, "%s", rules[i].text);
	ret = pp_listing_style_parse(&style, options->objdump_params, err);
	free(style.disassembler_options);
	if (ret)
		return ret;
	return pp_source_options_check(&options->sources, err);
}

void pp_annotate_options_free(struct pp_annotate_options *options)
{
	free(options->output_dir);
	free(options->pipeline_cpu);
	pp_source_options_free(&options->sources);
	pp_lists_free(options->include_files);
	pp_lists_free(options->exclude_files);
	pp_lists_free(options->objdump_params);
}

int pp_annotate(FILE *out, const struct pp_selection *selection,
		const struct pp_annotate_options *options, struct error *err)
{
	AUTO_ROWS struct pp_row *root = pp_group_by_address(selection);
	struct pp_annotation annotation = { .selection = selection,
					    .options = options,
					    .root = root };
	int ret;

	pp_sources_init(&annotation.sources, selection->profile, &options->sources,
			selection->notes);
	if (options->assembly)
		ret = pp_annotate_assembly(out, &annotation, err);
	else
		ret = pp_annotate_source(out, &annotation, err);
	if (options->is_brief)
		pp_annotation_end_briefly(out, &annotation);
	if (!ret && options->pipeline)
		ret = pp_annotate_pipeline(out, &annotation, err);
	pp_sources_free(&annotation.sources);
	return ret;
}

void pp_annotation_banner(FILE *out, const struct pp_annotation *annotation)
{
	if (annotation->options->is_brief) {
		pp_describe_briefly(out, annotation->selection, "");
		return;
	}
	fputs("/* \n * Command line: ", out);
	text_put(out, annotation->options->command_line);
	fputs("\n * \n", out);
	pp_describe(out, annotation->selection, " * ");
	fputs(" */\n", out);
}

void pp_annotation_counts(FILE *out, const struct pp_annotation *annotation,
			  const struct pp_count *counts)
{
	char percent[PP_PERCENT_SIZE];

	for (size_t i = 0; i < annotation->selection->columns.count; i++)
		fprintf(out, "%s%6" PRIu64 " %s", i ? " " : "", pp_count_shown(counts[i]),
			pp_percent(percent, pp_share(counts[i], annotation->root->counts[i])));
}

void pp_annotation_margin(FILE *out, const struct pp_annotation *annotation,
			  const struct pp_count *counts)
{
	if (counts) {
		pp_annotation_counts(out, annotation, counts);
		fputs(" :", out);
	} else {
		fprintf(out, "%*s:", (int)(COLUMN_WIDTH * annotation->selection->columns.count),
			"");
	}
}

uint64_t pp_annotation_busy_samples(const struct pp_annotation *annotation,
				    const struct pp_row *row)
{
	const struct pp_selection *selection = annotation->selection;
	uint64_t samples = 0;

	for (size_t i = 0; i < selection->columns.count; i++)
		if (pp_selection_is_busy(selection, selection->columns.items[i].event))
			samples += row->counts[i].samples;
	return samples;
}

void pp_annotation_note_left_out(struct pp_annotation *annotation, const uint64_t *samples_by_image,
				 const char *what, const char *remedy)
{
	const struct pp_profile *profile = annotation->selection->profile;
	uint64_t total = 0;
	size_t images = 0, worst = 0;

	for (size_t i = 0; i < profile->images.count; i++) {
		total += samples_by_image[i];
		if (samples_by_image[i])
			images++;
		if (samples_by_image[i] > samples_by_image[worst])
			worst = i;
	}
	if (!total)
		return;
	pp_note(annotation->selection->notes,
		"%" PRIu64 " of %" PRIu64 " samples have no %s, %s in %s. %s", total,
		pp_annotation_busy_samples(annotation, annotation->root), what,
		images > 1 ? "the most" : "all", profile->images.items[worst]->name, remedy);
}
