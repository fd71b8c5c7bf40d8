/* Folded stacks, as flame graph tools read them: "outer;inner COUNT", a line for each stack. */
#include <inttypes.h>

#include "libpp/export/export.h"
#include "libpp/query/tree.h"
#include "libutil/text.h"

struct writer {
	const struct pp_export *export;
	struct pp_tree tree;
	size_t column;
	const struct pp_event *event;
	struct pp_evener evener;
	struct map names; /* by function; ours to free */
	VEC(const char *) path;
};

static const char *name_of(struct writer *writer, const struct pp_node *node)
{
	char *name = map_get(&writer->names, node->function);
	AUTO_FREE char *marked = NULL;

	if (name)
		return name;
	marked = must(text_format("%s%s",
				  pp_selection_title(writer->export->selection, node->symbol),
				  node->symbol->image->is_kernel ? "_[k]" : ""));
	name = must(text_printable(marked));
	must(map_put(&writer->names, node->function, name));
	/* The format has no way to quote its separator. */
	for (char *at = strchr(name, ';'); at; at = strchr(at, ';'))
		*at = ':';
	return name;
}

static uint64_t count_of(struct writer *writer, struct pp_count self)
{
	if (pp_event_is_waits(writer->event))
		return (self.weight + NS_PER_US / 2) / NS_PER_US;
	if (pp_event_is_heap(writer->event))
		return pp_count_shown(self);
	return pp_evener_take(&writer->evener, self);
}

static void enter_node(uint32_t node, void *ctx)
{
	struct writer *writer = ctx;
	FILE *out = writer->export->out;
	uint64_t count = count_of(writer, pp_tree_self(&writer->tree, node)[writer->column]);

	must_push(&writer->path, name_of(writer, &writer->tree.nodes.items[node]));
	if (!count)
		return;
	for (size_t i = 0; i < writer->path.count; i++) {
		fputs_unlocked(writer->path.items[i], out);
		fputc_unlocked(i + 1 < writer->path.count ? ';' : ' ', out);
	}
	fprintf(out, "%" PRIu64 "\n", count);
}

static void leave_node(uint32_t node, void *ctx)
{
	((struct writer *)ctx)->path.count--;
}

int pp_export_folded(const struct pp_export *export, struct error *err)
{
	const struct pp_column *column = pp_export_one_event(export->selection);
	struct writer writer = {
		.export = export,
		.tree = pp_tree_build(export->selection, &export->keys, PP_BY_FUNCTION),
		.column = column - export->selection->columns.items,
		.event = column->event,
		.evener.total = column->total,
	};

	pp_tree_walk(&writer.tree, enter_node, leave_node, &writer);
	map_for_each(slot, &writer.names)
		free(slot->value);
	map_free(&writer.names);
	vec_free(&writer.path);
	pp_tree_free(&writer.tree);
	return 0;
}
