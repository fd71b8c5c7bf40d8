/* The engine that builds call trees: a node for each distinct path of functions, with inlined calls
 * expanded.
 */
#ifndef LIBPP_QUERY_TREE_H
#define LIBPP_QUERY_TREE_H

#include "libpp/query/rows.h"
#include "libutil/map.h"

/* Node 0 is the root, which is no function; as a link, 0 means none. A parent has a lower index
 * than its children.
 */
struct pp_node {
	const struct pp_symbol *symbol;
	uint32_t function; /* equal for nodes of one function */
	uint32_t parent;
	uint32_t first_child;
	uint32_t next_sibling;
};

/* A function as a node would have it. */
struct pp_callee {
	const struct pp_symbol *symbol;
	uint32_t function;
};

/* The inner end of one sample's stack, which has no nodes. */
struct pp_twig {
	const struct pp_sample *sample;
	const struct pp_frame *stem; /* the innermost frame that has one */
	enum pp_run run;
	uint32_t next; /* of the same node: its index + 1, or 0 */
};

struct pp_callees {
	struct pp_callee *items;
	size_t count;
	size_t capacity;
};

struct pp_tree {
	size_t width; /* counts to a node */
	VEC(struct pp_node) nodes;
	VEC(struct pp_count) counts;
	struct map children; /* while it is being built */

	/* Only from pp_tree_build_trunk(). A node's total has its twigs, and its self has not. */
	VEC(struct pp_twig) twigs;
	VEC(uint32_t) first_twigs; /* by node, as far as any has one: its index + 1, or 0 */
	struct pp_callees callees;
	struct pp_span *spans[PP_RUNS]; /* by location: its callees */
};

/* The samples that ended in the node, and those that passed through it. */
static inline struct pp_count *pp_tree_self(const struct pp_tree *tree, uint32_t node)
{
	return &tree->counts.items[2 * tree->width * node];
}

static inline struct pp_count *pp_tree_total(const struct pp_tree *tree, uint32_t node)
{
	return pp_tree_self(tree, node) + tree->width;
}

/* What makes one node. */
enum pp_identity {
	PP_BY_FUNCTION, /* see function.h */
	PP_BY_SYMBOL, /* each piece of machine code, as OProfile's layouts have it */
};

/* Each of @roots adds a level of labels above the functions. The label for "application" has the
 * executable as its image.
 */
struct pp_tree pp_tree_build(const struct pp_selection *selection, const struct pp_keys *roots,
			     enum pp_identity identity);
/* The same, but in a profile of very many frames the thinnest branches are twigs. */
struct pp_tree pp_tree_build_trunk(const struct pp_selection *selection,
				   const struct pp_keys *roots, enum pp_identity identity);
/* Appends the functions of a twig of the tree of @selection, innermost first. */
void pp_twig_expand(const struct pp_tree *tree, const struct pp_selection *selection,
		    const struct pp_twig *twig, struct pp_callees *callees);
/* Turns each path around, so that a node's children are its callers. Nodes with less than
 * @threshold percent get none.
 */
struct pp_tree pp_tree_invert(const struct pp_tree *tree, double threshold);
void pp_tree_free(struct pp_tree *tree);

/* Visits every node but the root, each before and after its children. */
typedef void (*pp_node_fn)(uint32_t node, void *ctx);
void pp_tree_walk(const struct pp_tree *tree, pp_node_fn enter, pp_node_fn leave, void *ctx);

#endif
