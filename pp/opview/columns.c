/* Writes tables without a json_object for each cell. */
#include "pp/opview/columns.h"

#include <inttypes.h>

void view_table_init(struct view_table *table, const char *const *names)
{
	*table = (struct view_table){ .names = names };
	while (names[table->width])
		table->width++;
}

int64_t view_table_add(struct view_table *table, const int64_t *row)
{
	size_t index = table->cells.count / table->width;

	if (vec_reserve(&table->cells, table->cells.count + table->width)) {
		table->failed = true;
		return VIEW_NONE;
	}
	memcpy(table->cells.items + table->cells.count, row, table->width * sizeof(*row));
	table->cells.count += table->width;
	return index;
}

static char *column_text(const struct view_table *table, size_t column)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	fputc('[', out);
	for (size_t at = column; at < table->cells.count; at += table->width)
		fprintf(out, "%s%" PRId64, at == column ? "" : ",", table->cells.items[at]);
	fputc(']', out);
	if (!(ferror(out) | fclose(out)))
		return text;
	free(text);
	return NULL;
}

/* Adds @text, which is JSON already, and frees it. NULL stands for a lack of memory. */
static void adopt_text(struct pp_json *json, json_object *parent, const char *name, char *text)
{
	json_object *value = text ? json_object_new_object() : NULL;

	if (value)
		json_object_set_serializer(value, json_object_userdata_to_json_string, text,
					   json_object_free_userdata);
	else
		free(text);
	pp_json_add(json, parent, name, value);
}

void view_table_finish(struct view_table *table, struct pp_json *json, json_object *parent,
		       const char *name)
{
	json_object *object = pp_json_add(json, parent, name, json_object_new_object());

	json->failed |= table->failed;
	for (size_t i = 0; i < table->width; i++)
		adopt_text(json, object, table->names[i], column_text(table, i));
	vec_free(&table->cells);
}

void view_json_add_problem(struct pp_json *json, json_object *parent, const struct error *problem)
{
	json_object *object = pp_json_add(json, parent, "problem", json_object_new_object());

	pp_json_add_text(json, object, "text", problem->text);
	pp_json_add_text(json, object, "remedy", problem->remedy);
}
