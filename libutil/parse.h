/* Numbers and lists of numbers, as people type them. @what names the value in the error. */
#ifndef LIBUTIL_PARSE_H
#define LIBUTIL_PARSE_H

#include "libutil/error.h"
#include "libutil/vec.h"

/* CPU or process numbers: ascending, with no repeats. */
struct id_list {
	uint32_t *items;
	size_t count;
	size_t capacity;
};

#define MAX_CPU_ID 8191
#define MAX_PID 4194304

/* A whole string. With @base 0 it may be decimal, 0x hexadecimal or 0 octal. */
int parse_u64(const char *text, int base, uint64_t min, uint64_t max, const char *what,
	      uint64_t *value, struct error *err);
/* A positive number of seconds, with an optional fraction. */
int parse_seconds(const char *text, const char *what, uint64_t *ns, struct error *err);
/* A positive size, with an optional K, M or G (powers of 1024). */
int parse_size(const char *text, const char *what, uint64_t *bytes, struct error *err);
/* The same, but "no" and "0" give 0. */
int parse_size_or_no(const char *text, const char *what, uint64_t *bytes, struct error *err);
/* One number, or two with a dash between them. */
int parse_range(const char *text, int base, uint64_t max, const char *what, uint64_t *first,
		uint64_t *last, struct error *err);
/* Adds a list such as "0,2-5" to @list. Commas or white space part the items. */
int parse_id_list(const char *text, uint32_t max, const char *what, struct id_list *list,
		  struct error *err);
/* Sorts the list and drops repeats, after numbers were pushed onto it. */
void id_list_tidy(struct id_list *list);
bool id_list_has(const struct id_list *list, uint32_t id);

#endif
