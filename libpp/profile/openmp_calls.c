/* Which of the OpenMP runtime's functions a program calls. */
#include <gelf.h>

#include "libarch/arch.h"
#include "libimage/image.h"
#include "libpp/profile/openmp.h"
#include "libutil/text.h"

const struct sym_symbol *pp_openmp_callee_of(const struct pp_location *location)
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
	const struct pp_location *call =
		frame->activity == PP_OPENMP ? pp_openmp_call_above(frame) : NULL;
	const struct sym_symbol *callee = call ? pp_openmp_callee_of(call) : NULL;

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
