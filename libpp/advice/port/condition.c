/* Works out the expression of an #if or a #define, for every build at once. */
#include "libpp/advice/port/idioms.h"
#include "libpp/advice/port/scan.h"
#include "libutil/text.h"

#define DEEPEST 64

struct parser {
	const struct port_tree *tree;
	const struct port_tokens *tokens;
	size_t at;
	unsigned int depth;
	bool has_failed;
};

/* From the loosest to the tightest. */
static const char *const operators[] = { "|| ",	   "&& ",	 "| ",	   "^ ",   "& ",
					 "== != ", "< > <= >= ", "<< >> ", "+ - ", "* / % " };

/* Whatever version these ask for, the compiler is taken to be as new. */
static const char *const *const version_tests = TEXT_GLOBS(
	"*GNUC*REQ*", "*GCC*REQ*", "*GLIBC_PREREQ", "*GNUC_VERSION_CHECK", "*GCC_VERSION_CHECK");

static const struct port_value unknown = { .unsure = PORT_ALL };

static struct port_value value_in(unsigned int builds, int64_t number, unsigned int unsure)
{
	struct port_value value = { .unsure = unsure };

	for (int build = 0; build < PORT_BUILDS; build++)
		if (builds & PORT_BIT(build))
			value.in[build] = number;
	return value;
}

struct port_truth port_value_truth(const struct port_value *value)
{
	struct port_truth truth = { .unsure = value->unsure };

	for (int build = 0; build < PORT_BUILDS; build++)
		if (value->in[build])
			truth.holds |= PORT_BIT(build);
	return truth;
}

struct port_macro *port_macro_of(const struct port_tree *tree, const struct port_name *name)
{
	struct port_macro *macro = name->macro;

	if (macro && macro->unit && macro->unit != tree->unit)
		return macro->shadowed;
	return macro;
}

/* Where the build could set a macro that no source does. HAVE_SSE2 is set only for x86. */
static unsigned int could_be_set(const struct port_name *name)
{
	struct port_words words = port_words_read(name->text, strlen(name->text), NULL);

	return words.builds && !words.is_negative ? words.builds & PORT_NAMED : PORT_ALL;
}

struct port_truth port_is_defined(const struct port_tree *tree, const struct port_name *name)
{
	const struct port_predefined *predefined = port_predefined_find(name->text);
	const struct port_macro *macro = port_macro_of(tree, name);

	if (predefined && !macro)
		return (struct port_truth){ .holds = predefined->builds };
	/* Another config.h than the one that was found could set such as HAVE_THREADS. */
	if (macro && port_words_read(name->text, strlen(name->text), NULL).is_switch)
		return (struct port_truth){ .holds = macro->defined,
					    .unsure = could_be_set(name) & ~macro->defined };
	if (macro)
		return (struct port_truth){ .holds = macro->defined };
	return (struct port_truth){ .unsure = could_be_set(name) };
}

static struct port_value value_of_name(const struct port_tree *tree, const struct port_name *name)
{
	const struct port_macro *macro = port_macro_of(tree, name);
	const struct port_predefined *predefined;

	if (macro)
		return macro->value;
	predefined = port_predefined_find(name->text);
	if (predefined)
		return value_in(predefined->builds, predefined->value ?: 1, 0);
	return (struct port_value){ .unsure = could_be_set(name) };
}

static bool accept(struct parser *parser, const char *text)
{
	if (!port_is(parser->tokens, parser->at, text))
		return false;
	parser->at++;
	return true;
}

static void expect(struct parser *parser, const char *text)
{
	if (!accept(parser, text))
		parser->has_failed = true;
}

static struct port_value parse_defined(struct parser *parser)
{
	bool is_enclosed = accept(parser, "(");
	const struct port_name *name = port_token_at(parser->tokens, parser->at++)->name;
	struct port_truth truth;

	if (is_enclosed)
		expect(parser, ")");
	if (!name)
		return unknown;
	truth = port_is_defined(parser->tree, name);
	return value_in(truth.holds, 1, truth.unsure);
}

/* The builds that have the header or builtin which the tokens at @at begin to name, or 0. */
static unsigned int builds_asked_about(const struct port_tokens *tokens, size_t at)
{
	const struct port_token *token = port_token_at(tokens, at + 1);
	char header[32];

	if (!port_is(tokens, at, "<") || !token->name)
		return port_token_at(tokens, at)->name ? tokens->items[at].name->intrinsic : 0;
	snprintf(header, sizeof(header), "%s.h", token->name->text);
	return port_header_builds(header);
}

/* Macros with arguments are not expanded. */
static struct port_value parse_call(struct parser *parser, const struct port_token *callee)
{
	unsigned int builds = builds_asked_about(parser->tokens, parser->at);

	for (size_t open = 1; open && parser->at < parser->tokens->count; parser->at++) {
		if (port_is(parser->tokens, parser->at, "("))
			open++;
		else if (port_is(parser->tokens, parser->at, ")"))
			open--;
	}
	if (text_matches(version_tests, callee->name->text))
		return value_in(PORT_ALL, 1, 0);
	if (builds)
		return value_in(builds, 1, 0);
	if (port_token_is_in(callee, "__has_include __has_builtin __has_attribute "))
		return value_in(PORT_ALL, 1, PORT_ALL);
	return unknown;
}

/* A constant that is too large for a sign has none. */
static struct port_value value_of_constant(const struct port_token *token, int64_t number)
{
	struct port_value value = value_in(PORT_ALL, number, 0);

	if (number < 0 || memchr(token->text, 'u', token->length) ||
	    memchr(token->text, 'U', token->length))
		value.unsigned_in = PORT_ALL;
	return value;
}

static struct port_value parse_choice(struct parser *parser);

static struct port_value parse_primary(struct parser *parser)
{
	const struct port_token *token = port_token_at(parser->tokens, parser->at++);
	struct port_value value;
	int64_t number;

	if (port_token_is(token, "(")) {
		value = parse_choice(parser);
		expect(parser, ")");
		return value;
	}
	if (port_token_integer(token, &number))
		return value_of_constant(token, number);
	if (port_token_is(token, "defined"))
		return parse_defined(parser);
	if (token->name && accept(parser, "("))
		return parse_call(parser, token);
	if (token->name)
		return value_of_name(parser->tree, token->name);
	if (token->kind != PORT_CHARACTER)
		parser->has_failed = true;
	return unknown;
}

static int64_t apply_unary(char sign, uint64_t operand)
{
	switch (sign) {
	case '!':
		return !operand;
	case '~':
		return ~operand;
	case '-':
		return -operand;
	default:
		return operand;
	}
}

static struct port_value parse_unary(struct parser *parser)
{
	size_t first = parser->at, end;
	struct port_value value;

	while (port_is_in(parser->tokens, parser->at, "! ~ - + "))
		parser->at++;
	end = parser->at;
	value = parse_primary(parser);
	for (; end > first; end--) {
		char sign = *parser->tokens->items[end - 1].text;

		for (int build = 0; build < PORT_BUILDS; build++)
			value.in[build] = apply_unary(sign, value.in[build]);
		if (sign == '!')
			value.unsigned_in = 0;
	}
	return value;
}

static bool is_less(int64_t a, int64_t b, bool is_unsigned)
{
	return is_unsigned ? (uint64_t)a < (uint64_t)b : a < b;
}

static int64_t quotient(int64_t a, int64_t b, bool is_unsigned)
{
	if (!b)
		return 0;
	if (is_unsigned)
		return (uint64_t)a / (uint64_t)b;
	/* Dividing the least number by -1 would trap. */
	if (b == -1)
		return -(uint64_t)a;
	return a / b;
}

#define PAIR(first, second) ((first) << 8 | (second))

/* Nothing here overflows or traps. */
static int64_t apply(const struct port_token *sign, int64_t a, int64_t b, bool is_unsigned)
{
	switch (sign->length == 2 ? PAIR(sign->text[0], sign->text[1]) : sign->text[0]) {
	case PAIR('|', '|'):
		return a || b;
	case PAIR('&', '&'):
		return a && b;
	case PAIR('=', '='):
		return a == b;
	case PAIR('!', '='):
		return a != b;
	case PAIR('<', '='):
		return !is_less(b, a, is_unsigned);
	case PAIR('>', '='):
		return !is_less(a, b, is_unsigned);
	case PAIR('<', '<'):
		return (uint64_t)a << (b & 63);
	case PAIR('>', '>'):
		if (is_unsigned)
			return (uint64_t)a >> (b & 63);
		return a >> (b & 63);
	case '<':
		return is_less(a, b, is_unsigned);
	case '>':
		return is_less(b, a, is_unsigned);
	case '|':
		return a | b;
	case '^':
		return a ^ b;
	case '&':
		return a & b;
	case '+':
		return (uint64_t)a + b;
	case '-':
		return (uint64_t)a - b;
	case '*':
		return (uint64_t)a * b;
	case '/':
		return quotient(a, b, is_unsigned);
	default:
		return b ? a - (uint64_t)b * quotient(a, b, is_unsigned) : 0;
	}
}

/* The builds in which one operand settles the result, whatever the other is. */
static unsigned int settled_by(const struct port_token *sign, const struct port_value *operand)
{
	struct port_truth truth = port_value_truth(operand);

	if (port_token_is(sign, "||"))
		return truth.holds & ~truth.unsure;
	if (port_token_is(sign, "&&"))
		return ~truth.holds & ~truth.unsure;
	return 0;
}

static struct port_value combine(const struct port_token *sign, const struct port_value *left,
				 const struct port_value *right)
{
	unsigned int settled = settled_by(sign, left) | settled_by(sign, right);
	struct port_value result = { .unsure = (left->unsure | right->unsure) & ~settled };
	unsigned int unsigned_in = left->unsigned_in;

	if (!port_token_is_in(sign, "<< >> "))
		unsigned_in |= right->unsigned_in;
	for (int build = 0; build < PORT_BUILDS; build++)
		result.in[build] = apply(sign, left->in[build], right->in[build],
					 unsigned_in & PORT_BIT(build));
	if (!port_token_is_in(sign, "|| && == != < > <= >= "))
		result.unsigned_in = unsigned_in;
	return result;
}

static struct port_value parse_binary(struct parser *parser, size_t level)
{
	struct port_value left, right;

	if (level == ARRAY_SIZE(operators))
		return parse_unary(parser);
	left = parse_binary(parser, level + 1);
	while (!parser->has_failed && port_is_in(parser->tokens, parser->at, operators[level])) {
		const struct port_token *sign = &parser->tokens->items[parser->at++];

		right = parse_binary(parser, level + 1);
		left = combine(sign, &left, &right);
	}
	return left;
}

static struct port_value parse_choice(struct parser *parser)
{
	struct port_value value, yes, no;

	if (parser->depth == DEEPEST) {
		parser->has_failed = true;
		return unknown;
	}
	parser->depth++;
	value = parse_binary(parser, 0);
	if (accept(parser, "?")) {
		yes = parse_choice(parser);
		expect(parser, ":");
		no = parse_choice(parser);
		value.unsure |= yes.unsure | no.unsure;
		value.unsigned_in = yes.unsigned_in | no.unsigned_in;
		for (int build = 0; build < PORT_BUILDS; build++)
			value.in[build] = value.in[build] ? yes.in[build] : no.in[build];
	}
	parser->depth--;
	return value;
}

struct port_value port_evaluate(const struct port_tree *tree, const struct port_tokens *tokens,
				size_t first)
{
	struct parser parser = { .tree = tree, .tokens = tokens, .at = first };
	struct port_value value = parse_choice(&parser);

	return parser.has_failed || parser.at != tokens->count ? unknown : value;
}
