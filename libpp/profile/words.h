/* Lists of words from a command line. */
#ifndef LIBPP_PROFILE_WORDS_H
#define LIBPP_PROFILE_WORDS_H

#include "libutil/must.h"

/* Strings that the list owns. A NULL follows the last one, unless the list is empty. */
struct pp_words {
	char **items;
	size_t count;
	size_t capacity;
};

void pp_words_add(struct pp_words *words, const char *word);
/* Adds the items of a comma list, in which "\," is a comma. Spaces after a comma are dropped. */
void pp_words_split(struct pp_words *words, const char *list);
bool pp_words_has(const struct pp_words *words, const char *word);
/* The caller frees the result. */
char *pp_words_join(const struct pp_words *words, const char *separator);
void pp_words_free(struct pp_words *words);

/* For what popt collects for a POPT_ARG_ARGV option, which may be NULL: comma lists. */
void pp_lists_split(struct pp_words *words, char *const *lists);
void pp_lists_free(char **lists);

#endif
