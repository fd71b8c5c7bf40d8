/* Preloaded into a collector, it damages some of what that reads from other processes. FUZZ_SEED
 * chooses the damage, and one read in FUZZ_RARITY has any.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define MOST_CHANGES 6

static unsigned int seed, rarity;
static unsigned long damaged;

__attribute__((constructor)) static void begin(void)
{
	seed = strtoul(getenv("FUZZ_SEED") ?: "1", NULL, 10);
	rarity = strtoul(getenv("FUZZ_RARITY") ?: "10", NULL, 10);
	unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void end(void)
{
	fprintf(stderr, "damaged %lu reads\n", damaged);
}

static size_t below(size_t limit)
{
	return rand_r(&seed) % limit;
}

/* A pointer to its own structure makes a cycle, and another word of it often passes for one. */
static void damage(char *bytes, size_t size, uint64_t address)
{
	uint64_t values[] = { 0, 1, -1, INT32_MAX, INT64_MAX, address, rand_r(&seed), 0 };
	size_t width = (size_t)1 << below(4);

	if (size < sizeof(*values))
		width = 1;
	else
		memcpy(&values[7], bytes + below(size / 8) * 8, sizeof(*values));
	memcpy(bytes + below(size / width) * width, &values[below(8)], width);
}

__attribute__((visibility("default"))) ssize_t
process_vm_readv(pid_t pid, const struct iovec *local, unsigned long local_count,
		 const struct iovec *remote, unsigned long remote_count, unsigned long flags)
{
	ssize_t got =
		syscall(SYS_process_vm_readv, pid, local, local_count, remote, remote_count, flags);

	if (got <= 0 || local_count != 1 || below(rarity))
		return got;
	damaged++;
	for (size_t changes = 1 + below(MOST_CHANGES) + got / 256; changes; changes--)
		damage(local->iov_base, got, (uintptr_t)remote->iov_base);
	return got;
}
