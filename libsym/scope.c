/* The namespaces, classes and functions around an inlined C++ function. g++ writes no mangled name
 * for one of internal linkage, such as a lambda, and its bare name may be that of many others.
 */
#include <dwarf.h>

#include "libsym/internal.h"
#include "libutil/text.h"

/* Of scopes, and of references from one entry to another. It guards against damaged files. */
#define MOST_NESTING 64

/* A unit may have a hundred thousand children, and libdw can only step from one to the next. */
#define MILESTONE_EVERY 64

struct milestones {
	Dwarf_Die *items;
	size_t count;
	size_t capacity;
};

struct lineage {
	Dwarf_Die dies[MOST_NESTING]; /* from the top of a unit down */
	size_t count;
};

/* The entry that stands among its scopes; others refer to it from elsewhere. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	for (int hops = 0; hops < MOST_NESTING; hops++) {
		Dwarf_Attribute link;
		Dwarf_Die target;

		if (!dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
		    !dwarf_attr(&die, DW_AT_specification, &link))
			break;
		if (!dwarf_formref_die(&link, &target))
			break;
		die = target;
	}
	return die;
}

/* Without memory they are too few, which costs only time. */
static const struct milestones *milestones_of(struct sym_image *image, Dwarf_Die *parent)
{
	struct milestones *found = map_get(&image->milestones, (uintptr_t)parent->addr);
	size_t passed = 0;
	Dwarf_Die die;

	if (found || dwarf_child(parent, &die))
		return found;
	found = calloc(1, sizeof(*found));
	if (!found || map_put(&image->milestones, (uintptr_t)parent->addr, found)) {
		free(found);
		return NULL;
	}
	do {
		if (passed++ % MILESTONE_EVERY == 0 && vec_push(found, die))
			break;
	} while (!dwarf_siblingof(&die, &die));
	return found;
}

/* Entries are stored in the order of a walk, so it is the last child that does not come later. */
static bool find_child_around(struct sym_image *image, Dwarf_Die *parent, const Dwarf_Die *wanted,
			      Dwarf_Die *child)
{
	const struct milestones *milestones = milestones_of(image, parent);
	Dwarf_Die next;

	if (!milestones || dwarf_child(parent, child))
		return false;
	vec_for_each(milestone, milestones)
		if (milestone->addr <= wanted->addr)
			*child = *milestone;
	while (!dwarf_siblingof(child, &next) && next.addr <= wanted->addr)
		*child = next;
	return true;
}

/* It ends with @die itself. */
static bool find_lineage(struct sym_image *image, Dwarf_Die die, struct lineage *lineage)
{
	if (!dwarf_diecu(&die, lineage->dies, NULL, NULL))
		return false;
	for (lineage->count = 1; lineage->count < MOST_NESTING; lineage->count++) {
		Dwarf_Die *last = &lineage->dies[lineage->count - 1];

		if (last->addr == die.addr)
			return true;
		if (!find_child_around(image, last, &die, last + 1))
			break;
	}
	return false;
}

static bool is_class(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool is_lambda(Dwarf_Die *die)
{
	Dwarf_Die member;

	if (!is_class(die) || dwarf_diename(die) || dwarf_child(die, &member))
		return false;
	do {
		if (text_starts_with(dwarf_diename(&member) ?: "", "operator()"))
			return true;
	} while (!dwarf_siblingof(&member, &member));
	return false;
}

static int compare_places(Dwarf_Die *a, Dwarf_Die *b)
{
	int lines[2] = { 0 }, columns[2] = { 0 };

	dwarf_decl_line(a, &lines[0]);
	dwarf_decl_line(b, &lines[1]);
	dwarf_decl_column(a, &columns[0]);
	dwarf_decl_column(b, &columns[1]);
	return COMPARE(lines[0], lines[1]) ?: COMPARE(columns[0], columns[1]);
}

/* Those that the source has before @lambda, in @parent and its blocks. */
static unsigned int count_earlier_lambdas(Dwarf_Die *parent, Dwarf_Die *lambda, int depth)
{
	unsigned int count = 0;
	Dwarf_Die die;

	if (depth > MOST_NESTING || dwarf_child(parent, &die))
		return 0;
	do {
		if (dwarf_tag(&die) == DW_TAG_lexical_block)
			count += count_earlier_lambdas(&die, lambda, depth + 1);
		else if (is_lambda(&die) && compare_places(&die, lambda) < 0)
			count++;
	} while (!dwarf_siblingof(&die, &die));
	return count;
}

static void put_scopes(struct sym_image *image, FILE *out, Dwarf_Die die, int depth);

/* @owner is the nearest entry around @die that is no block. */
static void put_scope(struct sym_image *image, FILE *out, Dwarf_Die *die, Dwarf_Die *owner,
		      int depth)
{
	Dwarf_Die declaration = declaration_of(*die);
	const char *name = dwarf_diename(die);

	if (declaration.addr != die->addr && !ftell(out))
		put_scopes(image, out, declaration, depth + 1);
	if (name)
		fprintf(out, "%s::", name);
	else if (dwarf_tag(die) == DW_TAG_namespace)
		fputs("(anonymous namespace)::", out);
	else if (is_lambda(die))
		fprintf(out, "{lambda#%u}::", 1 + count_earlier_lambdas(owner, die, 0));
	else
		fputs("{unnamed type}::", out);
}

static void put_scopes(struct sym_image *image, FILE *out, Dwarf_Die die, int depth)
{
	struct lineage lineage;
	Dwarf_Die *owner = lineage.dies;

	if (depth > MOST_NESTING || !find_lineage(image, die, &lineage))
		return;
	for (size_t i = 1; i + 1 < lineage.count; i++) {
		if (dwarf_tag(&lineage.dies[i]) == DW_TAG_lexical_block)
			continue;
		put_scope(image, out, &lineage.dies[i], owner, depth);
		owner = &lineage.dies[i];
	}
}

static bool lacks_mangled_name(Dwarf_Die die)
{
	Dwarf_Die top;

	if (dwarf_hasattr_integrate(&die, DW_AT_linkage_name) ||
	    dwarf_hasattr_integrate(&die, DW_AT_MIPS_linkage_name) ||
	    !dwarf_diecu(&die, &top, NULL, NULL))
		return false;
	switch (dwarf_srclang(&top)) {
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
		return true;
	default:
		return false;
	}
}

static const char *describe(struct sym_image *image, Dwarf_Die declaration)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	put_scopes(image, out, declaration, 0);
	return fclose(out) ? NULL : sym_format(image, "%s", text);
}

const char *sym_inlined_scope(struct sym_image *image, const struct sym_inlined *inlined)
{
	const struct sym_instance *instance = (const struct sym_instance *)inlined;
	Dwarf_Die declaration;
	const char *scope;

	if (!instance->unit || !lacks_mangled_name(instance->die))
		return NULL;
	declaration = declaration_of(instance->die);
	scope = map_get(&image->scopes, (uintptr_t)declaration.addr);
	if (!scope) {
		scope = describe(image, declaration);
		/* Without memory it is only worked out again. */
		if (scope)
			map_put(&image->scopes, (uintptr_t)declaration.addr, (void *)scope);
	}
	return scope;
}

void sym_scopes_free(struct sym_image *image)
{
	map_for_each(slot, &image->milestones) {
		vec_free((struct milestones *)slot->value);
		free(slot->value);
	}
	map_free(&image->milestones);
	map_free(&image->scopes);
}
