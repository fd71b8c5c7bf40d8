/* Shorter jumps get the inner lanes. */
#include "pp/opannotate/arrows.h"

struct span {
	uint32_t top;
	uint32_t bottom;
	uint32_t to;
};

static int compare_spans(const void *a, const void *b)
{
	const struct span *x = a, *y = b;

	if (x->bottom - x->top != y->bottom - y->top)
		return COMPARE(x->bottom - x->top, y->bottom - y->top);
	return COMPARE(x->top, y->top);
}

static void draw(struct pp_arrows *arrows, const struct span *span)
{
	for (size_t lane = 1; lane <= PP_ARROW_LANES; lane++) {
		uint32_t at = span->top;

		while (at <= span->bottom && !arrows->rows[at][lane])
			at++;
		if (at <= span->bottom)
			continue;
		for (at = span->top; at <= span->bottom; at++)
			arrows->rows[at][lane] = '|';
		arrows->rows[span->bottom][lane] = '\\';
		arrows->rows[span->top][lane] = '/';
		arrows->rows[span->to][0] = '>';
		arrows->lanes = MAX(arrows->lanes, lane);
		return;
	}
}

void pp_arrows_draw(struct pp_arrows *arrows, const struct pp_flow *flow)
{
	AUTO_FREE struct span *spans = must_allocate(struct span, flow->edges.count);
	size_t count = 0;

	*arrows = (struct pp_arrows){ .rows = must(calloc(flow->instructions.count,
							  sizeof(*arrows->rows))) };
	vec_for_each(edge, &flow->edges) {
		const struct pp_block *block = &flow->blocks.items[edge->from];
		uint32_t from = block->first + block->size - 1,
			 to = flow->blocks.items[edge->to].first;

		if (edge->kind == PP_EDGE_TAKEN)
			spans[count++] = (struct span){ .top = MIN(from, to),
							.bottom = MAX(from, to),
							.to = to };
	}
	qsort(spans, count, sizeof(*spans), compare_spans);
	for (size_t i = 0; i < count; i++)
		draw(arrows, &spans[i]);
}

void pp_arrows_put(FILE *out, const struct pp_arrows *arrows, size_t instruction, bool is_above)
{
	const char *row = arrows->rows[instruction];
	char blank = ' ';

	for (size_t lane = arrows->lanes; lane; lane--) {
		if (is_above)
			fputc(row[lane] && row[lane] != '/' ? '|' : ' ', out);
		else
			fputc(row[lane] ?: blank, out);
		if (!is_above && row[lane] && row[lane] != '|')
			blank = '-';
	}
	fputc(!is_above && row[0] ? row[0] : blank, out);
}
