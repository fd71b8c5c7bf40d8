/* usage: drawer MILLISECONDS
 * Works for that long itself, and as long in shapes.cc.
 */
#include "../burn.h"

unsigned long draw(long ms);

int main(int argc, char **argv)
{
	BURN(1000 * atol(argv[1]));
	draw(atol(argv[1]));
	return 0;
}
