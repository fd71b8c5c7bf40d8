/* Finds and folds start-up frames. The page has the same rule, in calls.ts. */
#include "libpp/query/startup.h"

#include "libpp/profile/function.h"

/* A chain goes on while one callee has this much of its caller, in percent. */
#define SHARED 90
#define LEAST_FOLDED 2
/* Percent of all samples. A stray stack, such as one of the loader's, shares its frames with none. */
#define LEAST_SHARE 1

static uint32_t dominant_child(const struct pp_tree *tree, uint32_t node)
{
	const struct pp_node *nodes = tree->nodes.items;

	for (uint32_t child = nodes[node].first_child; child; child = nodes[child].next_sibling)
		if (pp_counts_reach(pp_tree_total(tree, child), pp_tree_total(tree, node),
				    tree->width, SHARED))
			return child;
	return 0;
}

static bool calls_own_code(const struct pp_tree *tree, uint32_t node)
{
	const struct pp_node *nodes = tree->nodes.items;

	for (uint32_t child = nodes[node].first_child; child; child = nodes[child].next_sibling)
		if (pp_function_startup(nodes[child].symbol) != PP_STARTUP_SYSTEM)
			return true;
	return false;
}

struct pp_chain pp_startup_find(const struct pp_tree *tree, uint32_t first)
{
	struct pp_chain chain = { 0 };
	bool is_system_so_far = true;
	size_t length = 0;

	/* What is under [cut] must stay under that name. */
	if (!strcmp(tree->nodes.items[first].symbol->name, "[cut]"))
		return chain;
	if (!pp_counts_reach(pp_tree_total(tree, first), pp_tree_total(tree, 0), tree->width,
			     LEAST_SHARE))
		return chain;
	for (uint32_t node = first; node; node = dominant_child(tree, node)) {
		enum pp_startup kind = pp_function_startup(tree->nodes.items[node].symbol);

		if (kind == PP_STARTUP_MAIN || is_system_so_far)
			length = chain.count;
		if (kind != PP_STARTUP_SYSTEM)
			is_system_so_far = false;
		must_push(&chain, node);
	}
	/* Threads of several functions part ways just there. */
	if (is_system_so_far && calls_own_code(tree, chain.items[chain.count - 1]))
		length = chain.count;
	chain.count = length < LEAST_FOLDED ? 0 : length;
	return chain;
}

const struct pp_symbol *pp_startup_symbol(const struct pp_profile *profile,
					  const struct pp_symbol *first, size_t count)
{
	return pp_label_symbol(profile, first->image,
			       pp_format(profile, "[%zu start-up frames]", count));
}

/* Gives @into the samples and the children of its child @node, which leaves the tree. */
static void absorb(struct pp_tree *tree, uint32_t into, uint32_t node)
{
	struct pp_node *nodes = tree->nodes.items;
	uint32_t *link = &nodes[into].first_child;

	while (*link != node)
		link = &nodes[*link].next_sibling;
	*link = nodes[node].next_sibling;
	while (nodes[node].first_child) {
		uint32_t child = nodes[node].first_child;

		nodes[node].first_child = nodes[child].next_sibling;
		nodes[child].parent = into;
		nodes[child].next_sibling = nodes[into].first_child;
		nodes[into].first_child = child;
	}
	pp_counts_add(pp_tree_self(tree, into), pp_tree_self(tree, node), tree->width);
	memset(pp_tree_self(tree, node), 0, tree->width * sizeof(struct pp_count));
	memset(pp_tree_total(tree, node), 0, tree->width * sizeof(struct pp_count));
}

void pp_startup_fold(struct pp_tree *tree, const struct pp_profile *profile)
{
	struct pp_node *nodes = tree->nodes.items;

	for (uint32_t first = nodes[0].first_child; first; first = nodes[first].next_sibling) {
		struct pp_chain chain = pp_startup_find(tree, first);

		for (size_t i = 1; i < chain.count; i++)
			absorb(tree, first, chain.items[i]);
		if (chain.count) {
			nodes[first].symbol =
				pp_startup_symbol(profile, nodes[first].symbol, chain.count);
			nodes[first].function = nodes[first].symbol->index;
		}
		vec_free(&chain);
	}
}
