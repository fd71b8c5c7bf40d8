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

	for (size_t i = 0; i < table->width; i++)
		must_push(&table->cells, row[i]);
	return index;
}

/* The object is written as the text that it holds. */
static json_object *column_of(const struct view_table *table, size_t column)
{
	json_object *object = must(json_object_new_object());
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	fputc('[', out);
	for (size_t at = column; at < table->cells.count; at += table->width)
		must(fprintf(out, "%s%" PRId64, at == column ? "" : ",", table->cells.items[at]));
	fputc(']', out);
	must(fclose(out));
	json_object_set_serializer(object, json_object_userdata_to_json_string, text,
				   json_object_free_userdata);
	return object;
}

void view_table_finish(struct view_table *table, json_object *parent, const char *name)
{
	json_object *object = json_add_object(parent, name);

	for (size_t i = 0; i < table->width; i++)
		json_add(object, table->names[i], column_of(table, i));
	vec_free(&table->cells);
}

void view_json_add_problem(json_object *parent, const struct error *problem)
{
	json_object *object = json_add_object(parent, "problem");

	json_add_text(object, "text", problem->text);
	json_add_text(object, "remedy", problem->remedy);
}
