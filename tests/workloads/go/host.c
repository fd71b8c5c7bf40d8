/* Calls calls.go, built as a shared library. */
#include <time.h>

void calledBack(long n);

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 2)
		calledBack(100000);
	return 0;
}
