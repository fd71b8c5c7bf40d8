/* The kinds of value that a row of the table can ask for: each is a struct setting's parse(). */
#ifndef LIBCOLLECT_SETTINGS_VALUES_H
#define LIBCOLLECT_SETTINGS_VALUES_H

#include "libcollect/settings/settings.h"

typedef int setting_parse_fn(const struct setting *setting, const char *text, uint64_t *value,
			     struct error *err);

/* Up to setting->max. 0 is allowed only where it brings back the default. */
setting_parse_fn setting_as_number;
setting_parse_fn setting_as_switch;
/* These two give nanoseconds. An interval is at least a second. */
setting_parse_fn setting_as_seconds;
setting_parse_fn setting_as_interval;
/* From 1 to setting->max. */
setting_parse_fn setting_as_size;
setting_parse_fn setting_as_part_size;
setting_parse_fn setting_as_size_or_no;
/* An enum wanted_source. */
setting_parse_fn setting_as_source;
/* An enum collect_arguments. */
setting_parse_fn setting_as_arguments;
/* These two only check. */
setting_parse_fn setting_as_address_range;
setting_parse_fn setting_as_topics;

#endif
