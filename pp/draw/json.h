/* JSON output. docs/json.md is the schema of reports. */
#ifndef PP_DRAW_JSON_H
#define PP_DRAW_JSON_H

#include "libpp/query/selection.h"
#include "libutil/json.h"

/* Adds the machine, events, losses and notes, as the object @name. */
void pp_json_add_profile(json_object *parent, const char *name, const struct pp_selection *run);
/* Adds the members "keys" and "rows". */
void pp_json_add_table(json_object *parent, const struct pp_table *table);
/* A report's document, with the members that all have. With no @selection it has no "profile". */
json_object *pp_json_new_report(const char *view, const struct pp_selection *selection);

#endif
