/* What source files say about architectures: their conditionals, their functions, and the marks of
 * code that is not portable. Each file is read once, with the headers that it includes, and all
 * share one table of names. Everything lives until port_tree_free().
 */
#ifndef LIBPP_ADVICE_PORT_TREE_H
#define LIBPP_ADVICE_PORT_TREE_H

#include "libpp/advice/port/cpus.h"
#include "libpp/advice/port/lex.h"
#include "libpp/profile/notes.h"
#include "libutil/map.h"

struct port_site;

struct port_place {
	struct port_file *file; /* NULL for none */
	uint32_t line;
};

/* One arm of a conditional. Each file also has one for all of itself. */
struct port_branch {
	struct port_conditional *conditional; /* NULL for the file's own */
	struct port_branch *parent;
	struct port_branch *next; /* of the conditional */
	const char *directive; /* as written, but shortened */
	uint32_t first, last;
	unsigned int builds; /* that may compile it */
	unsigned int taken; /* those that do, unless macros are set from outside */
	bool names_cpu; /* its own condition makes it special */
	bool is_guess; /* that it is taken, or one around it; or it rests on hearsay */
	/* These allow for the branches within it. */
	unsigned int served; /* the builds for which it has special code */
	unsigned int broken; /* those that meet an #error, or another's intrinsics */
	bool has_error; /* an #error of its own */
	bool has_code; /* and not only declarations and constants */
	bool is_elaborate; /* it has a loop or a call */
	bool diverts; /* it has a loop or a way out, so it may stand for what follows it */
	struct port_function *function; /* the last that it defines, or NULL */
	const struct port_name *wanted; /* a function or macro of its own that generic code uses */
	/* The judge's. */
	bool is_judged;
	struct port_site *verdict;
};

/* From an #if to its #endif. */
struct port_conditional {
	struct port_branch *branches;
	struct port_function *function; /* that it is within, or NULL */
	unsigned int served; /* as in its branches; also by one that is special and empty */
	unsigned int broken;
	bool is_hearsay; /* it tests a macro that is */
	bool is_direct; /* it tests a macro of an architecture's, or one that is named for it */
	bool has_generic_code; /* in a branch that is not special */
	struct port_site *site; /* the judge's */
};

/* Or a label in assembly. */
struct port_function {
	struct port_name *name;
	struct port_file *file;
	struct port_branch *branch;
	uint32_t first, last;
	unsigned int served;
	unsigned int called; /* the builds in which its own file mentions it */
	struct port_place special_use; /* a mention in another special branch */
	bool has_loop;
	/* The judge's. */
	const struct port_branch *shortcut; /* a special one that may stand for the rest of it */
	bool is_judged;
	struct port_site *site;
};

enum port_mark_kind {
	PORT_MARK_INTRINSIC,
	PORT_MARK_TYPE,
	PORT_MARK_HEADER,
	PORT_MARK_INLINE_ASSEMBLY,
	PORT_MARK_ASSEMBLY, /* the first instruction in a branch of an assembly file */
	/* These build everywhere, but do not mean the same. */
	PORT_MARK_CHAR,
	PORT_MARK_LONG_DOUBLE,
	PORT_MARK_PAGE,
	PORT_MARK_SOME_PAGE, /* its name leaves open whether it is the machine's */
	PORT_MARK_CACHE_LINE,
	PORT_MARK_ALIGNMENT,
};

struct port_mark {
	enum port_mark_kind kind;
	struct port_name *name;
	unsigned int builds; /* that have it; 0 if that is not known */
	unsigned int bytes; /* of a page or cache line */
	uint32_t line;
	/* The lines whose time is its own: its outermost loop, or all of a function that has none. */
	uint32_t first, last;
	struct port_branch *branch;
	struct port_function *function; /* may be NULL */
	/* The judge's. */
	struct port_site *site;
	size_t timed; /* 1 + the index of the last mark so far whose site takes its lines' time */
};

static inline bool port_mark_is_of_cpu(const struct port_mark *mark)
{
	return mark->kind < PORT_MARK_CHAR;
}

/* The definition of a macro whose code depends on the architecture. */
struct port_definition {
	struct port_place place;
	struct port_branch *branch;
	const struct port_definition *earlier;
};

struct port_expansion {
	uint32_t line;
	const struct port_definition *definition;
};

/* A number in each build. */
struct port_value {
	int64_t in[PORT_BUILDS];
	unsigned int unsure; /* the builds in which flags or unseen headers could change it */
	unsigned int unsigned_in; /* the builds in which its bits have no sign */
};

struct port_macro {
	struct port_value value;
	unsigned int defined;
	bool is_hearsay; /* it was set in a branch that is only guessed to be taken */
	const struct port_file *unit; /* the only one that sees it; NULL if it is a header's */
	struct port_macro *shadowed; /* the header's, which other units see; or NULL */
	const struct port_definition *definition;
};

struct port_name {
	const char *text;
	unsigned int intrinsic; /* the builds that have it as one */
	unsigned int vector_type;
	unsigned int defined; /* the builds in which the sources define it, in any way */
	struct port_macro *macro;
	struct port_function *function; /* the latest */
	struct port_place use; /* the latest */
	uint32_t uses;
	/* chars.c's: 1 for a plain char, 2 for a pointer to one, and so on; 0 for another type. */
	uint8_t char_level;
	uint8_t member_level;
	bool is_member;
};

/* Files, or functions, whose names differ only in the architectures that they name. */
struct port_twins {
	unsigned int builds;
	VEC(struct port_file *) files;
	struct port_function *functions[PORT_CPUS];
};

struct port_file {
	const char *path; /* without links */
	enum port_language language;
	bool is_header;
	bool is_searched; /* beneath one of --search-dirs */
	bool is_read;
	unsigned int translated; /* the builds for which it includes a header such as sse2neon.h */
	bool asks_page_size;
	bool maps_memory;
	/* Of x86's assembly: what its instructions and registers show. */
	bool has_32_bits;
	bool has_64_bits;
	unsigned int named; /* the builds that its name or its folder's names */
	struct port_twins *twins;
	struct port_file *namesake; /* an earlier one with its base name */
	/* These are in order of their lines. Branch 0 is the file's own, once it is read. */
	VEC(struct port_branch *) branches;
	VEC(struct port_function *) functions;
	VEC(struct port_mark) marks;
	VEC(struct port_expansion) expansions;
	VEC(struct port_place) includers;
	/* The judge's. */
	bool is_judged;
	struct port_site *verdict;
	struct port_site *site;
	const struct port_branch *switched; /* one that is off, if only such include it */
	unsigned int served_apart; /* by conditionals of one branch, outside functions */
};

/* Starts zeroed, but for the notes. */
struct port_tree {
	struct pp_notes *notes;
	VEC(struct port_file *) files;
	struct intern strings;
	struct intern words;
	VEC(struct port_name *) names; /* by the index of the word */
	/* Each by an address in the strings. */
	struct map by_path;
	struct map by_base_name;
	struct map twins;
	struct map listed_folders;
	VEC(void *) blocks;
	const struct port_file *unit; /* the outermost file that is being read */
	unsigned int include_depth;
};

/* tree.c */

void port_tree_free(struct port_tree *tree);
/* Zeroed memory. */
#define port_new(tree, type) ((type *)port_tree_allocate(tree, sizeof(type)))
void *port_tree_allocate(struct port_tree *tree, size_t size);
const char *port_format(struct port_tree *tree, const char *format, ...) PRINTF_LIKE(2, 3);
struct port_name *port_name_of(struct port_tree *tree, const char *text, size_t length);
struct port_twins *port_twins_of(struct port_tree *tree, const char *key);
/* Those of a function: in any file if it is named for an architecture, or else in its own. */
struct port_twins *port_function_twins(struct port_tree *tree, const struct port_function *function,
				       bool in_any_file);
/* For a file that was read. The innermost. */
struct port_branch *port_branch_at(struct port_place place);
/* NULL if there is none. */
struct port_function *port_function_at(struct port_place place);
/* How many of the file's marks, or expansions, are at its line or before it. */
size_t port_marks_up_to(struct port_place place);
size_t port_expansions_up_to(struct port_place place);

/* files.c */

/* Reads every source beneath @folders, which a NULL ends. Links to folders are not followed. */
int port_tree_search(struct port_tree *tree, char *const *folders, struct error *err);
/* Reads the file at @path, which has no links, and its twins. NULL if it is not such a source. */
struct port_file *port_tree_open(struct port_tree *tree, const char *path);
/* The searched file that @copy is an exact copy of, by name and contents; or NULL. */
struct port_file *port_tree_find_original(struct port_tree *tree, const char *copy);
/* What `#include "@name"` means in @from. NULL if it is not found, or is the system's. */
struct port_file *port_tree_include(struct port_tree *tree, const struct port_file *from,
				    const char *name, bool is_quoted);
/* Once. A file that cannot be read is a note, and counts as empty. */
void port_file_read(struct port_tree *tree, struct port_file *file);
bool port_path_is_header(const char *path);
/* Whether it is the compiler's or the system's, and so not for the user to change. */
bool port_path_is_system(const char *path);

/* directives.c */

/* Fills in @file from @text, which it changes. */
void port_file_scan(struct port_tree *tree, struct port_file *file, char *text);

#endif
