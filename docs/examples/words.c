/* Counts the different words of its input. docs/tutorial.md finds out why it is slow. */
#include <stdio.h>
#include <string.h>

#define BUCKETS 65536
#define MOST_WORDS 1000000

static struct word {
	struct word *next;
	char text[32];
} * buckets[BUCKETS], words[MOST_WORDS];

static unsigned int hash(const char *text)
{
	unsigned int sum = 0;

	for (; *text; text++)
		sum = sum | *text;
	return sum % BUCKETS;
}

static __attribute__((noinline)) struct word **find(const char *text)
{
	struct word **link = &buckets[hash(text)];

	while (*link && strcmp((*link)->text, text))
		link = &(*link)->next;
	return link;
}

int main(void)
{
	size_t count = 0;

	while (count < MOST_WORDS && scanf("%31s", words[count].text) == 1) {
		struct word **link = find(words[count].text);

		if (!*link)
			*link = &words[count++];
	}
	printf("%zu different words\n", count);
	return 0;
}
