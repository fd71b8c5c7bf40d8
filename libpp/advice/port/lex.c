/* The tokens of C, C++ and assembly. */
#include "libpp/advice/port/lex.h"

#include <ctype.h>

#include "libutil/text.h"

#define LONGEST_INTEGER 63 /* characters */

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LONGEST_RAW_DELIMITER 16

/* Compilers end a line at LF, at CR LF and at CR. */
static size_t line_end_length(const char *at)
{
	if (at[0] == '\r' && at[1] == '\n')
		return 2;
	return *at == '\r' || *at == '\n' ? 1 : 0;
}

void port_lexer_init(struct port_lexer *lexer, char *text, enum port_language language)
{
	const char *from = text;
	char *to = text;

	*lexer = (struct port_lexer){ .text = text, .at = text, .language = language };
	if (text_starts_with(text, BYTE_ORDER_MARK))
		from += strlen(BYTE_ORDER_MARK);
	while (*from) {
		const char *end = *from == '\\' ? from + 1 + strspn(from + 1, " \t") : from;
		size_t length = line_end_length(end);

		if (!length) {
			*to++ = *from++;
			continue;
		}
		if (end == from)
			*to++ = '\n';
		must_push(&lexer->line_ends, to - text);
		from = end + length;
	}
	*to = '\0';
}

void port_lexer_free(struct port_lexer *lexer)
{
	vec_free(&lexer->line_ends);
}

static bool is_in_word(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' || c & 0x80;
}

static bool opens_line_comment(const struct port_lexer *lexer, const char *at, bool starts_line)
{
	if (lexer->language == PORT_NASM)
		return *at == ';';
	if (lexer->language == PORT_GAS && !starts_line && *at == '#')
		return isspace((unsigned char)at[1]);
	return at[0] == '/' && at[1] == '/';
}

/* Returns whether what follows starts a line. */
static bool skip_blanks(struct port_lexer *lexer)
{
	bool starts_line = lexer->at == lexer->text;
	const char *at = lexer->at;

	for (;;) {
		if (isspace((unsigned char)*at)) {
			starts_line |= *at == '\n';
			at++;
		} else if (opens_line_comment(lexer, at, starts_line)) {
			at = strchrnul(at, '\n');
		} else if (at[0] == '/' && at[1] == '*') {
			const char *end = strstr(at + 2, "*/");

			at = end ? end + 2 : strchr(at, '\0');
		} else {
			break;
		}
	}
	lexer->at = at;
	return starts_line || !*at;
}

/* One that is not closed, such as an apostrophe in an #error, ends with its line. */
static const char *end_of_quoted(const char *at)
{
	char quote = *at++;

	for (; *at && *at != '\n'; at++) {
		if (*at == quote)
			return at + 1;
		if (*at == '\\' && at[1])
			at++;
	}
	return at;
}

static const char *end_of_raw_string(const char *quote)
{
	const char *delimiter = quote + 1, *at;
	size_t length = 0;

	while (length < LONGEST_RAW_DELIMITER && !strchr("()\\ \n", delimiter[length]))
		length++;
	if (delimiter[length] != '(')
		return end_of_quoted(quote);
	for (at = delimiter + length; *at; at++)
		if (*at == ')' && !strncmp(at + 1, delimiter, length) && at[length + 1] == '"')
			return at + length + 2;
	return at;
}

static const char *end_of_number(const char *at)
{
	for (at++;; at++) {
		bool is_exponent = (*at == '+' || *at == '-') && strchr("eEpP", at[-1]);
		bool is_separator = *at == '\'' && is_in_word(at[1]);

		if (!is_in_word(*at) && *at != '.' && !is_exponent && !is_separator)
			return at;
	}
}

static const char *end_of_sign(const char *at)
{
	const struct port_token pair = { .text = at, .length = 2 };

	if (at[1] && strchr("&|=<>+-:#", at[1]) &&
	    port_token_is_in(&pair, "&& || == != <= >= << >> -> ++ -- += -= :: ## "))
		return at + 2;
	return at + 1;
}

/* Sets the kind, and returns the end. */
static const char *read_token(struct port_token *token)
{
	const char *at = token->text;

	if (isdigit((unsigned char)*at)) {
		token->kind = PORT_NUMBER;
		return end_of_number(at);
	}
	if (*at == '"' || *at == '\'') {
		token->kind = *at == '"' ? PORT_STRING : PORT_CHARACTER;
		return end_of_quoted(at);
	}
	if (!is_in_word(*at)) {
		token->kind = PORT_SIGN;
		return end_of_sign(at);
	}
	while (is_in_word(*at))
		at++;
	token->kind = PORT_WORD;
	token->length = at - token->text;
	if (*at != '"' || !port_token_is_in(token, "R LR uR UR u8R "))
		return at;
	token->kind = PORT_STRING;
	return end_of_raw_string(at);
}

struct port_token port_lexer_next(struct port_lexer *lexer)
{
	struct port_token token = { .starts_line = skip_blanks(lexer) };

	token.text = lexer->at;
	while (lexer->lines_passed < lexer->line_ends.count &&
	       lexer->text + lexer->line_ends.items[lexer->lines_passed] <= token.text)
		lexer->lines_passed++;
	token.line = lexer->lines_passed + 1;
	if (*token.text)
		lexer->at = read_token(&token);
	token.length = lexer->at - token.text;
	return token;
}

bool port_token_is_in(const struct port_token *token, const char *list)
{
	if (!token->length)
		return false;
	for (const char *end; *list; list = end + 1) {
		end = strchr(list, ' ');
		if (*list == *token->text && end - list == token->length &&
		    !memcmp(list, token->text, token->length))
			return true;
	}
	return false;
}

bool port_token_integer(const struct port_token *token, int64_t *value)
{
	char digits[LONGEST_INTEGER + 1], *end;
	size_t count = 0;

	if (token->kind != PORT_NUMBER || token->length > LONGEST_INTEGER)
		return false;
	for (size_t i = 0; i < token->length; i++)
		if (token->text[i] != '\'')
			digits[count++] = token->text[i];
	digits[count] = '\0';
	*value = strtoull(digits, &end, 0);
	return strspn(end, "uUlL") == strlen(end);
}
