/* Names for the memory that a sample touched. */
#ifndef LIBPP_PROFILE_MEMORY_H
#define LIBPP_PROFILE_MEMORY_H

#include "libpp/profile/profile.h"

/* Which memory served a load. @source is a union perf_mem_data_src. NULL if it does not say. */
const char *pp_memory_level(uint64_t source);
/* The variable, with what tells it from its namesakes; or the mapping. */
const char *pp_data_title(const struct pp_profile *profile, const struct pp_location *data);
/* The variable and the distance into it, or the mapping and the address. */
const char *pp_data_name(const struct pp_profile *profile, const struct pp_location *data);
/* The name of what it lies in. */
const char *pp_data_mapping(const struct pp_location *data);
/* The address at which its cache line begins, after the binary's name if it is in one. */
const char *pp_cache_line_name(const struct pp_profile *profile, const struct pp_location *data);

#endif
