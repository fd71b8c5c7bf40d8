/* scalable BYTES...: for each length of SVE vector, a fifth of a CPU second beneath frames whose
 * size depends on that length. For arm64 only.
 */
#include <sys/prctl.h>
#include "burn.h"

#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>

static KEEP void leaf(void)
{
	svuint64_t vector = svdup_u64(1);

	__asm__ volatile("" ::"r"(&vector) : "memory");
	SPIN(60000);
	__asm__ volatile("" ::"r"(&vector) : "memory");
}

/* Taking a vector makes it save the scalable registers that its caller relies on. */
static KEEP svuint64_t takes_vector(svuint64_t vector)
{
	FOR_CPU_US(200000)
	leaf();
	return svadd_x(svptrue_b64(), vector, 1);
}

static KEEP void keeps_vector(void)
{
	svuint64_t vector = takes_vector(svdup_u64(2));

	__asm__ volatile("" ::"r"(&vector) : "memory");
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		MUST(prctl(PR_SVE_SET_VL, atoi(argv[i])) == atoi(argv[i]));
		keeps_vector();
	}
	return 0;
}
#endif
