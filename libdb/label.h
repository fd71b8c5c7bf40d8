/* Writes and reads the labels of samples: see struct db_label. */
#ifndef LIBDB_LABEL_H
#define LIBDB_LABEL_H

#include "libdb/part.h"
#include "libdb/writer.h"

/* The set @labels, which may be 0, with one more. 0 if @value is, or if the file has no room. */
db_id db_label_add(struct db_writer *writer, db_id labels, const char *key, db_id value);
db_id db_label_add_text(struct db_writer *writer, db_id labels, const char *key, const char *text);

/* The value of @key for the samples of @context: its own, or else its thread's. 0 if it has none,
 * or one that is not of @type.
 */
db_id db_label_find(const struct db_part *part, db_id context, const char *key, enum db_type type);

#endif
