/* Splits C, C++ or assembly into tokens, without its comments. Any bytes are valid input. */
#ifndef LIBPP_ADVICE_PORT_LEX_H
#define LIBPP_ADVICE_PORT_LEX_H

#include "libutil/must.h"

enum port_language {
	PORT_C, /* or C++ */
	PORT_GAS,
	PORT_NASM,
};

enum port_token_kind {
	PORT_END,
	PORT_WORD,
	PORT_NUMBER,
	PORT_STRING, /* with its quotes, as is a character */
	PORT_CHARACTER,
	PORT_SIGN,
};

struct port_token {
	const char *text; /* no NUL ends it */
	struct port_name *name; /* of a word; the caller's to set */
	uint32_t length;
	uint32_t line;
	enum port_token_kind kind;
	bool starts_line; /* continued lines are one */
};

struct port_lexer {
	const char *text;
	const char *at;
	enum port_language language;
	VEC(uint32_t) line_ends; /* offsets of the first byte of each next line */
	uint32_t lines_passed;
};

/* Joins the continued lines of @text in place. A NUL ends it, within 4 GB. */
void port_lexer_init(struct port_lexer *lexer, char *text, enum port_language language);
void port_lexer_free(struct port_lexer *lexer);
/* At the end it gives PORT_END, which starts a line, again and again. */
struct port_token port_lexer_next(struct port_lexer *lexer);

static inline bool port_token_is(const struct port_token *token, const char *text)
{
	return token->length && *token->text == *text && token->length == strlen(text) &&
	       !memcmp(token->text, text, token->length);
}

/* Whether it is one of @list, in which a space follows each: "if else ". */
bool port_token_is_in(const struct port_token *token, const char *list);
/* False unless it is an integer. */
bool port_token_integer(const struct port_token *token, int64_t *value);

#endif
