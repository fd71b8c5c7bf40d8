/* Symbol names as their programmers wrote them. */
#ifndef LIBSYM_DEMANGLE_H
#define LIBSYM_DEMANGLE_H

#include "libutil/error.h"

enum sym_demangle {
	SYM_DEMANGLE_NONE,
	SYM_DEMANGLE_NORMAL, /* C++ and Rust */
	/* Also shortens the C++ library's types, and gives Fortran's as module::procedure. */
	SYM_DEMANGLE_SMART,
};

/* The value of --demangle. */
int sym_demangle_parse(const char *word, enum sym_demangle *mode, struct error *err);
/* A string that the caller frees: a copy if @name is not mangled. A suffix such as "@plt" stays.
 * NULL without memory.
 */
char *sym_demangle(const char *name, enum sym_demangle mode);

#endif
