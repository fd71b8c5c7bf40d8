/* LLVM's sample profile: a tree of functions, their lines, and the calls that are inlined in them. */
#ifndef LIBPP_EXPORT_AUTOFDO_TREE_H
#define LIBPP_EXPORT_AUTOFDO_TREE_H

#include <stdio.h>

#include "libutil/intern.h"
#include "libutil/must.h"

/* A place in a function that outlasts changes to the rest of its file. */
struct pp_fdo_place {
	uint32_t offset; /* in lines, from the function's first */
	uint32_t discriminator;
};

enum pp_fdo_kind {
	PP_FDO_FUNCTION, /* at the top, or beneath the one that it is inlined in */
	PP_FDO_LINE, /* beneath a function */
	PP_FDO_CALLEE, /* beneath a line */
};

struct pp_fdo_node {
	enum pp_fdo_kind kind;
	struct pp_fdo_place place;
	const char *name; /* "" for a line */
	uint64_t count; /* of a function at the top, how often it was entered */
	uint64_t total; /* of the lines at and beneath it, once it is written */
	VEC(struct pp_fdo_node *) children;
	/* For whoever builds it: the function of the binary that last gave it a count, and that. */
	const void *giver;
	uint64_t given;
};

/* Starts zeroed. */
struct pp_fdo_tree {
	struct pp_fdo_node root;
	VEC(struct pp_fdo_node *) nodes;
	struct intern keys;
	struct intern names;
};

/* Finds or makes it. It lasts as long as the tree. */
struct pp_fdo_node *pp_fdo_child(struct pp_fdo_tree *tree, struct pp_fdo_node *parent,
				 enum pp_fdo_kind kind, struct pp_fdo_place place,
				 const char *name);
/* In the text format. */
void pp_fdo_tree_write(struct pp_fdo_tree *tree, FILE *out);
void pp_fdo_tree_free(struct pp_fdo_tree *tree);

#endif
