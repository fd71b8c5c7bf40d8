/* Four threads that hold a lock while they sleep. docs/waits.md shows what they wait for. */
#include <pthread.h>
#include <unistd.h>

#define TELLERS 4
#define CUSTOMERS 10

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned long balance;

static __attribute__((noinline)) void count_money(void)
{
	for (volatile int i = 0; i < 10000000; i++)
		;
}

static __attribute__((noinline)) void ask_bank(void)
{
	usleep(50000);
	balance++;
}

static __attribute__((noinline)) void update_ledger(void)
{
	pthread_mutex_lock(&ledger_lock);
	ask_bank();
	pthread_mutex_unlock(&ledger_lock);
}

static void *teller(void *unused)
{
	for (int i = 0; i < CUSTOMERS; i++) {
		count_money();
		update_ledger();
	}
	return unused;
}

int main(void)
{
	pthread_t threads[TELLERS];

	for (int i = 0; i < TELLERS; i++)
		if (pthread_create(&threads[i], NULL, teller, NULL))
			return 1;
	for (int i = 0; i < TELLERS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
