/* The runs that a page can show, and the documents that it reads them from. */
#ifndef PP_OPVIEW_POOL_H
#define PP_OPVIEW_POOL_H

#include "pp/options.h"
#include "pp/opview/machine.h"
#include "pp/opview/run.h"

/* A document: JSON, compressed by zlib. The holder frees the bytes. */
struct view_document {
	uint8_t *bytes;
	size_t size;
};

struct view_entry {
	char *name;
	const struct pp_spec *spec; /* NULL: the options', but in the session of this name */
};

/* The caller fills in the first part. */
struct view_pool {
	const struct options *options;
	struct view_content content;
	struct view_machine machine;
	const char *counters; /* a file of ocount's, or NULL */
	const char *saved; /* a glob for the other sessions to offer, or NULL */
	bool is_live;

	VEC(struct view_entry) entries; /* the first is shown first */
	char *scratch; /* holds what was fetched */
};

/* Finds the runs afresh, and gives the document that lists them. */
int view_pool_index(struct view_pool *pool, struct view_document *document, struct error *err);
/* The run of one entry. Unless @must_load, a run that cannot be read gives a document that says
 * why; but a lost link is a failure, as it says nothing of the run.
 */
int view_pool_run(struct view_pool *pool, const struct view_entry *entry, bool is_brief,
		  bool must_load, struct view_document *document, struct error *err);
/* Copies the options' session from the machine to the local folder @dir. */
int view_pool_fetch(const struct view_pool *pool, const char *dir, struct error *err);
void view_pool_free(struct view_pool *pool);

/* counters.c. Adds the array "counters": the intervals in ocount's file @path. */
int view_add_counters(json_object *root, const char *path, struct error *err);

#endif
