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

/* A hyphen belongs to a name only before a letter. */
static bool continues_name(const char *at)
{
	if (*at == '-')
		return isalpha((unsigned char)at[1]);
	return isalnum((unsigned char)*at) || (*at && strchr("_.:=", *at));
}

static size_t name_length(const char *text)
{
	size_t length = 0;

	while (continues_name(text + length))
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

/* A sum, and the sign that must end it. */
static int parse_until(struct parser *parser, const char *sign, double *value)
{
	char wanted[8];
	int ret = parse_sum(parser, value);

	if (ret || accept(parser, sign))
		return ret;
	snprintf(wanted, sizeof(wanted), "a %s", sign);
	return expected(parser, wanted);
}

static int parse_max(struct parser *parser, double *value)
{
	double other = 0;
	int ret = parse_until(parser, ",", value);

	if (!ret)
		ret = parse_until(parser, ")", &other);
	if (isnan(other) || other > *value)
		*value = other;
	return ret;
}

static int parse_braced_name(struct parser *parser, double *value)
{
	int ret = take_name(parser, strcspn(parser->at, "}"), value);

	if (ret || accept(parser, "}"))
		return ret;
	return expected(parser, "a }");
}

static int parse_number(struct parser *parser, double *value)
{
	char *end;

	*value = strtod(parser->at, &end);
	if (end == parser->at)
		return expected(parser, "a number");
	parser->at = end;
	return 0;
}

static int parse_factor(struct parser *parser, double *value)
{
	static const char max[] = "max(";

	if (accept(parser, "-")) {
		int ret = parse_factor(parser, value);

		*value = -*value;
		return ret;
	}
	if (accept(parser, "("))
		return parse_until(parser, ")", value);
	if (accept(parser, "{"))
		return parse_braced_name(parser, value);
	if (!strncasecmp(parser->at, max, strlen(max))) {
		parser->at += strlen(max);
		return parse_max(parser, value);
	}
	if (isdigit((unsigned char)*parser->at) || *parser->at == '.')
		return parse_number(parser, value);
	return take_name(parser, name_length(parser->at), value);
}

static int parse_product(struct parser *parser, double *value)
{
	int ret = parse_factor(parser, value);

	while (!ret) {
		char sign = accept(parser, "*/");
		double factor = 0;

		if (!sign)
			break;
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

	while (!ret) {
		char sign = accept(parser, "+-");
		double term = 0;

		if (!sign)
			break;
		ret = parse_product(parser, &term);
		*value += sign == '+' ? term : -term;
	}
	return ret;
}

int formula_evaluate(const char *text, formula_name_fn look_up, void *ctx, double *value,
		     struct error *err)
{
	struct parser parser = { .at = text, .look_up = look_up, .ctx = ctx, .err = err };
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
