/* Rewrites an OProfile sample file from another machine's layout to this one's. */
#ifndef LIBDB_OPROFILE_ABI_H
#define LIBDB_OPROFILE_ABI_H

#include "libutil/error.h"

struct db_oprofile_abi;

/* @text is a session's abi file. The caller frees *@out with free(). */
int db_oprofile_abi_parse(struct db_oprofile_abi **out, const char *text, struct error *err);
bool db_oprofile_abi_is_native(const struct db_oprofile_abi *abi);
/* The input is untrusted. The caller frees *@out. */
int db_oprofile_convert(const struct db_oprofile_abi *abi, const void *in, size_t in_size,
			void **out, size_t *out_size, struct error *err);

#endif
