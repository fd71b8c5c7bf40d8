/* Finds the region of each frame.
 *
 * A compiler outlines a region into a function, and a sample belongs to the outermost such one on
 * its stack. One that ends in a call may leave the stack first, and then the runtime seems to call
 * its callee. The thread that opens a region also waits for its end, beneath the same call of the
 * runtime, and that is the region's too. The other threads wait in the runtime's pool, where nothing
 * tells one region from the next.
 */
#include "libpp/profile/openmp.h"

#include <gelf.h>

#include "libarch/arch.h"
#include "libimage/image.h"
#include "libpp/profile/loader.h"
#include "libutil/text.h"

/* How far from an outlined function its parent is sought, in functions, and through how many others. */
#define MOST_NEIGHBOURS 16
#define MOST_NESTING 4

/* What is known of a function that the runtime was seen to call. */
struct body {
	const struct pp_location *opener;
	bool has_several_openers;
	uint16_t region; /* its index + 1, once it has one */
};

struct finder {
	struct pp_profile *profile;
	const struct pp_symbol **entered; /* by frame: the outermost body on its stack */
	const struct pp_symbol **opened; /* by location: the body that a call there runs */
	struct body *bodies; /* by symbol */
	struct map has_regions; /* by image: one of the two below */
	char yes, no;
};

/* Where the parent's name ends in that of an outlined function; NULL in any other. */
static const char *outlined_mark(const char *name)
{
	return strstr(name, "._omp_fn.") ?: strstr(name, ".omp_outlined");
}

static bool has_outlined_functions(struct finder *finder, const struct pp_image *image)
{
	char *answer = map_get(&finder->has_regions, image->index);

	if (!answer) {
		size_t count = image->binary ? sym_function_count(image->binary) : 0;

		answer = &finder->no;
		for (size_t i = 0; i < count; i++)
			if (outlined_mark(sym_function_by_index(image->binary, i)->name))
				answer = &finder->yes;
		must(map_put(&finder->has_regions, image->index, answer));
	}
	return answer == &finder->yes;
}

static bool is_called_by_runtime(const struct pp_frame *frame)
{
	/* In a static program, the runtime's other functions call the C library in that image. */
	const char *const *starters = TEXT_GLOBS("GOMP_parallel*", "GOMP_teams*",
						 "gomp_thread_start", "__kmp_invoke_microtask");
	const struct pp_frame *caller = frame->caller;

	if (!caller || frame->activity != PP_COMPUTATION || caller->activity != PP_OPENMP ||
	    caller->location->image->is_system)
		return false;
	return caller->location->image != frame->location->image ||
	       text_matches(starters, caller->location->symbol->mangled);
}

static bool enters_region(struct finder *finder, const struct pp_frame *frame,
			  const bool *is_outlined)
{
	const struct pp_symbol *symbol = frame->location->symbol;

	if (is_outlined[symbol->index])
		return true;
	if (!is_called_by_runtime(frame) || !symbol->is_named)
		return false;
	return has_outlined_functions(finder, symbol->image) ||
	       (finder->profile->launched &&
		has_outlined_functions(finder, finder->profile->launched));
}

/* The call by which the program entered the runtime, above @frame; NULL in the pool's threads. */
static const struct pp_location *runtime_call(const struct pp_frame *frame)
{
	while (frame && frame->activity == PP_OPENMP)
		frame = frame->caller;
	return frame && !frame->location->image->is_system ? frame->location : NULL;
}

static void note_opener(struct finder *finder, const struct pp_symbol *symbol,
			const struct pp_location *opener)
{
	struct body *body = &finder->bodies[symbol->index];

	if (!finder->opened[opener->index] || outlined_mark(symbol->mangled))
		finder->opened[opener->index] = symbol;
	if (body->opener && body->opener != opener)
		body->has_several_openers = true;
	body->opener = opener;
}

static void find_bodies(struct finder *finder)
{
	const struct pp_profile *profile = finder->profile;
	AUTO_FREE bool *is_outlined = must_allocate(bool, pp_symbol_count(profile));

	vec_for_each(symbol, &profile->names->symbols)
		is_outlined[(*symbol)->index] = outlined_mark((*symbol)->mangled);
	vec_for_each(item, &profile->frames) {
		const struct pp_frame *frame = *item;
		const struct pp_location *opener;

		if (frame->caller)
			finder->entered[frame->index] = finder->entered[frame->caller->index];
		if (finder->entered[frame->index] || !enters_region(finder, frame, is_outlined))
			continue;
		finder->entered[frame->index] = frame->location->symbol;
		opener = runtime_call(frame->caller);
		if (opener)
			note_opener(finder, frame->location->symbol, opener);
	}
}

/* A function in which several regions end stands for them all, as the pool's threads cannot tell. */
static uint16_t region_of_body(struct finder *finder, const struct pp_symbol *symbol)
{
	struct pp_profile *profile = finder->profile;
	struct body *body = &finder->bodies[symbol->index];
	struct pp_parallel_region region;

	if (body->opener && !body->has_several_openers && !outlined_mark(symbol->mangled)) {
		symbol = finder->opened[body->opener->index];
		body = &finder->bodies[symbol->index];
	}
	if (body->region || profile->parallel_regions.count == UINT16_MAX)
		return body->region;
	region = (struct pp_parallel_region){ .body = symbol, .opener = body->opener };
	if (body->has_several_openers && !outlined_mark(symbol->mangled))
		region.opener = NULL;
	must_push(&profile->parallel_regions, region);
	body->region = profile->parallel_regions.count;
	return body->region;
}

void pp_parallel_regions_assign(struct pp_profile *profile)
{
	struct finder finder = {
		.profile = profile,
		.entered = must_allocate(const struct pp_symbol *, profile->frames.count),
		.opened = must_allocate(const struct pp_symbol *, profile->locations.count),
		.bodies = must_allocate(struct body, pp_symbol_count(profile)),
	};

	find_bodies(&finder);
	vec_for_each(item, &profile->frames) {
		struct pp_frame *frame = *item;
		const struct pp_symbol *body = finder.entered[frame->index];

		if (!body && frame->activity == PP_OPENMP) {
			const struct pp_location *call = runtime_call(frame);

			body = call ? finder.opened[call->index] : NULL;
		}
		if (body)
			frame->parallel_region = region_of_body(&finder, body);
	}
	free(finder.entered);
	free(finder.opened);
	free(finder.bodies);
	map_free(&finder.has_regions);
}

/* The function that the call before @location names, or NULL. It may have left the stack by a jump. */
static const struct sym_symbol *callee_of(const struct pp_location *location)
{
	struct sym_image *binary = location->image->binary;
	const struct arch_frames *frames;

	if (!binary || !location->is_return || !location->has_address)
		return NULL;
	frames = &arch_find(sym_image_machine(binary))->frames;
	for (size_t size = frames->shortest_call; frames->decode && size <= frames->longest_call;
	     size++) {
		uint64_t start = location->address - size;
		const uint8_t *code = sym_code_at(binary, start, size);
		struct arch_step step = { 0 };

		if (code && frames->decode(code, size, &step) && step.size == size &&
		    step.control == ARCH_CONTROL_CALL && !(step.traits & ARCH_TRAIT_INDIRECT))
			return sym_function_at(binary, start + step.distance);
	}
	return NULL;
}

static const char *const *const lock_functions =
	TEXT_GLOBS("GOMP_critical*start*", "GOMP_atomic_start*", "__kmpc_critical*",
		   "omp_set_lock*", "omp_set_nest_lock*");

bool pp_openmp_is_in_lock(const struct pp_frame *frame)
{
	const struct pp_location *call = frame->activity == PP_OPENMP ? runtime_call(frame) : NULL;
	const struct sym_symbol *callee = call ? callee_of(call) : NULL;

	return callee && text_matches(lock_functions, callee->name);
}

static bool section_has_symbol(Elf *elf, Elf_Scn *section, const char *const *globs)
{
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Data *data;

	if (!gelf_getshdr(section, &header) ||
	    (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB))
		return false;
	data = elf_getdata(section, NULL);
	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

		if (name && text_matches(globs, name))
			return true;
	}
	return false;
}

/* Whether it imports one, or has it linked in. True if the file can no longer be read. */
static bool may_have_function(const struct pp_image *image, const char *const *globs)
{
	Elf_Scn *section = NULL;
	struct error ignored;
	struct image *file;
	bool is_found;
	Elf *elf;

	if (!image->binary)
		return false;
	if (image_reopen(&file, sym_image_binary(image->binary), &ignored))
		return true;
	elf = image_elf(file);
	do
		section = elf_nextscn(elf, section);
	while (section && !section_has_symbol(elf, section, globs));
	is_found = section;
	image_close(file);
	return is_found;
}

static bool may_call(const struct pp_profile *profile, const char *const *globs)
{
	AUTO_FREE bool *is_asked = must_allocate(bool, profile->images.count);

	vec_for_each(region, &profile->parallel_regions) {
		const struct pp_image *image = region->body->image;

		if (!is_asked[image->index] && may_have_function(image, globs))
			return true;
		is_asked[image->index] = true;
	}
	return profile->launched && may_have_function(profile->launched, globs);
}

bool pp_openmp_may_lock(const struct pp_profile *profile)
{
	return may_call(profile, lock_functions);
}

bool pp_openmp_may_resize(const struct pp_profile *profile)
{
	return may_call(profile, TEXT_GLOBS("omp_set_num_threads*", "omp_set_dynamic*"));
}

static bool is_task(const char *name)
{
	return text_starts_with(name, ".omp_task_entry.");
}

static bool is_made_by_compiler(const char *name)
{
	return outlined_mark(name) || text_starts_with(name, ".omp");
}

/* The opener's function is not the region's parent if that jumped to the runtime from within it. */
static bool has_direct_opener(const struct pp_parallel_region *region)
{
	const struct sym_symbol *callee = region->opener ? callee_of(region->opener) : NULL;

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
	const struct sym_symbol *callee = region->opener ? callee_of(region->opener) : NULL;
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
	const char *end = outlined_mark(mangled) ?: mangled + strlen(mangled);
	AUTO_FREE char *prefix = must(strndup(mangled, end - mangled));
	AUTO_FREE char *name = must(sym_demangle(prefix, profile->input->demangle));

	return pp_string(profile, name);
}

static const char *parent_of(const struct pp_profile *profile,
			     const struct pp_parallel_region *region)
{
	const char *mangled = region->body->mangled, *mark = outlined_mark(mangled);
	const char *parent = NULL;

	/* clang leaves the parent out of the name. */
	if (mark && mark != mangled)
		return source_name(profile, mangled);
	/* A task may come from any function that its region calls. */
	if (is_task(mangled) || !has_direct_opener(region))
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
	return region->opener && (has_direct_opener(region) || !callee_of(region->opener));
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
		return pp_format(profile, "%s (%s)", parent_of(profile, region),
				 region->body->mangled);
	return pp_format(profile, "%s (%s:%u)", parent_of(profile, region), basename(line.file),
			 line.line);
}
