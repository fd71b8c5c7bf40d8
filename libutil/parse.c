/* Strict conversion of typed numbers. */
#include "libutil/parse.h"

#include <ctype.h>
#include <strings.h>
#include <inttypes.h>

#define SEPARATORS ", \t\r\n"
#define MAX_SECONDS 1e9

int parse_u64(const char *text, int base, uint64_t min, uint64_t max, const char *what,
	      uint64_t *value, struct error *err)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, base);
	if (!isxdigit((unsigned char)*text) || *end)
		return error_set(err, EINVAL, "%s must be a whole number, not \"%s\"", what, text);
	if (errno || *value < min || *value > max)
		return error_set(err, ERANGE, "%s must be from %" PRIu64 " to %" PRIu64 ", not %s",
				 what, min, max, text);
	return 0;
}

int parse_seconds(const char *text, const char *what, uint64_t *ns, struct error *err)
{
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds >= 1e-9 && seconds <= MAX_SECONDS))
		return error_set(err, EINVAL,
				 "%s must be a positive number of seconds, such as 2.5, not \"%s\"",
				 what, text);
	*ns = seconds * NS_PER_SEC;
	return 0;
}

int parse_size(const char *text, const char *what, uint64_t *bytes, struct error *err)
{
	static const char units[] = "KMG";
	char *end;
	uint64_t number = strtoull(text, &end, 10);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	unsigned int shift = unit ? 10 * (unit - units + 1) : 0;
	const char *rest = unit ? end + 1 : end;

	if (!isdigit((unsigned char)*text) || *rest || !number ||
	    number > (uint64_t)INT64_MAX >> shift)
		return error_set(err, EINVAL,
				 "%s must be a size such as 512K, 64M or 2G, not \"%s\"", what,
				 text);
	*bytes = number << shift;
	return 0;
}

int parse_size_or_no(const char *text, const char *what, uint64_t *bytes, struct error *err)
{
	*bytes = 0;
	if (!strcasecmp(text, "no") || !strcmp(text, "0"))
		return 0;
	return parse_size(text, what, bytes, err);
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

void id_list_tidy(struct id_list *list)
{
	size_t kept = 0;

	vec_sort(list, compare_ids);
	vec_for_each(id, list)
		if (!kept || *id != list->items[kept - 1])
			list->items[kept++] = *id;
	list->count = kept;
}

int parse_range(const char *text, int base, uint64_t max, const char *what, uint64_t *first,
		uint64_t *last, struct error *err)
{
	const char *dash = *text ? strchr(text + 1, '-') : NULL;
	AUTO_FREE char *start = strndup(text, dash ? (size_t)(dash - text) : SIZE_MAX);
	int ret;

	if (!start)
		return error_nomem(err);
	ret = parse_u64(start, base, 0, max, what, first, err);
	if (ret)
		return ret;
	return parse_u64(dash ? dash + 1 : start, base, *first, max, what, last, err);
}

static int add_range(const char *item, uint32_t max, const char *what, struct id_list *list,
		     struct error *err)
{
	uint64_t first, last;
	int ret = parse_range(item, 10, max, what, &first, &last, err);

	if (ret)
		return ret;
	for (; first <= last; first++)
		if (vec_push(list, first))
			return error_nomem(err);
	return 0;
}

int parse_id_list(const char *text, uint32_t max, const char *what, struct id_list *list,
		  struct error *err)
{
	AUTO_FREE char *copy = strdup(text);
	char *rest, *item;

	if (!copy)
		return error_nomem(err);
	item = strtok_r(copy, SEPARATORS, &rest);
	if (!item)
		return error_set(err, EINVAL, "%s is missing: give a list such as 1,4-6", what);
	for (; item; item = strtok_r(NULL, SEPARATORS, &rest)) {
		int ret = add_range(item, max, what, list, err);

		if (ret)
			return ret;
	}
	id_list_tidy(list);
	return 0;
}

bool id_list_has(const struct id_list *list, uint32_t id)
{
	return list->count && bsearch(&id, list->items, list->count, sizeof(id), compare_ids);
}
