/* What the parts of the scanner share while one file is read. */
#ifndef LIBPP_ADVICE_PORT_SCAN_H
#define LIBPP_ADVICE_PORT_SCAN_H

#include "libpp/advice/port/tree.h"

/* A statement up to its ; { or }, a line of assembly, or a directive. A directive within a
 * statement parts it in two.
 */
struct port_tokens {
	struct port_token *items;
	size_t count;
	size_t capacity;
};

/* Outside the list, this gives a PORT_END. */
static inline const struct port_token *port_token_at(const struct port_tokens *tokens, ssize_t at)
{
	static const struct port_token none = { .text = "" };

	return at >= 0 && (size_t)at < tokens->count ? &tokens->items[at] : &none;
}

static inline bool port_is(const struct port_tokens *tokens, ssize_t at, const char *text)
{
	return port_token_is(port_token_at(tokens, at), text);
}

static inline bool port_is_in(const struct port_tokens *tokens, ssize_t at, const char *list)
{
	return port_token_is_in(port_token_at(tokens, at), list);
}

/* Where the code has got to. Each branch of a conditional starts from the same one. */
struct port_position {
	struct port_function *function;
	uint32_t braces;
	uint32_t parentheses;
	uint32_t function_braces; /* outside it */
	/* The outermost loop. */
	uint32_t loop_line; /* 0 if there is none */
	uint32_t loop_braces;
	/* What may be the head of a function. */
	struct port_token head;
	bool is_head_complete;
	struct port_token previous;
};

/* A variable's type before a declaration hid it. */
struct port_hidden {
	struct port_name *name;
	uint8_t char_level;
	uint32_t braces;
};

struct port_scanner {
	struct port_tree *tree;
	struct port_file *file;
	struct port_branch *branch;
	struct port_position position;
	bool is_in_macro;
	size_t settled_marks; /* those whose lines are known */
	VEC(struct port_hidden) hidden;
};

/* condition.c */

/* The builds in which a condition holds, unless macros are set from outside, and those in doubt. */
struct port_truth {
	unsigned int holds;
	unsigned int unsure;
};

/* The value of the tokens from @first on. What is no expression is unsure. */
struct port_value port_evaluate(const struct port_tree *tree, const struct port_tokens *tokens,
				size_t first);
struct port_truth port_value_truth(const struct port_value *value);
struct port_truth port_is_defined(const struct port_tree *tree, const struct port_name *name);
/* NULL unless the file that is being read sees one. */
struct port_macro *port_macro_of(const struct port_tree *tree, const struct port_name *name);

/* structure.c */

/* Follows functions and loops, and finds the marks. */
void port_scan_statement(struct port_scanner *scanner, const struct port_tokens *tokens);
void port_scan_assembly(struct port_scanner *scanner, const struct port_tokens *tokens);
/* Notes the names that the body of a macro mentions. */
void port_scan_uses(struct port_scanner *scanner, const struct port_tokens *tokens);

/* marks.c, chars.c and sizes.c */

struct port_mark *port_mark_add(struct port_scanner *scanner, enum port_mark_kind kind,
				uint32_t line, struct port_name *name, unsigned int builds);
/* Each looks for a mark that begins at token @at. */
void port_find_char(struct port_scanner *scanner, const struct port_tokens *tokens, size_t at);
void port_find_size(struct port_scanner *scanner, const struct port_tokens *tokens, size_t at);
/* Every kind of mark, at every word. */
void port_find_marks(struct port_scanner *scanner, const struct port_tokens *tokens);
/* The name of the first register or instruction in @text that tells the architecture, or NULL. */
struct port_name *port_telling_word(struct port_tree *tree, const char *text, size_t length);
/* Notes which of the names that a statement declares are plain chars. */
void port_declare(struct port_scanner *scanner, const struct port_tokens *tokens);
/* Forgets those that were declared within @braces braces or more. */
void port_leave_scope(struct port_scanner *scanner, uint32_t braces);

#endif
