/* System calls that the kernel's headers know, and an older C library does not. */
#include_next <sys/syscall.h>

#ifndef SYS_openat2
#define SYS_openat2 __NR_openat2
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441 /* on every architecture that we know */
#endif
