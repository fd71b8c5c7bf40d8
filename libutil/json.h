/* JSON documents, for programs that stop when memory runs out: see must.h. */
#ifndef LIBUTIL_JSON_H
#define LIBUTIL_JSON_H

#include <json-c/json_object.h>

#include "libutil/util.h"

/* Each gives a value to @parent: an object, or an array if @name is NULL. */
json_object *json_add(json_object *parent, const char *name, json_object *value);
json_object *json_add_object(json_object *parent, const char *name);
json_object *json_add_array(json_object *parent, const char *name);
/* Users' text, with what is not printable UTF-8 escaped as in every other format. */
void json_add_text(json_object *parent, const char *name, const char *text);
void json_add_integer(json_object *parent, const char *name, uint64_t value);
void json_add_real(json_object *parent, const char *name, double value);
void json_add_flag(json_object *parent, const char *name, bool value);

/* Writes and frees a document. */
void json_write(json_object *root, FILE *out, bool is_indented);

#endif
