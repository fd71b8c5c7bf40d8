/* chores ROUNDS: fixed work of four kinds, which a busy machine slows. hash() does ROUNDS of its own. */
#include "burn.h"

#define COUNT (1 << 18)
#define TURNS 6

static unsigned int numbers[COUNT];
static volatile unsigned long sink;

static KEEP int compare(const void *a, const void *b)
{
	unsigned int x = *(const unsigned int *)a, y = *(const unsigned int *)b;

	return (x > y) - (x < y);
}

static KEEP void shuffle(void)
{
	for (int i = 0; i < COUNT; i++)
		numbers[i] = random();
}

static KEEP void print(void)
{
	char text[32];

	for (int i = 0; i < COUNT; i += 4)
		sink += snprintf(text, sizeof(text), "%u", numbers[i]);
}

static KEEP void hash(long rounds)
{
	unsigned long sum = 0;

	for (long round = 0; round < rounds; round++)
		for (int i = 0; i < COUNT / 4; i++)
			sum = (sum ^ numbers[i]) * 0x100000001b3;
	sink = sum;
}

int main(int argc, char **argv)
{
	MUST(argc == 2);
	for (int turn = 0; turn < TURNS; turn++) {
		shuffle();
		qsort(numbers, COUNT, sizeof(*numbers), compare);
		print();
		hash(atol(argv[1]));
	}
	return 0;
}
