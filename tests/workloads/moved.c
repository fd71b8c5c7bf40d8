/* moved anon|memfd|foreign: puts a copy in place of the page that holds hot(), or with ALL set of
 * all its binary's code, as huge-page loaders do. With "foreign" the page gets other code. It then
 * creates ./moved.ready, and runs hot() until it is killed. It may be built as a library.
 */
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include "burn.h"

#define PAGE 4096

struct range {
	char *start;
	size_t size;
};

__attribute__((noinline, aligned(PAGE))) static void hot(void)
{
	for (volatile long i = 0; i < 1000000; i++)
		;
}

__attribute__((aligned(PAGE))) static int find_code(struct dl_phdr_info *binary, size_t size,
						    void *found)
{
	for (const ElfW(Phdr) *load = binary->dlpi_phdr;
	     load < binary->dlpi_phdr + binary->dlpi_phnum; load++) {
		uintptr_t start = binary->dlpi_addr + load->p_vaddr;

		if (load->p_type == PT_LOAD && (uintptr_t)hot - start < load->p_memsz)
			*(struct range *)found = (struct range){ (char *)(start / PAGE * PAGE),
								 start % PAGE + load->p_memsz };
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct range code = { (char *)hot, PAGE };
	int fd = -1;
	char *copy;

	MUST(argc > 1);
	if (getenv("ALL"))
		dl_iterate_phdr(find_code, &code);
	if (!strcmp(argv[1], "memfd"))
		MUST((fd = memfd_create("text", 0)) >= 0 && !ftruncate(fd, code.size));
	copy = mmap(NULL, code.size, PROT_READ | PROT_WRITE | PROT_EXEC,
		    fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
	memcpy(copy, code.start, code.size);
	if (!strcmp(argv[1], "foreign"))
		memset(copy + 128, 0x55, PAGE - 128);
	__builtin___clear_cache(copy, copy + code.size);
	MUST(mremap(copy, code.size, code.size, MREMAP_MAYMOVE | MREMAP_FIXED, code.start) ==
	     code.start);
	fclose(fopen("moved.ready", "w"));
	for (;;)
		hot();
}
