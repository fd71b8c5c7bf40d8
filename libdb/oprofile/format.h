/* Within libdb: the insides and the names of OProfile's sample files. */
#ifndef LIBDB_OPROFILE_FORMAT_H
#define LIBDB_OPROFILE_FORMAT_H

#include "libdb/oprofile/oprofile.h"
#include "libdb/writer.h"

#define DB_OPROFILE_MAGIC "DAE\n"
#define DB_OPROFILE_VERSION 0x13
/* Written by 0.9.9. Its header is longer, and differs only after callee_is_kernel. */
#define DB_OPROFILE_OLD_VERSION 0x12
#define DB_OPROFILE_OLD_HEADER_SIZE 88

/* After the header come this, `size` slots and `size` buckets of 32 bits. */
struct db_oprofile_table {
	uint32_t size; /* a power of two */
	uint32_t used; /* counting slot 0, which stays empty */
	uint32_t reserved[6];
};

struct db_oprofile_slot {
	uint64_t key;
	uint32_t count;
	uint32_t next;
};

/* name.c. Parses a path within a session; the result points into @path, which it
 * changes. False if it is not a sample file's.
 */
bool db_oprofile_name_parse(struct db_oprofile_name *name, char *path);
/* The reverse. The caller frees it. NULL without memory. */
char *db_oprofile_name_format(const struct db_oprofile_name *name);

/* jit.c. Adds the functions of the JIT object @path that lie in the anonymous @image,
 * which is record @id. Having no such file is no error.
 */
int db_oprofile_add_jit_symbols(struct db_writer *writer, const char *path, db_id id,
				const struct db_image *image, struct error *err);

#endif
