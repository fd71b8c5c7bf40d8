/* A recursive-descent evaluator. Its depth is bounded by METRIC_MAX_FORMULA. */
#include "events/formula.h"

#include <ctype.h>
#include <math.h>

#include "events/metric.h"

struct parser {
	const char *at;
	formula_name_fn look_up;
	void *ctx;
	struct error *err;
};

static int parse_sum(struct parser *parser, double *value);

/* Takes the next character if it is one of @signs; otherwise returns 0. */
static char accept(struct parser *parser, const char *signs)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
	if (!*parser->at || !strchr(signs, *parser->at))
		return 0;
	return *parser->at++;
}

static int expected(const struct parser *parser, const char *what)
{
	if (!*parser->at)
		return error_set(parser->err, EINVAL, "%s is missing at the end of the formula",
				 what);
	return error_set(parser->err, EINVAL, "%s is missing before \"%s\"", what, parser->at);
}

static size_t name_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) ||
	       (text[length] && strchr("_.:=", text[length])) ||
	       (text[length] == '-' && isalpha((unsigned char)text[length + 1])))
		length++;
	return length;
}

static int take_name(struct parser *parser, size_t length, double *value)
{
	AUTO_FREE char *name = strndup(parser->at, length);

	if (!name)
		return error_nomem(parser->err);
	if (!length)
		return expected(parser, "a number or an event");
	parser->at += length;
	return parser->look_up(name, parser->ctx, value, parser->err);
}

static int parse_factor(struct parser *parser, double *value)
{
	char opening = accept(parser, "-({"), *end;
	int ret;

	if (opening == '-') {
		ret = parse_factor(parser, value);
		*value = -*value;
		return ret;
	}
	if (opening == '(')
		return parse_sum(parser, value)	   ?:
			       accept(parser, ")") ? 0 :
						     expected(parser, "a )");
	if (opening == '{') {
		ret = take_name(parser, strcspn(parser->at, "}"), value);
		return ret ?: accept(parser, "}") ? 0 : expected(parser, "a }");
	}
	if (!isdigit((unsigned char)*parser->at) && *parser->at != '.')
		return take_name(parser, name_length(parser->at), value);
	*value = strtod(parser->at, &end);
	if (end == parser->at)
		return expected(parser, "a number");
	parser->at = end;
	return 0;
}

static int parse_product(struct parser *parser, double *value)
{
	int ret = parse_factor(parser, value);

	for (char sign; !ret && (sign = accept(parser, "*/"));) {
		double factor = 0;

		ret = parse_factor(parser, &factor);
		if (sign == '*')
			*value *= factor;
		else
			*value = factor == 0 ? NAN : *value / factor;
	}
	return ret;
}

static int parse_sum(struct parser *parser, double *value)
{
	int ret = parse_product(parser, value);

	for (char sign; !ret && (sign = accept(parser, "+-"));) {
		double term = 0;

		ret = parse_product(parser, &term);
		*value += sign == '+' ? term : -term;
	}
	return ret;
}

int formula_evaluate(const char *text, formula_name_fn look_up, void *ctx, double *value,
		     struct error *err)
{
	struct parser parser = { text, look_up, ctx, err };
	int ret;

	*value = 0;
	if (strlen(text) > METRIC_MAX_FORMULA)
		return error_set(err, E2BIG, "a formula may have at most %d bytes",
				 METRIC_MAX_FORMULA);
	ret = parse_sum(&parser, value);
	if (!ret && *parser.at)
		ret = expected(&parser, "one of + - * /");
	return ret;
}
