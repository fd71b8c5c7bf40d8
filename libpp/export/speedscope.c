/* speedscope's file format: a "sampled" profile for each event, over one list of frames. */
#include "libpp/export/export.h"
#include "libpp/query/tree.h"
#include "libutil/json.h"

#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

struct writer {
	const struct pp_selection *selection;
	struct pp_tree tree;
	json_object *frames;
	/* A function's index among the frames, as a JSON number that every stack shares. */
	struct map numbers;
	VEC(json_object *) path;
	/* Of the profile that is being written. */
	size_t column;
	json_object *samples;
	json_object *weights;
};

static json_object *frame_number(struct writer *writer, const struct pp_node *node)
{
	json_object *number = map_get(&writer->numbers, node->function), *frame;
	struct sym_line line;

	if (number)
		return number;
	number = must(json_object_new_uint64(writer->numbers.count));
	must(map_put(&writer->numbers, node->function, number));
	line = pp_symbol_line(node->symbol);
	frame = json_add_object(writer->frames, NULL);
	json_add_text(frame, "name", pp_selection_title(writer->selection, node->symbol));
	json_add_text(frame, "file", line.file ?: node->symbol->image->name);
	if (line.file)
		json_add_integer(frame, "line", line.line);
	return number;
}

static void enter_node(uint32_t node, void *ctx)
{
	struct writer *writer = ctx;
	struct pp_count self = pp_tree_self(&writer->tree, node)[writer->column];
	json_object *stack;

	must_push(&writer->path, frame_number(writer, &writer->tree.nodes.items[node]));
	if (!self.samples)
		return;
	stack = json_add(writer->samples, NULL, json_object_new_array_ext(writer->path.count));
	vec_for_each(frame, &writer->path)
		json_add(stack, NULL, json_object_get(*frame));
	json_add_integer(writer->weights, NULL, self.weight);
}

static void leave_node(uint32_t node, void *ctx)
{
	((struct writer *)ctx)->path.count--;
}

static void add_profile(struct writer *writer, json_object *profiles,
			const struct pp_column *column)
{
	json_object *profile = json_add_object(profiles, NULL);

	json_add_text(profile, "type", "sampled");
	json_add_text(profile, "name", column->event->label);
	json_add_text(profile, "unit", pp_export_unit(column->event, "none"));
	json_add_integer(profile, "startValue", 0);
	json_add_integer(profile, "endValue", column->total.weight);
	writer->samples = json_add_array(profile, "samples");
	writer->weights = json_add_array(profile, "weights");
	pp_tree_walk(&writer->tree, enter_node, leave_node, writer);
}

int pp_export_speedscope(const struct pp_export *export, struct error *err)
{
	const struct pp_selection *selection = export->selection;
	const char *command = selection->profile->machine.command;
	struct writer writer = { .selection = selection,
				 .tree = pp_tree_build(selection, &export->keys, PP_BY_FUNCTION) };
	json_object *root = must(json_object_new_object()), *profiles;

	json_add_text(root, "$schema", SCHEMA);
	json_add_text(root, "exporter", "opscope " OPSCOPE_VERSION);
	json_add_text(root, "name", *command ? command : pp_selection_name(selection));
	writer.frames = json_add_array(json_add_object(root, "shared"), "frames");
	profiles = json_add_array(root, "profiles");
	for (; writer.column < selection->columns.count; writer.column++)
		add_profile(&writer, profiles, &selection->columns.items[writer.column]);
	map_for_each(slot, &writer.numbers)
		json_object_put(slot->value);
	map_free(&writer.numbers);
	vec_free(&writer.path);
	pp_tree_free(&writer.tree);
	json_write(root, export->out, false);
	return 0;
}
