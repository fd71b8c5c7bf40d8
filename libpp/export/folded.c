/* Folded stacks, as flame graph tools read them: "outer;inner COUNT", a line for each stack. */
#include <inttypes.h>

#include "libpp/export/export.h"
#include "libpp/query/tree.h"
#include "libutil/text.h"

#define NS_PER_US 1000

struct writer {
	FILE *out;
	struct pp_tree tree;
	size_t column;
	bool counts_microseconds;
	struct map names; /* by function; ours to free */
	VEC(const char *) path;
};

static const char *name_of(struct writer *writer, const struct pp_node *node)
{
	char *name = map_get(&writer->names, node->function);
	AUTO_FREE char *marked = NULL;

	if (name)
		return name;
	marked = text_format("%s%s", node->symbol->name,
			     pp_image_is_kernel(node->symbol->image) ? "_[k]" : "");
	name = marked ? text_printable(marked) : NULL;
	if (!name || map_put(&writer->names, node->function, name)) {
		free(name);
		return NULL;
	}
	/* The format has no way to quote its separator. */
	for (char *at = name; (at = strchr(at, ';'));)
		*at = ':';
	return name;
}

static int enter_node(uint32_t node, void *ctx)
{
	struct writer *writer = ctx;
	const char *name = name_of(writer, &writer->tree.nodes.items[node]);
	struct pp_count self = pp_tree_self(&writer->tree, node)[writer->column];
	uint64_t count = writer->counts_microseconds ? (self.weight + NS_PER_US / 2) / NS_PER_US :
						       self.samples;

	if (!name || vec_push(&writer->path, name))
		return -ENOMEM;
	if (!count)
		return 0;
	for (size_t i = 0; i < writer->path.count; i++) {
		fputs_unlocked(writer->path.items[i], writer->out);
		fputc_unlocked(i + 1 < writer->path.count ? ';' : ' ', writer->out);
	}
	fprintf(writer->out, "%" PRIu64 "\n", count);
	return 0;
}

static int leave_node(uint32_t node, void *ctx)
{
	((struct writer *)ctx)->path.count--;
	return 0;
}

int pp_export_folded(const struct pp_export *export, struct error *err)
{
	const struct pp_column *column = pp_export_one_event(export->profile);
	const struct pp_report report = { .profile = export->profile };
	struct writer writer = { .out = export->out };
	int ret;

	if (!column)
		return error_nomem(err);
	writer.column = column - export->profile->columns.items;
	writer.counts_microseconds = column->event->flags & DB_EVENT_WAITS;
	ret = pp_tree_build(&writer.tree, &report, &export->keys) ?:
		      pp_tree_walk(&writer.tree, enter_node, leave_node, &writer);
	map_for_each(slot, &writer.names)
		free(slot->value);
	map_free(&writer.names);
	vec_free(&writer.path);
	pp_tree_free(&writer.tree);
	return ret ? error_nomem(err) : 0;
}
