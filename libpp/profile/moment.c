/* Parses the values of --since and --until. */
#include "libpp/profile/moment.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Keeps sums of two moments far from overflow. */
#define MAX_SECONDS 8e9

static bool parse_span(const char *text, uint64_t *ns)
{
	static const struct {
		const char *suffix;
		double seconds;
	} units[] = { { "", 1 },   { "ms", 0.001 }, { "s", 1 },
		      { "m", 60 }, { "h", 3600 },   { "d", 86400 } };
	char *end;
	long double number = strtold(text, &end);

	for (size_t i = 0; isdigit((unsigned char)*text) && i < ARRAY_SIZE(units); i++) {
		if (!strcmp(end, units[i].suffix) && number * units[i].seconds < MAX_SECONDS) {
			*ns = llroundl(number * units[i].seconds * NS_PER_SEC);
			return true;
		}
	}
	return false;
}

static bool parse_date(const char *text, uint64_t *ns)
{
	static const char *const formats[] = {
		"%F %T", "%FT%T", "%F %R", "%FT%R", "%F", "%T", "%R"
	};
	time_t now = time(NULL);

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *end;
		time_t seconds;
		struct tm date;

		localtime_r(&now, &date);
		date.tm_hour = date.tm_min = date.tm_sec = 0;
		date.tm_isdst = -1;
		end = strptime(text, formats[i], &date);
		if (!end || (*end && strcmp(end, "Z")))
			continue;
		seconds = *end ? timegm(&date) : mktime(&date);
		*ns = seconds * NS_PER_SEC;
		return seconds >= 0 && seconds < MAX_SECONDS;
	}
	return false;
}

int pp_moment_parse(const char *text, struct pp_moment *moment, struct error *err)
{
	bool is_span = *text && strchr("+-@", *text);
	uint64_t now = clock_ns(CLOCK_REALTIME);

	if (!(is_span ? parse_span(text + 1, &moment->ns) : parse_date(text, &moment->ns))) {
		error_format(err, 0, "cannot read '%s' as a time", text);
		error_remedy(err, "Write 2030-01-31T14:00, 14:00, -10m (before now), "
				  "+2.5s (after the start) or @SECONDS.");
		return -EINVAL;
	}
	moment->kind = *text == '+' ? PP_MOMENT_FROM_START : PP_MOMENT_ABSOLUTE;
	if (*text == '-')
		moment->ns = now - MIN(now, moment->ns);
	return 0;
}
