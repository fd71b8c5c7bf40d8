/* A function's jumps, drawn in text beside its instructions. */
#ifndef PP_OPANNOTATE_ARROWS_H
#define PP_OPANNOTATE_ARROWS_H

#include "libpp/code/flow.h"

/* Jumps that would need more lanes, the longest, are not drawn. */
#define PP_ARROW_LANES 8

struct pp_arrows {
	/* By instruction: the head, then the lanes from the inside. */
	char (*rows)[PP_ARROW_LANES + 1];
	size_t lanes;
};

/* The caller frees arrows->rows. */
void pp_arrows_draw(struct pp_arrows *arrows, const struct pp_flow *flow);
/* The gutter of an instruction or, with @is_above, of a line between it and the one before. */
void pp_arrows_put(FILE *out, const struct pp_arrows *arrows, size_t instruction, bool is_above);

#endif
