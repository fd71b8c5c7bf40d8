/* Half a CPU second in GMP, whose inner loops are assembly without unwind rules. It keeps its
 * scratch numbers on the stack, so these are small enough for the copy.
 */
#include <gmp.h>
#include "burn.h"

static KEEP void factorial(void)
{
	mpz_t number;

	mpz_init(number);
	FOR_CPU_US(500000)
	{
		mpz_fac_ui(number, 2000);
		mpz_sqrt(number, number);
		free(mpz_get_str(NULL, 10, number));
	}
	mpz_clear(number);
}

int main(void)
{
	factorial();
	return 0;
}
