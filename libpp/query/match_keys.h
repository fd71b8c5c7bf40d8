/* Keys whose values two runs of one program do not share, such as the numbers of threads. */
#ifndef LIBPP_QUERY_MATCH_KEYS_H
#define LIBPP_QUERY_MATCH_KEYS_H

#include "libpp/query/keys.h"
#include "libpp/query/selection.h"

/* For a comparison: replaces each such key by a coarser one, or notes that its rows will not pair. */
void pp_match_keys(const struct pp_selection *selection, struct pp_keys *keys);
/* That note alone, for a key that may hold a temporary name or an address. Any selection will do. */
void pp_match_note_passing_names(const struct pp_selection *selection, const struct pp_key *key);

#endif
