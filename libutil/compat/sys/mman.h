/* MREMAP_DONTUNMAP, before glibc 2.32. */
#include_next <sys/mman.h>

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif
