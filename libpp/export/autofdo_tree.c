/* Keeps LLVM's sample profile, and writes it as text. Each level of inlining is one space deeper:
 *
 *   FUNCTION:TOTAL:ENTRIES
 *    OFFSET[.DISCRIMINATOR]: COUNT [CALLEE:COUNT]...
 *    OFFSET[.DISCRIMINATOR]: INLINED:TOTAL
 *     OFFSET[.DISCRIMINATOR]: COUNT
 */
#include "libpp/export/autofdo_tree.h"

#include <inttypes.h>

struct pp_fdo_node *pp_fdo_child(struct pp_fdo_tree *tree, struct pp_fdo_node *parent,
				 enum pp_fdo_kind kind, struct pp_fdo_place place, const char *name)
{
	const char *kept = must(intern_string(&tree->names, name));
	const uint64_t key[] = { (uintptr_t)parent, kind, place.offset, place.discriminator,
				 (uintptr_t)kept };
	struct pp_fdo_node *node;
	uint32_t index;

	if (!must(intern_add(&tree->keys, key, sizeof(key), &index)))
		return tree->nodes.items[index];
	node = must_allocate(struct pp_fdo_node, 1);
	*node = (struct pp_fdo_node){ .kind = kind, .place = place, .name = kept };
	must_push(&tree->nodes, node);
	must_push(&parent->children, node);
	return node;
}

static int compare_nodes(const void *left, const void *right)
{
	const struct pp_fdo_node *a = *(struct pp_fdo_node *const *)left;
	const struct pp_fdo_node *b = *(struct pp_fdo_node *const *)right;

	if (a->kind != b->kind)
		return a->kind == PP_FDO_LINE ? -1 : 1;
	if (a->place.offset != b->place.offset)
		return COMPARE(a->place.offset, b->place.offset);
	if (a->place.discriminator != b->place.discriminator)
		return COMPARE(a->place.discriminator, b->place.discriminator);
	if (a->total != b->total)
		return COMPARE(b->total, a->total);
	return strcmp(a->name, b->name);
}

static void sum_and_sort(struct pp_fdo_node *node)
{
	node->total = node->kind == PP_FDO_FUNCTION ? 0 : node->count;
	vec_for_each(child, &node->children) {
		sum_and_sort(*child);
		if (node->kind == PP_FDO_FUNCTION)
			node->total += (*child)->total;
	}
	vec_sort(&node->children, compare_nodes);
}

static void put_body(const struct pp_fdo_node *function, int depth, FILE *out)
{
	vec_for_each(child, &function->children) {
		const struct pp_fdo_node *node = *child;

		fprintf(out, "%*s%" PRIu32, depth, "", node->place.offset);
		if (node->place.discriminator)
			fprintf(out, ".%" PRIu32, node->place.discriminator);
		if (node->kind == PP_FDO_FUNCTION) {
			fprintf(out, ": %s:%" PRIu64 "\n", node->name, node->total);
			put_body(node, depth + 1, out);
			continue;
		}
		fprintf(out, ": %" PRIu64, node->count);
		vec_for_each(callee, &node->children)
			fprintf(out, " %s:%" PRIu64, (*callee)->name, (*callee)->count);
		fputc('\n', out);
	}
}

void pp_fdo_tree_write(struct pp_fdo_tree *tree, FILE *out)
{
	sum_and_sort(&tree->root);
	vec_for_each(function, &tree->root.children) {
		if (!(*function)->total)
			continue;
		fprintf(out, "%s:%" PRIu64 ":%" PRIu64 "\n", (*function)->name, (*function)->total,
			(*function)->count);
		put_body(*function, 1, out);
	}
}

void pp_fdo_tree_free(struct pp_fdo_tree *tree)
{
	vec_for_each(node, &tree->nodes) {
		vec_free(&(*node)->children);
		free(*node);
	}
	vec_free(&tree->root.children);
	vec_free(&tree->nodes);
	intern_free(&tree->keys);
	intern_free(&tree->names);
}
