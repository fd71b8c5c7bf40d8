/* Reads what `ocount --format=json` wrote: an object for each interval. */
#include <json-c/json_tokener.h>

#include "libutil/file.h"
#include "pp/opview/pool.h"

#define MAX_FILE_SIZE (64 << 20)
#define WHITE_SPACE " \t\r\n"

static bool has(json_object *object, const char *name, enum json_type type)
{
	return json_object_is_type(json_object_object_get(object, name), type);
}

static bool is_interval(json_object *interval)
{
	json_object *rows = json_object_object_get(interval, "rows");

	if (!has(interval, "rows", json_type_array) ||
	    !(has(interval, "time", json_type_double) || has(interval, "time", json_type_int)) ||
	    !has(interval, "duration_ns", json_type_int))
		return false;
	for (size_t i = 0; i < json_object_array_length(rows); i++)
		if (!has(json_object_array_get_idx(rows, i), "name", json_type_string))
			return false;
	return true;
}

static int add_intervals(json_object *list, json_tokener *tokener, const char *path,
			 const char *text, size_t size, struct error *err)
{
	size_t count = 0;

	for (size_t at = strspn(text, WHITE_SPACE); at < size; count++) {
		json_object *interval = json_tokener_parse_ex(tokener, text + at, size - at);

		/* ocount may be in the middle of writing it. */
		if (count && json_tokener_get_error(tokener) == json_tokener_continue)
			break;
		if (!is_interval(interval)) {
			json_object_put(interval);
			error_format(err, 0, "%s: record %zu is not an interval in ocount's JSON",
				     path, count + 1);
			error_remedy(err, "Write it with `ocount -i MS --format=json -f FILE`.");
			return -EINVAL;
		}
		json_add(list, NULL, interval);
		at += json_tokener_get_parse_end(tokener);
		at += strspn(text + at, WHITE_SPACE);
	}
	return 0;
}

int view_add_counters(json_object *root, const char *path, struct error *err)
{
	json_object *list = json_add_array(root, "counters");
	AUTO_FREE char *text = NULL;
	json_tokener *tokener;
	size_t size;
	int ret;

	if (!path)
		return 0;
	ret = file_read(AT_FDCWD, path, MAX_FILE_SIZE, &text, &size, err);
	if (ret)
		return ret;
	tokener = must(json_tokener_new());
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
	ret = add_intervals(list, tokener, path, text, size, err);
	json_tokener_free(tokener);
	return ret;
}
