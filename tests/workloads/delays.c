/* delays CASE: a thread whose work is held up, beside threads that have nothing to do. */
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>
#include "burn.h"

#define ROUNDS 8
#define WAIT_US 60000

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static int silent[2];

/* Its name is like a lock's. */
static KEEP void *idle_until_mutex_unlocked(void *unused)
{
	pthread_mutex_lock(&queue_lock);
	for (;;)
		pthread_cond_wait(&never, &queue_lock);
}

static KEEP void *idle_heartbeat(void *unused)
{
	for (;;)
		usleep(50000);
}

static KEEP void *idle_reader(void *unused)
{
	char byte;

	MUST(read(silent[0], &byte, 1) < 0);
	return NULL;
}

static KEEP void wait_for_request(void)
{
	poll(NULL, 0, WAIT_US / 1000);
	NO_TAIL_CALL();
}

static KEEP void wait_for_row(void)
{
	poll(NULL, 0, WAIT_US / 1000); /* the row lock */
	NO_TAIL_CALL();
}

static KEEP void back_off(void)
{
	usleep(WAIT_US);
	NO_TAIL_CALL();
}

static KEEP void parse(void)
{
	BURN(10000);
}

static KEEP void update(void (*wait)(void))
{
	BURN(10000);
	if (wait)
		wait();
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	void *(*const idlers[])(void *) = { idle_until_mutex_unlocked, idle_heartbeat,
					    idle_reader };
	void (*wait)(void) = NULL;
	pthread_t thread;

	MUST(argc == 2 && !pipe(silent));
	for (size_t i = 0; i < sizeof(idlers) / sizeof(*idlers); i++)
		MUST(!pthread_create(&thread, NULL, idlers[i], NULL));
	if (!strcmp(argv[1], "row"))
		wait = wait_for_row;
	else if (!strcmp(argv[1], "sleep"))
		wait = back_off;
	for (int i = 0; i < ROUNDS; i++) {
		wait_for_request();
		parse();
		update(wait);
	}
	return 0;
}
