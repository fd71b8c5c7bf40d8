/* Address to function. Most code has a symbol with a size; this file accounts for the rest. */
#include <inttypes.h>

#include "libsym/internal.h"

/* How far the function at a symbol with no size reaches: 0 if that cannot be told. */
static uint64_t label_size(struct sym_image *image, const struct sym_ranges *unwound,
			   uint64_t address)
{
	const struct sym_section *section = sym_file_section_at(image->binary, address);
	const struct sym_range *entry = sym_ranges_find(unwound, address, NULL);
	uint64_t end;

	/* Where symbols are missing, the next one is no bound: there may be functions between. */
	if (!section || sym_ranges_find(&image->functions.ranges, address, NULL) ||
	    (!image->has_every_symbol && (!entry || entry->span.address != address)))
		return 0;
	end = entry ? entry->span.address + entry->span.size :
		      sym_ranges_next_start(unwound, address);
	end = MIN(end, section->header.sh_addr + section->header.sh_size);
	end = MIN(end, sym_ranges_next_start(&image->functions.ranges, address));
	end = MIN(end, sym_ranges_next_start(&image->labels, address));
	return end - address;
}

static int add_gaps(struct sym_image *image, const struct sym_ranges *unwound,
		    struct sym_ranges *gaps)
{
	/* Of two equal ranges a search meets the one with the higher value first. */
	enum {
		NAMELESS,
		NAMED
	};

	vec_for_each(label, &image->labels)
		if (sym_ranges_add(gaps, label->span.address,
				   label_size(image, unwound, label->span.address),
				   label->span.name, NAMED))
			return -ENOMEM;
	vec_for_each(entry, unwound)
		if (!sym_ranges_find(&image->functions.ranges, entry->span.address, NULL) &&
		    sym_ranges_add(gaps, entry->span.address, entry->span.size, NULL, NAMELESS))
			return -ENOMEM;
	return 0;
}

static int load_gaps(struct sym_image *image, struct sym_ranges *gaps, struct error *err)
{
	struct sym_ranges unwound = { 0 };
	int ret = sym_read_unwind_ranges(image->binary, &unwound);

	sym_ranges_sort(&unwound);
	if (!ret)
		ret = add_gaps(image, &unwound, gaps);
	vec_free(&unwound);
	return ret ? error_nomem(err) : 0;
}

static const struct sym_range *gap_at(struct sym_image *image, uint64_t address)
{
	const struct sym_ranges *gaps = sym_table_get(image, &image->gaps, load_gaps);
	const struct sym_range *found = sym_ranges_find(gaps, address, NULL);
	struct sym_symbol *function = found ? &gaps->items[found - gaps->items].span : NULL;

	if (function && !function->name)
		function->name = sym_format(image, "0x%" PRIx64 "@%s", function->address,
					    basename(image->recorded.path));
	return function && function->name ? found : NULL;
}

const struct sym_symbol *sym_function_at(struct sym_image *image, uint64_t address)
{
	const struct sym_range *range = sym_ranges_find(sym_sized_functions(image), address, NULL);
	const struct sym_section *section;

	if (range)
		return &range->span;
	section = sym_file_section_at(image->binary, address);
	if (!section || !(section->header.sh_flags & SHF_EXECINSTR))
		return NULL;
	if (sym_is_plt(section))
		range = sym_ranges_find(sym_table_get(image, &image->stubs, sym_load_stubs),
					address, NULL);
	else
		range = gap_at(image, address);
	return range ? &range->span : NULL;
}

bool sym_function_is_undivided(struct sym_image *image, const struct sym_symbol *function)
{
	const struct sym_ranges *sized = sym_sized_functions(image);
	const struct sym_range *first = sym_ranges_find(sized, function->address, NULL);

	return first && &first->span == function &&
	       sym_ranges_next_start(sized, function->address) >=
		       function->address + function->size;
}
