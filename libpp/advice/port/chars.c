/* Finds plain chars that are compared with a negative value. It knows types only from declarations
 * that spell them out, and stays silent in doubt.
 */
#include "libpp/advice/port/scan.h"

#define QUALIFIERS "const volatile restrict __restrict __restrict__ "
#define NOT_TYPES "return else case goto sizeof do new delete throw struct union enum class "
#define COMPARISONS "== != < > <= >= "
/* What may stand beside a comparison without binding more tightly. */
#define BEFORE_COMPARISON "( && || ? : = , return "
#define AFTER_COMPARISON ") && || ? : ; , "
#define FARTHEST 64 /* tokens */

/* The index of the bracket that matches the one at @at, which lies in @direction; or -1. */
static ssize_t match_bracket(const struct port_tokens *tokens, ssize_t at, int direction)
{
	int open = 0;

	for (int step = 0; step < FARTHEST; step++, at += direction) {
		if (port_is_in(tokens, at, "( [ "))
			open += direction;
		else if (port_is_in(tokens, at, ") ] "))
			open -= direction;
		if (!open)
			return at;
	}
	return -1;
}

/* Whether the type that ends at @at is char, with neither sign. */
static bool is_plain_char(const struct port_tokens *tokens, ssize_t at)
{
	if (!port_is(tokens, at, "char"))
		return false;
	while (port_is_in(tokens, at - 1, QUALIFIERS "static register "))
		at--;
	return !port_is_in(tokens, at - 1, "signed unsigned __signed__ ");
}

static void declare(struct port_scanner *scanner, struct port_name *name, uint8_t level,
		    bool is_parameter)
{
	const struct port_position *position = &scanner->position;
	struct port_hidden hidden = { .name = name,
				      .char_level = name->char_level,
				      .braces = position->braces };

	/* A member counts only if all of its name are alike. */
	if (!position->function && position->braces && !is_parameter) {
		name->member_level = !name->is_member || name->member_level == level ? level : 0;
		name->is_member = true;
	}
	if (!level && !name->char_level)
		return;
	if (is_parameter && !position->function)
		hidden.braces++;
	must_push(&scanner->hidden, hidden);
	name->char_level = level;
}

void port_leave_scope(struct port_scanner *scanner, uint32_t braces)
{
	for (; scanner->hidden.count; scanner->hidden.count--) {
		const struct port_hidden *hidden =
			&scanner->hidden.items[scanner->hidden.count - 1];

		if (hidden->braces < braces)
			break;
		hidden->name->char_level = hidden->char_level;
	}
}

/* Where the type of a name at @at would end. *@stars gets those in between. */
static ssize_t end_of_type(const struct port_tokens *tokens, ssize_t at, uint8_t *stars)
{
	*stars = 0;
	for (at--; port_is_in(tokens, at, "* & " QUALIFIERS); at--)
		if (port_is(tokens, at, "*"))
			(*stars)++;
	return at;
}

void port_declare(struct port_scanner *scanner, const struct port_tokens *tokens)
{
	int depth = 0, list_depth = -1; /* of parentheses: here, and around the latest type */
	bool is_char = false;

	for (size_t at = 0; at < tokens->count; at++) {
		uint8_t stars;
		ssize_t type;

		if (port_is(tokens, at, "(")) {
			depth++;
		} else if (port_is(tokens, at, ")")) {
			if (depth == list_depth)
				list_depth = -1;
			depth--;
		}
		if (!tokens->items[at].name || !port_is_in(tokens, at + 1, "= ; , ) [ : "))
			continue;
		type = end_of_type(tokens, at, &stars);
		if ((port_token_at(tokens, type)->name && !port_is_in(tokens, type, NOT_TYPES)) ||
		    (port_is(tokens, type, ">") && !scanner->position.function)) {
			is_char = is_plain_char(tokens, type);
			list_depth = depth;
		} else if (!port_is(tokens, type, ",") || depth != list_depth) {
			continue;
		}
		for (ssize_t next = at + 1; next > 0 && port_is(tokens, next, "["); stars++)
			next = match_bracket(tokens, next, 1) + 1;
		declare(scanner, tokens->items[at].name, is_char ? stars + 1 : 0, depth > 0);
	}
}

/* The tokens of an operand. */
struct operand {
	ssize_t first;
	ssize_t last;
};

/* Takes in the members before a name, and the subscripts after it. Returns how many of those. */
static int take_postfixes(const struct port_tokens *tokens, struct operand *operand)
{
	int subscripts = 0;

	while (port_is_in(tokens, operand->first - 1, ". -> ") &&
	       port_token_at(tokens, operand->first - 2)->name)
		operand->first -= 2;
	for (; port_is(tokens, operand->last + 1, "["); subscripts++) {
		operand->last = match_bracket(tokens, operand->last + 1, 1);
		if (operand->last < 0)
			return 0;
	}
	if (port_is_in(tokens, operand->last + 1, "++ -- "))
		operand->last++;
	return subscripts;
}

/* Whether the name at @at is part of a plain char, such as c, *p++, s->text[i] or (char)n. */
static bool read_operand(const struct port_tokens *tokens, ssize_t at, struct operand *operand)
{
	const struct port_name *name = tokens->items[at].name;
	int level = port_is_in(tokens, at - 1, ". -> ") ? name->member_level : name->char_level;

	*operand = (struct operand){ .first = at, .last = at };
	if (!level && !port_is(tokens, at - 2, "char"))
		return false;
	level -= take_postfixes(tokens, operand);
	for (; port_is_in(tokens, operand->first - 1, "* ++ -- "); operand->first--)
		if (port_is(tokens, operand->first - 1, "*"))
			level--;
	if (port_is(tokens, operand->first - 3, "(") &&
	    port_is(tokens, operand->first - 2, "char") &&
	    port_is(tokens, operand->first - 1, ")")) {
		operand->first -= 3;
		level = 1;
	}
	/* As in (c = getchar()), but not in if (c). */
	if (port_is(tokens, operand->first - 1, "(") && port_is(tokens, operand->last + 1, "=")) {
		operand->first--;
		operand->last = match_bracket(tokens, operand->first, 1);
	}
	return level == 1 && operand->last >= 0;
}

static bool is_zero(const struct port_tokens *tokens, ssize_t at)
{
	int64_t value;

	return port_token_integer(port_token_at(tokens, at), &value) && !value;
}

/* How many tokens at @at make a negative constant; 0 if they make none. */
static int negative_length(const struct port_tokens *tokens, ssize_t at)
{
	if (port_is(tokens, at, "EOF"))
		return 1;
	if (port_is(tokens, at, "-") && port_token_at(tokens, at + 1)->kind == PORT_NUMBER)
		return 2;
	return 0;
}

static bool is_tested_after(const struct port_tokens *tokens, struct operand operand)
{
	ssize_t sign = operand.last + 1;
	int length = negative_length(tokens, sign + 1);

	if (port_is_in(tokens, sign, "< >= ") && is_zero(tokens, sign + 1))
		length = 1;
	return length && port_is_in(tokens, sign, COMPARISONS) &&
	       port_is_in(tokens, sign + length + 1, AFTER_COMPARISON) &&
	       (!operand.first || port_is_in(tokens, operand.first - 1, BEFORE_COMPARISON));
}

static bool is_tested_before(const struct port_tokens *tokens, struct operand operand)
{
	ssize_t sign = operand.first - 1;
	int length = negative_length(tokens, sign - 2) == 2 ? 2 : 0;

	if (port_is(tokens, sign - 1, "EOF") ||
	    (!length && port_is_in(tokens, sign, "> <= ") && is_zero(tokens, sign - 1)))
		length = 1;
	return length && port_is_in(tokens, sign, COMPARISONS) &&
	       port_is_in(tokens, sign - length - 1, BEFORE_COMPARISON) &&
	       port_is_in(tokens, operand.last + 1, AFTER_COMPARISON);
}

static bool is_repeated_at(const struct port_tokens *tokens, struct operand operand, ssize_t at)
{
	for (ssize_t i = operand.first; i <= operand.last; i++, at++) {
		const struct port_token *own = &tokens->items[i],
					*other = port_token_at(tokens, at);

		if (own->length != other->length || memcmp(own->text, other->text, own->length))
			return false;
	}
	return true;
}

/* `c < 0 || c > 127` is true of the same bytes with either sign. The first test ends before @join. */
static bool has_upper_bound(const struct port_tokens *tokens, struct operand operand, ssize_t join)
{
	ssize_t sign = join + operand.last - operand.first + 2;
	int64_t bound;

	if (!port_is_in(tokens, join, "&& || ") || !is_repeated_at(tokens, operand, join + 1))
		return false;
	if (!port_is_in(tokens, sign, port_is(tokens, join, "||") ? "> >= " : "< <= "))
		return false;
	if (!port_token_integer(port_token_at(tokens, sign + 1), &bound))
		return false;
	return bound <= (port_is_in(tokens, sign, "> <= ") ? INT8_MAX : INT8_MAX + 1);
}

static bool depends_on_sign(const struct port_tokens *tokens, struct operand operand)
{
	if (is_tested_after(tokens, operand))
		return !is_zero(tokens, operand.last + 2) ||
		       !has_upper_bound(tokens, operand, operand.last + 3);
	if (is_tested_before(tokens, operand))
		return !is_zero(tokens, operand.first - 2) ||
		       !has_upper_bound(tokens, operand, operand.last + 1);
	return false;
}

void port_find_char(struct port_scanner *scanner, const struct port_tokens *tokens, size_t at)
{
	struct operand operand;

	if (!read_operand(tokens, at, &operand))
		return;
	if (depends_on_sign(tokens, operand))
		port_mark_add(scanner, PORT_MARK_CHAR, tokens->items[at].line,
			      tokens->items[at].name, 0);
}
