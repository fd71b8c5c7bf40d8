/* Draws the findings of opadvise. */
#ifndef PP_DRAW_ADVICE_H
#define PP_DRAW_ADVICE_H

#include "libpp/advice/advice.h"
#include "pp/draw/json.h"

void pp_advice_write_text(const struct pp_advice *advice, FILE *out);
/* Adds the array "findings" of docs/advice.md to the object @parent. */
void pp_advice_add_json(const struct pp_advice *advice, json_object *parent);

#endif
