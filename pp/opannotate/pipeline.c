/* opannotate --pipeline: what limits the hottest loop, by llvm-mca's model of a CPU. */
#include <inttypes.h>

#include "pp/opannotate/annotate.h"
#include "libpp/code/model.h"
#include "libutil/text.h"

struct hottest {
	struct pp_row *function;
	uint32_t loop;
	uint64_t weight;
};

static void find_hottest(const struct pp_annotation *annotation, struct hottest *hottest)
{
	vec_for_each(row, &annotation->root->rows) {
		struct error ignored;
		struct pp_flow flow;

		if ((*row)->counts->weight <= hottest->weight)
			continue;
		if (!pp_flow_build(&flow, annotation->selection, *row, &ignored))
			vec_for_each(loop, &flow.loops)
				if (loop->is_innermost && loop->counts->weight > hottest->weight)
					*hottest =
						(struct hottest){ .function = *row,
								  .loop = loop - flow.loops.items,
								  .weight = loop->counts->weight };
		pp_flow_free(&flow);
	}
}

static void put_analysis(FILE *out, const struct pp_annotation *annotation,
			 const struct pp_flow *flow, const struct pp_loop *loop, const char *cpu,
			 char *text)
{
	fputs("\n/* Hottest loop: ", out);
	text_put(out, flow->symbol->name);
	fprintf(out,
		" at %" PRIx64
		", %u instructions, %.2f%% of the samples.\n * llvm-mca's model of the CPU ",
		flow->instructions.items[flow->blocks.items[loop->header].first].address,
		loop->size, pp_share(*loop->counts, *annotation->root->counts));
	text_put(out, cpu);
	fputs(" runs every path of it in turn, with no cache misses.\n */\n", out);
	while (text) {
		const char *line = strsep(&text, "\n");

		text_put_with_tabs(out, line, strlen(line));
		fputc('\n', out);
	}
}

int pp_annotate_pipeline(FILE *out, struct pp_annotation *annotation, struct error *err)
{
	const struct pp_selection *selection = annotation->selection;
	struct hottest hottest = { 0 };
	AUTO_FREE char *text = NULL;
	struct pp_model model;
	struct pp_flow flow;
	int ret;

	find_hottest(annotation, &hottest);
	if (!hottest.function)
		return error_set(err, ENODATA,
				 "no sampled function has a sampled loop for --pipeline");
	ret = pp_flow_build(&flow, selection, hottest.function, err);
	if (!ret) {
		model = pp_model_choose(selection->profile, &flow,
					annotation->options->pipeline_cpu);
		ret = pp_model_run(&model, &flow, hottest.loop, &text, err);
	}
	if (!ret) {
		pp_model_note(&model, selection->notes);
		put_analysis(out, annotation, &flow, &flow.loops.items[hottest.loop], model.cpu,
			     text);
	}
	pp_flow_free(&flow);
	return ret;
}
