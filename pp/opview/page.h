/* The page, and the two ways of handing it to a browser. */
#ifndef PP_OPVIEW_PAGE_H
#define PP_OPVIEW_PAGE_H

#include "pp/opview/pool.h"

/* The HTML without data, and then a NUL. */
extern const char view_page[];

/* page.c. Writes the page with every run of @pool to @path, or to stdout for "-". */
int view_write_page(struct view_pool *pool, const char *path, struct error *err);
/* server.c. Prints its address, and serves until a signal ends it. @port 0 takes a free one. */
int view_serve(struct view_pool *pool, uint16_t port, struct error *err);

#endif
