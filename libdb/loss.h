/* The causes of loss: what each is called, and what cures it. Every tool takes its words from here. */
#ifndef LIBDB_LOSS_H
#define LIBDB_LOSS_H

#include "libdb/format.h"
#include "libutil/util.h"

struct db_loss_name {
	const char *key; /* in CSV and JSON */
	const char *text; /* after a number, in a sentence */
	const char *remedy; /* a sentence */
	bool counts_samples;
};

/* Also answers for a cause that only a later release knows. */
const struct db_loss_name *db_loss_name(uint32_t cause);

#endif
