/* Parses the values of --since and --until. */
#include "libpp/profile/moment.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "libutil/text.h"

/* Keeps sums of two moments far from overflow. */
#define MAX_SECONDS 8e9

static bool parse_span(const char *text, uint64_t *ns)
{
	static const struct {
		const char *suffix;
		double seconds;
	} units[] = {
		{ .suffix = "", .seconds = 1 },	    { .suffix = "ms", .seconds = 0.001 },
		{ .suffix = "s", .seconds = 1 },    { .suffix = "m", .seconds = 60 },
		{ .suffix = "h", .seconds = 3600 }, { .suffix = "d", .seconds = 86400 },
	};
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

/* Takes a fraction of a second off the start of *@text, if there is one. */
static uint64_t take_fraction(const char **text)
{
	uint64_t ns = 0, unit = NS_PER_SEC;

	if ((**text != '.' && **text != ',') || !isdigit((unsigned char)(*text)[1]))
		return 0;
	for (++*text; isdigit((unsigned char)**text); ++*text) {
		unit /= 10;
		ns += unit * (**text - '0');
	}
	return ns;
}

/* @zone is what follows the time: nothing, Z or such as +01:00. */
static bool to_seconds(struct tm *date, const char *zone, time_t *seconds)
{
	struct tm offset = { 0 };
	const char *end;

	if (!*zone) {
		*seconds = mktime(date);
		return true;
	}
	end = strptime(zone, "%z", &offset);
	*seconds = timegm(date) - offset.tm_gmtoff;
	return end && !*end;
}

/* strptime() lets every month have 31 days. */
static bool is_in_calendar(const struct tm *date)
{
	struct tm day = { .tm_year = date->tm_year,
			  .tm_mon = date->tm_mon,
			  .tm_mday = date->tm_mday };

	timegm(&day);
	return day.tm_mon == date->tm_mon;
}

static bool parse_date(const char *text, uint64_t *ns)
{
	static const char *const formats[] = {
		"%F %T", "%FT%T", "%F %R", "%FT%R", "%F", "%T", "%R"
	};
	time_t now = time(NULL);

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		uint64_t fraction = 0;
		const char *end;
		time_t seconds;
		struct tm date;

		localtime_r(&now, &date);
		date.tm_hour = date.tm_min = date.tm_sec = 0;
		date.tm_isdst = -1;
		end = strptime(text, formats[i], &date);
		if (end && text_ends_with(formats[i], "%T"))
			fraction = take_fraction(&end);
		if (!end || !is_in_calendar(&date) || !to_seconds(&date, end, &seconds))
			continue;
		*ns = seconds * NS_PER_SEC + fraction;
		return seconds >= 0 && seconds < MAX_SECONDS;
	}
	return false;
}

int pp_moment_parse(const char *text, struct pp_moment *moment, struct error *err)
{
	bool is_span = *text && strchr("+-@", *text);
	uint64_t now = clock_ns(CLOCK_REALTIME);
	bool is_valid;

	if (is_span)
		is_valid = parse_span(text + 1, &moment->ns);
	else
		is_valid = parse_date(text, &moment->ns);
	if (!is_valid) {
		error_format(err, 0, "cannot read '%s' as a time", text);
		error_remedy(err, "Write 2030-01-31T14:00, 14:00:05.25, -10m (before now), "
				  "+2.5s (after the start) or @SECONDS.");
		return -EINVAL;
	}
	moment->kind = *text == '+' ? PP_MOMENT_FROM_START : PP_MOMENT_ABSOLUTE;
	if (*text == '-')
		moment->ns = now - MIN(now, moment->ns);
	return 0;
}
