/* Names a parallel region after the function and the line of its directive. */
#include "libpp/profile/loader.h"
#include "libpp/profile/openmp.h"
#include "libutil/text.h"

/* How far from an outlined function its parent is sought, in functions, and through how many others. */
#define MOST_NEIGHBOURS 16
#define MOST_NESTING 4

static bool is_made_by_compiler(const char *name)
{
	return pp_outlined_mark(name) || text_starts_with(name, ".omp");
}

/* The opener's function is not the region's parent if that jumped to the runtime from within it. */
static bool has_direct_opener(const struct pp_parallel_region *region)
{
	const struct sym_symbol *callee =
		region->opener ? pp_openmp_callee_of(region->opener) : NULL;

	return callee && (callee == region->body->function ||
			  text_matches(TEXT_GLOBS("GOMP_*", "__kmpc_*"), callee->name));
}

static bool has_line(struct sym_image *binary, const struct sym_symbol *function,
		     struct sym_line wanted)
{
	struct sym_line line;

	for (uint64_t offset = 0; offset < function->size; offset++)
		if (sym_line_at(binary, function->address + offset, &line) &&
		    line.line == wanted.line && line.file == wanted.file)
			return true;
	return false;
}

/* The function that has code for the directive of @body. clang puts it nearby, and mostly before. */
static const struct sym_symbol *holder_of(struct sym_image *binary, const struct sym_symbol *body)
{
	size_t count = sym_function_count(binary), own = 0;
	struct sym_line line;

	if (!sym_line_at(binary, body->address, &line))
		return NULL;
	while (own < count && sym_function_by_index(binary, own)->address < body->address)
		own++;
	for (size_t distance = 1; distance <= MOST_NEIGHBOURS; distance++) {
		/* One before the first wraps around, and so is out of range too. */
		const size_t sides[] = { own - distance, own + distance };

		for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
			const struct sym_symbol *function;
			struct sym_line first;

			if (sides[i] >= count)
				continue;
			function = sym_function_by_index(binary, sides[i]);
			sym_line_at(binary, function->address, &first);
			/* One directive may make several functions. */
			if (is_made_by_compiler(function->name) && first.line == line.line)
				continue;
			if (has_line(binary, function, line))
				return function;
		}
	}
	return NULL;
}

/* Without lines: the function that the opener called, if @region's body directly follows it. */
static const struct sym_symbol *adjacent_callee(const struct pp_parallel_region *region)
{
	const struct sym_symbol *callee =
		region->opener ? pp_openmp_callee_of(region->opener) : NULL;
	struct sym_image *binary = region->body->image->binary;

	for (size_t i = 1; callee && i < sym_function_count(binary); i++)
		if (sym_function_by_index(binary, i)->address == region->body->address)
			return sym_function_by_index(binary, i - 1) == callee ? callee : NULL;
	return NULL;
}

/* The mangled name of the function from which clang outlined @region, or NULL. */
static const char *find_parent(const struct pp_parallel_region *region)
{
	const struct sym_symbol *function = region->body->function;
	struct sym_image *binary = region->body->image->binary;

	if (!function)
		return NULL;
	for (int i = 0; i < MOST_NESTING && function && is_made_by_compiler(function->name); i++)
		function = holder_of(binary, function);
	if (!function || is_made_by_compiler(function->name))
		function = adjacent_callee(region);
	return function ? function->name : NULL;
}

/* The function of the source that @mangled is, or is outlined from. */
static const char *source_name(const struct pp_profile *profile, const char *mangled)
{
	const char *end = pp_outlined_mark(mangled) ?: mangled + strlen(mangled);
	AUTO_FREE char *prefix = must(strndup(mangled, end - mangled));
	AUTO_FREE char *name = must(sym_demangle(prefix, profile->input->demangle));

	return pp_string(profile, name);
}

const char *pp_parallel_region_parent(const struct pp_profile *profile,
				      const struct pp_parallel_region *region)
{
	const char *mangled = region->body->mangled, *mark = pp_outlined_mark(mangled);
	const char *parent = NULL;

	/* clang leaves the parent out of the name. */
	if (mark && mark != mangled)
		return source_name(profile, mangled);
	/* A task may come from any function that its region calls. */
	if (pp_openmp_is_task_entry(mangled) || !has_direct_opener(region))
		parent = is_made_by_compiler(mangled) ? find_parent(region) : NULL;
	if (parent)
		return source_name(profile, parent);
	if (has_direct_opener(region) || !is_made_by_compiler(mangled))
		return region->opener->symbol->name;
	return "[unknown]";
}

/* Of a region that is known only by the function in which it ends. */
static bool is_placed_by_opener(const struct pp_parallel_region *region)
{
	return region->opener &&
	       (has_direct_opener(region) || !pp_openmp_callee_of(region->opener));
}

struct sym_line pp_parallel_region_line(const struct pp_parallel_region *region)
{
	if (is_made_by_compiler(region->body->mangled))
		return pp_symbol_line(region->body);
	if (is_placed_by_opener(region))
		return pp_location_line(region->opener);
	return (struct sym_line){ 0 };
}

const char *pp_parallel_region_name(const struct pp_profile *profile,
				    const struct pp_parallel_region *region)
{
	struct sym_line line = pp_parallel_region_line(region);

	if (!is_made_by_compiler(region->body->mangled) && !is_placed_by_opener(region))
		return pp_format(profile, "regions that end in %s", region->body->name);
	if (!line.file)
		return pp_format(profile, "%s (%s)", pp_parallel_region_parent(profile, region),
				 region->body->mangled);
	return pp_format(profile, "%s (%s:%u)", pp_parallel_region_parent(profile, region),
			 basename(line.file), line.line);
}
