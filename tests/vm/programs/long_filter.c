/* Spends a second in system calls that pass a long seccomp filter, which the kernel compiles. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
	static struct sock_filter rules[BPF_MAXINSNS];
	struct sock_fprog filter = { BPF_MAXINSNS, rules };

	/* The kernel skips a filter that looks at the call's number alone. */
	for (int i = 0; i < BPF_MAXINSNS - 1; i++)
		rules[i] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
							offsetof(struct seccomp_data, args));
	rules[BPF_MAXINSNS - 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		return 1;
	while (clock() < CLOCKS_PER_SEC)
		getppid();
	return 0;
}
