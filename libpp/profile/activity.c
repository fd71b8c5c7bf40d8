/* Tells computation from the time that a parallel program spends in MPI and in OpenMP's runtime. */
#include "libpp/profile/loader.h"
#include "libutil/text.h"

static const char *const *const mpi_images = TEXT_GLOBS(
	"libmpi[._]*", "libmpich*", "libmpifort*", "libmpicxx*", "libopen-pal*", "libopen-rte*",
	"libmca_*", "mca_*.so", "libpmi*.so*", "libuc[pstm][._]*", "libfabric*", "libpsm*");
static const char *const *const mpi_functions =
	TEXT_GLOBS("MPI_[A-Z]*", "PMPI_*", "MPIR_*", "MPID*", "ompi_*", "opal_*");
static const char *const *const openmp_images = TEXT_GLOBS("libgomp*", "libomp[.-]*", "libiomp5*");
static const char *const *const openmp_functions = TEXT_GLOBS("GOMP_*", "gomp_*", "__kmp*");

/* In place of an enum pp_activity. */
#define AS_ITS_CALLER UINT8_MAX

static uint8_t activity_of_image(const struct pp_image *image)
{
	if (text_matches(mpi_images, image->short_name))
		return PP_MPI;
	if (text_matches(openmp_images, image->short_name))
		return PP_OPENMP;
	return image->is_system ? AS_ITS_CALLER : PP_COMPUTATION;
}

/* A static program has its runtimes within it. */
static uint8_t activity_of_function(const struct pp_symbol *symbol)
{
	if (text_matches(mpi_functions, symbol->mangled))
		return PP_MPI;
	if (text_matches(openmp_functions, symbol->mangled))
		return PP_OPENMP;
	return PP_COMPUTATION;
}

void pp_activities_assign(struct pp_profile *profile)
{
	AUTO_FREE uint8_t *images = must_allocate(uint8_t, profile->images.count);
	AUTO_FREE uint8_t *symbols = must_allocate(uint8_t, pp_symbol_count(profile));

	vec_for_each(image, &profile->images)
		images[(*image)->index] = activity_of_image(*image);
	vec_for_each(item, &profile->names->symbols) {
		const struct pp_symbol *symbol = *item;

		symbols[symbol->index] = images[symbol->image->index];
		if (symbols[symbol->index] == PP_COMPUTATION)
			symbols[symbol->index] = activity_of_function(symbol);
	}
	vec_for_each(item, &profile->frames) {
		struct pp_frame *frame = *item;
		uint8_t above = frame->caller ? frame->caller->activity : PP_COMPUTATION;
		uint8_t own = symbols[frame->location->symbol->index];

		frame->activity = above == PP_MPI || own == AS_ITS_CALLER ? above : own;
	}
}
