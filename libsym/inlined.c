/* Address to inlined calls. A unit's tree is walked once, when the unit is first asked about;
 * dwarf_getscopes() would walk it for every address.
 */
#include <dwarf.h>

#include "libsym/internal.h"

/* Bounds our recursion. Compilers stay under a few hundred. */
#define MAX_DEPTH 2048

static bool may_hold_code(int tag)
{
	switch (tag) {
	case DW_TAG_subprogram:
	case DW_TAG_inlined_subroutine:
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return true;
	default:
		return false;
	}
}

/* Whether the linker dropped this function, leaving its inlined calls at addresses near 0. */
static bool is_dropped(const struct sym_image *image, const struct sym_unit *unit,
		       Dwarf_Die *function)
{
	struct sym_die_range range;

	return sym_die_ranges(image, unit, function, 0, &range) > 0 &&
	       !sym_file_is_code(image->binary, range.start);
}

static int add_function(const struct sym_image *image, struct sym_unit *unit, Dwarf_Die *die)
{
	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return 0;
	if (vec_push(&unit->functions, *die))
		return -ENOMEM;
	return sym_add_die_ranges(image, unit, die, &unit->function_ranges,
				  unit->functions.count - 1);
}

/* @caller is the instance around @parent's children: its index + 1, or 0. */
static int walk(const struct sym_image *image, struct sym_unit *unit, Dwarf_Die *parent,
		uint32_t caller, bool dropped, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_DEPTH || dwarf_child(parent, &die))
		return 0;
	do {
		int tag = dwarf_tag(&die);
		uint32_t inner = tag == DW_TAG_subprogram ? 0 : caller;

		if (!may_hold_code(tag))
			continue;
		if (tag == DW_TAG_subprogram && add_function(image, unit, &die))
			return -ENOMEM;
		if (tag != DW_TAG_inlined_subroutine && dwarf_haschildren(&die) <= 0)
			continue;
		if (tag == DW_TAG_inlined_subroutine && !dropped) {
			struct sym_instance instance = { .die = die,
							 .unit = unit,
							 .caller = caller };

			if (sym_add_die_ranges(image, unit, &die, &unit->inlined_ranges.ranges,
					       unit->inlined.count) ||
			    vec_push(&unit->inlined, instance))
				return -ENOMEM;
			inner = unit->inlined.count;
		}
		if (walk(image, unit, &die, inner,
			 tag == DW_TAG_subprogram ? is_dropped(image, unit, &die) : dropped,
			 depth + 1))
			return -ENOMEM;
	} while (!dwarf_siblingof(&die, &die));
	return 0;
}

static int index_unit(struct sym_image *image, struct sym_unit *unit, struct error *err)
{
	Dwarf_Die top;

	if (!sym_unit_top(image, unit, &top)) {
		error_format(err, 0,
			     "cannot show all inlined functions of %s: a .dwo file is "
			     "missing or belongs to another build",
			     image->path);
		error_remedy(err,
			     "Name the build's folder with --image-path=DIR, or pack the "
			     ".dwo files with dwp and keep them beside the binary as %s.dwp.",
			     basename(image->recorded.path));
		return -ENOENT;
	}
	return walk(image, unit, &top, 0, false, 0) ? error_nomem(err) : 0;
}

static const struct sym_ranges *instances_of(struct sym_image *image, struct sym_unit *unit)
{
	struct sym_table *table = &unit->inlined_ranges;
	struct error err;

	if (table->loaded)
		return &table->ranges;
	table->loaded = true;
	if (index_unit(image, unit, &err)) {
		sym_warn(image, &err);
		vec_free(&table->ranges);
	}
	sym_ranges_sort(&table->ranges);
	sym_ranges_sort(&unit->function_ranges);
	return &table->ranges;
}

bool sym_function_die(struct sym_image *image, uint64_t address, Dwarf_Die *die)
{
	const struct sym_range *cursor = NULL, *range;
	struct sym_unit *unit = sym_unit_at(image, address, &cursor);

	if (!unit)
		return false;
	instances_of(image, unit);
	range = sym_ranges_find(&unit->function_ranges, address, NULL);
	if (range)
		*die = unit->functions.items[range->value];
	return range;
}

const char *sym_die_name(Dwarf_Die *die)
{
	static const int names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	Dwarf_Attribute attribute;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *name =
			dwarf_formstring(dwarf_attr_integrate(die, names[i], &attribute));

		if (name)
			return name;
	}
	return NULL;
}

/* A function whose name cannot be read is left out of the chain. */
static const struct sym_inlined *resolve(struct sym_unit *unit, uint32_t index)
{
	struct sym_instance *instance = &unit->inlined.items[index];
	struct sym_inlined *inlined = &instance->inlined;

	if (!inlined->name) {
		inlined->name = sym_die_name(&instance->die);
		inlined->caller = instance->caller ? resolve(unit, instance->caller - 1) : NULL;
	}
	return inlined->name ? inlined : inlined->caller;
}

const struct sym_inlined *sym_inlined_at(struct sym_image *image, uint64_t address)
{
	const struct sym_range *cursor = NULL, *innermost = NULL;
	const struct sym_ranges *instances;
	struct sym_unit *unit;

	if (sym_go_describes(image, address))
		return sym_go_inlined_at(image, address);
	unit = sym_unit_at(image, address, &cursor);
	if (!unit)
		return NULL;
	/* An instance comes after those around it. */
	instances = instances_of(image, unit);
	sym_ranges_for_each_at(range, instances, address)
		if (!innermost || range->value > innermost->value)
			innermost = range;
	return innermost ? resolve(unit, innermost->value) : NULL;
}

bool sym_inlined_call(struct sym_image *image, const struct sym_inlined *inlined,
		      struct sym_line *line)
{
	const struct sym_instance *instance = (const struct sym_instance *)inlined;
	Dwarf_Die die = instance->die;
	Dwarf_Attribute attribute;
	Dwarf_Word file, number;
	Dwarf_Files *files;

	if (!instance->unit)
		return sym_go_inlined_call(image, inlined, line);
	*line = (struct sym_line){ 0 };
	if (dwarf_formudata(dwarf_attr(&die, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(&die, DW_AT_call_line, &attribute), &number) || !number ||
	    dwarf_getsrcfiles(&instance->unit->die, &files, NULL))
		return false;
	line->file = sym_source_path(image, instance->unit, dwarf_filesrc(files, file, NULL, NULL));
	line->line = line->file ? number : 0;
	return line->file;
}
