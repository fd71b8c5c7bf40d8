/* speedscope's file format: a "sampled" profile for each event, over one list of frames. */
#include "libpp/export/export.h"
#include "libpp/query/json.h"
#include "libpp/query/tree.h"

#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

struct writer {
	struct pp_json json;
	struct pp_tree tree;
	json_object *frames;
	/* A function's place among the frames, as a JSON number that every stack shares. */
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
	struct pp_json *json = &writer->json;
	struct sym_line line;

	if (number)
		return number;
	number = json_object_new_uint64(writer->numbers.count);
	if (!number || map_put(&writer->numbers, node->function, number)) {
		json_object_put(number);
		return NULL;
	}
	line = pp_symbol_line(node->symbol);
	frame = pp_json_add(json, writer->frames, NULL, json_object_new_object());
	pp_json_add_text(json, frame, "name", node->symbol->name);
	pp_json_add_text(json, frame, "file", line.file ?: node->symbol->image->name);
	if (line.file)
		pp_json_add(json, frame, "line", json_object_new_uint64(line.line));
	return number;
}

static int enter_node(uint32_t node, void *ctx)
{
	struct writer *writer = ctx;
	json_object *number = frame_number(writer, &writer->tree.nodes.items[node]), *stack;
	struct pp_count self = pp_tree_self(&writer->tree, node)[writer->column];

	if (!number || vec_push(&writer->path, number))
		return -ENOMEM;
	if (!self.samples)
		return 0;
	stack = pp_json_add(&writer->json, writer->samples, NULL,
			    json_object_new_array_ext(writer->path.count));
	vec_for_each(frame, &writer->path)
		pp_json_add(&writer->json, stack, NULL, json_object_get(*frame));
	pp_json_add(&writer->json, writer->weights, NULL, json_object_new_uint64(self.weight));
	return 0;
}

static int leave_node(uint32_t node, void *ctx)
{
	((struct writer *)ctx)->path.count--;
	return 0;
}

static int add_profile(struct writer *writer, json_object *profiles, const struct pp_column *column)
{
	struct pp_json *json = &writer->json;
	json_object *profile = pp_json_add(json, profiles, NULL, json_object_new_object());

	pp_json_add_text(json, profile, "type", "sampled");
	pp_json_add_text(json, profile, "name", column->event->label);
	pp_json_add_text(json, profile, "unit",
			 column->event->flags & DB_EVENT_NANOSECONDS ? "nanoseconds" : "none");
	pp_json_add(json, profile, "startValue", json_object_new_uint64(0));
	pp_json_add(json, profile, "endValue", json_object_new_uint64(column->total.weight));
	writer->samples = pp_json_add(json, profile, "samples", json_object_new_array());
	writer->weights = pp_json_add(json, profile, "weights", json_object_new_array());
	return pp_tree_walk(&writer->tree, enter_node, leave_node, writer);
}

int pp_export_speedscope(const struct pp_export *export, struct error *err)
{
	struct pp_profile *profile = export->profile;
	const struct pp_report report = { .profile = profile };
	struct writer writer = { .json.root = json_object_new_object() };
	struct pp_json *json = &writer.json;
	json_object *shared, *profiles;
	int ret = pp_tree_build(&writer.tree, &report, &export->keys);

	pp_json_add_text(json, json->root, "$schema", SCHEMA);
	pp_json_add_text(json, json->root, "exporter", "opscope " OPSCOPE_VERSION);
	pp_json_add_text(json, json->root, "name",
			 *profile->machine.command ? profile->machine.command :
						     profile->sessions.items[0]);
	shared = pp_json_add(json, json->root, "shared", json_object_new_object());
	writer.frames = pp_json_add(json, shared, "frames", json_object_new_array());
	profiles = pp_json_add(json, json->root, "profiles", json_object_new_array());
	for (; !ret && writer.column < profile->columns.count; writer.column++)
		ret = add_profile(&writer, profiles, &profile->columns.items[writer.column]);
	map_for_each(slot, &writer.numbers)
		json_object_put(slot->value);
	map_free(&writer.numbers);
	vec_free(&writer.path);
	pp_tree_free(&writer.tree);
	json->failed |= ret != 0;
	return pp_json_finish(json, export->out, JSON_C_TO_STRING_PLAIN) ? error_nomem(err) : 0;
}
