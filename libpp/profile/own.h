/* Tells the program's own code from that of the system, its runtimes and their headers. */
#ifndef LIBPP_PROFILE_OWN_H
#define LIBPP_PROFILE_OWN_H

#include "libpp/profile/profile.h"

/* Whether it is the system's, or the library of a language or its compiler. */
bool pp_image_is_runtime(const struct pp_image *image);
/* Whether @path is a header of the system or of a compiler, or in a language's own library. */
bool pp_source_is_system(const char *path);
/* Whether its image, or all of its source, is one of those. */
bool pp_location_is_system(const struct pp_location *location);

/* The innermost line of @address, inlined calls included, that is not the system's; or zeroed. */
struct sym_line pp_own_line_at(const struct pp_image *image, uint64_t address);
struct sym_line pp_location_own_line(const struct pp_location *location);

/* The frame, at or above @frame, that its work is done for: the innermost of the program's own
 * Python or Java, or else of their libraries; or the innermost with a line of its own in
 * @executable, or else outside the runtimes, or else outside the system's images. Functions that
 * only wait on their caller's behalf are passed over. NULL if there is none.
 */
const struct pp_frame *pp_stack_own_frame(const struct pp_frame *frame,
					  const struct pp_image *executable);
/* The location of that frame in a sample's stack, or NULL. */
const struct pp_location *pp_stack_own_location(const struct pp_sample *sample);

#endif
