/* The keys that samples are grouped and filtered by: their names and their values. */
#ifndef LIBPP_QUERY_KEYS_H
#define LIBPP_QUERY_KEYS_H

#include "libpp/profile/profile.h"
#include "libpp/query/table.h"

#define PP_NO_ADDRESS UINT64_MAX

/* Two samples belong together if the text and the number are equal. */
struct pp_value {
	const char *text; /* the profile's copy, or NULL */
	uint64_t number;
	const void *object; /* what the form names below, or NULL */
};

/* What a value is made of, and so how it is shown and how it is matched across runs. */
enum pp_key_form {
	PP_FORM_NAME, /* text */
	PP_FORM_OPTIONAL_NAME, /* text, which may be missing; the number tells equal ones apart */
	PP_FORM_NUMBER, /* DB_ANY if there is none */
	PP_FORM_ADDRESS, /* PP_NO_ADDRESS if there is none */
	PP_FORM_TIME, /* ns since the start */
	PP_FORM_IMAGE, /* its name, and the struct pp_image if there is one */
	PP_FORM_FUNCTION, /* its title, and the struct pp_symbol if there is one */
	PP_FORM_FILE,
	PP_FORM_LINE, /* a file and a number */
};

/* What a value depends on. From PP_OF_ADDRESS on, that is the sample's code. */
enum pp_key_scope {
	PP_OF_THREAD,
	PP_OF_TIME,
	PP_OF_WAIT,
	PP_OF_CONTEXT,
	PP_OF_ADDRESS,
	PP_OF_SYMBOL,
	PP_OF_STACK,
};

struct pp_key {
	const char *name;
	/* NULL for a stored label of the key's name. */
	struct pp_value (*value)(const struct pp_profile *profile, const struct pp_sample *sample);
	const char *label; /* that @value needs kept apart, or NULL */
	enum pp_key_form form;
	enum pp_key_scope scope;
	const char *implies; /* a key that it means nothing without, or NULL */
	bool does_without_stacks; /* though it is of the stack, the sampled function tells most */
	bool names_variables; /* so a value may end in pp_variable_suffix() */
	bool is_internal; /* --by does not offer it */
};

/* Every key, then a row without a name. */
extern const struct pp_key pp_key_table[];
/* Keeps the column of "tid", but has no value. */
extern const struct pp_key pp_key_blank_tid;
/* "object", with one value for all pipes and one for all sockets. */
extern const struct pp_key pp_key_unnumbered_object;
#define PP_NUMBERED_OBJECTS TEXT_GLOBS("pipe:*", "socket:*")
/* NULL if there is none. */
const struct pp_key *pp_key_find(const char *name);

/* In the order of their columns. Starts zeroed. */
struct pp_keys {
	const struct pp_key *items[PP_MOST_LABELS];
	size_t count;
};

/* Appends @key, unless it is there. */
void pp_keys_add(struct pp_keys *keys, const struct pp_key *key);
bool pp_keys_has(const struct pp_keys *keys, const char *name);
/* Appends the keys of a user's comma list, and those that they imply. */
int pp_keys_parse(struct pp_keys *keys, const char *names, struct error *err);
/* The key of a user's word. */
int pp_key_parse(const struct pp_key **key, const char *name, struct error *err);
/* Appends just the keys of a list of our own. Returns @keys. */
struct pp_keys *pp_keys_append(struct pp_keys *keys, const char *names);
/* Such a list, to the end of the enclosing block. */
#define PP_KEYS(names) pp_keys_append(&(struct pp_keys){ .count = 0 }, names)
/* Those that --by offers, as "a, b, c". The caller frees it. */
char *pp_key_names(void);

static inline bool pp_key_needs_callers(const struct pp_key *key)
{
	return key->scope == PP_OF_STACK && !key->does_without_stacks;
}

void pp_key_add_needs(const struct pp_key *key, struct pp_needs *needs);
void pp_keys_add_needs(const struct pp_keys *keys, struct pp_needs *needs);
/* Whether a sample of format 1 keeps its number of waits apart by @key. */
bool pp_key_is_of_whole_waits(const struct pp_key *key);
/* Whether a region of a trace has a value for @key, as it has for those of its thread. */
bool pp_key_is_of_regions(const struct pp_key *key);

struct pp_value pp_key_value(const struct pp_key *key, const struct pp_profile *profile,
			     const struct pp_sample *sample);
struct pp_field pp_key_field(const struct pp_key *key);
/* These texts live as long as @profile. */
struct pp_cell pp_key_cell(const struct pp_key *key, const struct pp_profile *profile,
			   const struct pp_sample *sample);
/* The cell as a script would print it. */
const char *pp_key_text(const struct pp_key *key, const struct pp_profile *profile,
			const struct pp_sample *sample);
/* The same, but so that it can stand alone: "tid 7", "1.500 s". */
const char *pp_key_phrase(const struct pp_key *key, const struct pp_profile *profile,
			  const struct pp_sample *sample);

#endif
