/* Splits, joins and frees lists of words. */
#include "libpp/profile/words.h"

#include "libutil/text.h"

void pp_words_add(struct pp_words *words, const char *word)
{
	must(vec_reserve(words, words->count + 2));
	words->items[words->count++] = must(strdup(word));
	words->items[words->count] = NULL;
}

void pp_words_split(struct pp_words *words, const char *list)
{
	AUTO_FREE char *item = must_allocate(char, strlen(list) + 1);
	size_t length = 0;

	for (const char *at = list;; at++) {
		if (at[0] == '\\' && at[1] == ',') {
			item[length++] = *++at;
		} else if (*at == ' ' && !length && at > list) {
			continue;
		} else if (*at && *at != ',') {
			item[length++] = *at;
		} else if (length) {
			item[length] = '\0';
			length = 0;
			pp_words_add(words, item);
		}
		if (!*at)
			return;
	}
}

bool pp_words_has(const struct pp_words *words, const char *word)
{
	vec_for_each(item, words)
		if (!strcmp(*item, word))
			return true;
	return false;
}

char *pp_words_join(const struct pp_words *words, const char *separator)
{
	return must(text_join((const char *const *)words->items, separator));
}

void pp_words_free(struct pp_words *words)
{
	vec_for_each(item, words)
		free(*item);
	vec_free(words);
}

void pp_lists_split(struct pp_words *words, char *const *lists)
{
	for (; lists && *lists; lists++)
		pp_words_split(words, *lists);
}

void pp_lists_free(char **lists)
{
	for (char **list = lists; list && *list; list++)
		free(*list);
	free(lists);
}
