/* Builds and writes JSON documents. */
#include "libutil/json.h"

#include "libutil/must.h"
#include "libutil/text.h"

json_object *json_add(json_object *parent, const char *name, json_object *value)
{
	must(value);
	if (name)
		must(json_object_object_add(parent, name, value));
	else
		must(json_object_array_add(parent, value));
	return value;
}

json_object *json_add_object(json_object *parent, const char *name)
{
	return json_add(parent, name, json_object_new_object());
}

json_object *json_add_array(json_object *parent, const char *name)
{
	return json_add(parent, name, json_object_new_array());
}

void json_add_text(json_object *parent, const char *name, const char *text)
{
	AUTO_FREE char *printable = must(text_printable(text));

	json_add(parent, name, json_object_new_string(printable));
}

void json_add_integer(json_object *parent, const char *name, uint64_t value)
{
	json_add(parent, name, json_object_new_uint64(value));
}

void json_add_real(json_object *parent, const char *name, double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.10g", value);
	json_add(parent, name, json_object_new_double_s(value, text));
}

void json_add_flag(json_object *parent, const char *name, bool value)
{
	json_add(parent, name, json_object_new_boolean(value));
}

void json_write(json_object *root, FILE *out, bool is_indented)
{
	int flags = JSON_C_TO_STRING_NOSLASHESCAPE;

	if (is_indented)
		flags |= JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED;
	fputs(must(json_object_to_json_string_ext(root, flags)), out);
	fputc('\n', out);
	json_object_put(root);
}
