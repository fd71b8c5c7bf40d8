/* The library routines that rules know: by their exact names, and by the library that holds them. */
#ifndef LIBPP_ADVICE_ROUTINE_H
#define LIBPP_ADVICE_ROUTINE_H

#include "libpp/profile/names.h"

enum pp_routine {
	PP_ROUTINE_NONE,
	PP_ROUTINE_ALLOCATOR,
	PP_ROUTINE_COPY, /* or fill */
	PP_ROUTINE_TRANSFER, /* read(), write() and their kin, which only enter the kernel */
	PP_ROUTINE_SYNC, /* waits until data is on the disk */
	PP_ROUTINE_LOCK, /* waits only if another thread holds it */
	PP_ROUTINE_EVENT, /* a condition or poll(): waiting is its purpose, often for work */
	PP_ROUTINE_JOIN, /* waits for other threads or for clients, and never within a job */
	/* The kernel's. */
	PP_ROUTINE_ENTRY, /* what every system call passes through */
	PP_ROUTINE_SYSTEM_CALL,
	PP_ROUTINE_USER_COPY,
	PP_ROUTINE_FAULT,
};

#define PP_ROUTINES(name) (1U << PP_ROUTINE_##name)

/* Remembers its answers. A zeroed one is empty. */
struct pp_routines {
	struct map kinds; /* by the symbol's index */
	struct map linked; /* by image and row of the table */
};

enum pp_routine pp_routine_of(struct pp_routines *routines, const struct pp_symbol *symbol);
/* The innermost frame, at or above @frame, whose routine is among the PP_ROUTINES() of @wanted; or
 * NULL.
 */
const struct pp_frame *pp_routine_find(struct pp_routines *routines, const struct pp_frame *frame,
				       unsigned int wanted);
void pp_routines_free(struct pp_routines *routines);

/* The C library's function through which the program came to @frame, or NULL. */
const struct pp_symbol *pp_library_call(const struct pp_frame *frame);

#endif
