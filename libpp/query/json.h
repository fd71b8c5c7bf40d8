/* JSON output. docs/json.md is the schema of reports. */
#ifndef LIBPP_QUERY_JSON_H
#define LIBPP_QUERY_JSON_H

#include <json-c/json_object.h>

#include "libpp/query/table.h"

/* A document under construction, which remembers a lack of memory until it is written. */
struct pp_json {
	json_object *root;
	bool failed;
};

/* Gives @value to @parent: an object, or an array if @name is NULL. Returns @value, or NULL
 * after a failure, which may be passed on as a parent.
 */
json_object *pp_json_add(struct pp_json *json, json_object *parent, const char *name,
			 json_object *value);
/* Adds users' text, with what is not printable UTF-8 escaped as in every other format. */
void pp_json_add_text(struct pp_json *json, json_object *parent, const char *name,
		      const char *text);
void pp_json_add_real(struct pp_json *json, json_object *parent, const char *name, double value);
/* Adds the machine, events, losses and notes to the root, as the object @name. */
void pp_json_add_profile(struct pp_json *json, const char *name, const struct pp_profile *profile);
/* Adds the members "keys" and "rows". */
void pp_json_add_table(struct pp_json *json, json_object *parent, const struct pp_table *table);
/* Starts a report's document, with the members that all have. */
void pp_json_begin(struct pp_json *json, const char *view, const struct pp_profile *profile);
/* Writes and frees the document: 0 or -ENOMEM. @flags are json-c's. */
int pp_json_finish(struct pp_json *json, FILE *out, int flags);

int pp_json_write_table(const struct pp_table *table, const struct pp_output *output);

#endif
