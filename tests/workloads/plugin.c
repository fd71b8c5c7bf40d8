/* Built three times with -DWORK=name: the same layout under different names. */
#include "burn.h"

KEEP void WORK(long us)
{
	BURN(us);
}
