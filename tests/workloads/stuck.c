/* stuck: goes through two regions, and then sleeps within two more that it never ends. */
#include <unistd.h>
#include "burn.h"
#include "opscope.h"

int main(void)
{
	for (int i = 0; i < 2; i++) {
		opscope_region_begin("finished");
		BURN(5000);
		opscope_region_end();
	}
	opscope_region_begin("outer");
	opscope_region_begin("inner");
	sleep(2);
	return 0;
}
