/* Tells computation from the time that a parallel program spends in MPI and in OpenMP's runtime. */
#include "libpp/profile/store.h"
#include "libutil/text.h"

static const char *const *const mpi_images = TEXT_GLOBS(
	"libmpi[._]*", "libmpich*", "libmpifort*", "libmpicxx*", "libopen-pal*", "libopen-rte*",
	"libmca_*", "mca_*.so", "libpmi*", "libuc[pstm][._]*", "libfabric*", "libpsm*");
static const char *const *const mpi_functions =
	TEXT_GLOBS("MPI_[A-Z]*", "PMPI_*", "MPIR_*", "MPID*", "ompi_*", "opal_*");
static const char *const *const openmp_images = TEXT_GLOBS("libgomp*", "libomp[.-]*", "libiomp5*");
static const char *const *const openmp_functions = TEXT_GLOBS("GOMP_*", "gomp_*", "__kmp*");
/* What a runtime calls on its own behalf. */
static const char *const *const system_images =
	TEXT_GLOBS("libc[.-]*", "libpthread*", "ld-*", "\\[vdso\\]");

#define BY_CALLER UINT8_MAX

static uint8_t activity_of_image(const struct pp_image *image)
{
	if (text_matches(mpi_images, image->short_name))
		return PP_MPI;
	if (text_matches(openmp_images, image->short_name))
		return PP_OPENMP;
	return pp_image_is_system(image) ? BY_CALLER : PP_COMPUTATION;
}

bool pp_image_is_system(const struct pp_image *image)
{
	return pp_image_is_kernel(image) || text_matches(system_images, image->short_name);
}

int pp_activities_assign(struct pp_profile *profile, struct error *err)
{
	AUTO_FREE uint8_t *images = malloc(profile->images.count + 1);
	AUTO_FREE uint8_t *symbols = malloc(profile->symbols.count + 1);

	if (!images || !symbols)
		return error_nomem(err);
	vec_for_each(image, &profile->images)
		images[(*image)->index] = activity_of_image(*image);
	/* A static program has its runtimes within it. */
	vec_for_each(item, &profile->symbols) {
		const struct pp_symbol *symbol = *item;

		symbols[symbol->index] = images[symbol->image->index];
		if (symbols[symbol->index] != PP_COMPUTATION)
			continue;
		if (text_matches(mpi_functions, symbol->mangled))
			symbols[symbol->index] = PP_MPI;
		else if (text_matches(openmp_functions, symbol->mangled))
			symbols[symbol->index] = PP_OPENMP;
	}
	vec_for_each(item, &profile->frames) {
		struct pp_frame *frame = *item;
		uint8_t above = frame->caller ? frame->caller->activity : PP_COMPUTATION;
		uint8_t own = symbols[frame->location->symbol->index];

		frame->activity = above == PP_MPI || own == BY_CALLER ? above : own;
	}
	return 0;
}
