/* Names for what a sample touched or waited for. */
#ifndef LIBPP_PROFILE_PLACES_H
#define LIBPP_PROFILE_PLACES_H

#include "libpp/profile/profile.h"

/* What a sample that is no wait has in place of an enum db_wait_kind. */
#define PP_RUNNING DB_WAIT_END

/* @kind is an enum db_wait_kind, or PP_RUNNING. */
const char *pp_wait_name(unsigned int kind);
/* Which memory served a load. @source is a union perf_mem_data_src. NULL if it does not say. */
const char *pp_memory_level(uint64_t source);

/* The variable and the distance into it, or the mapping and the address. NULL without memory. */
const char *pp_data_name(struct pp_profile *profile, const struct pp_location *data);
/* The address at which its cache line begins. */
uint64_t pp_data_line(const struct pp_profile *profile, const struct pp_location *data);

#endif
