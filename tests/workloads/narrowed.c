/* narrowed MODE: programs whose findings a filter, or a second process, must not change. */
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>
#include "burn.h"

static sem_t asked, answered;

static KEEP void work(long us)
{
	BURN(us);
}

static void *serve(void *unused)
{
	while (!sem_wait(&asked)) {
		usleep(50000);
		sem_post(&answered);
	}
	return unused;
}

static KEEP void query(void)
{
	work(10000);
	sem_post(&asked);
	sem_wait(&answered);
	NO_TAIL_CALL();
}

static void run_queries(void)
{
	pthread_t server;

	MUST(!sem_init(&asked, 0, 0) && !sem_init(&answered, 0, 0));
	MUST(!pthread_create(&server, NULL, serve, NULL));
	for (int i = 0; i < 10; i++) {
		query();
		work(10000);
	}
}

static void read_zeros(size_t size)
{
	static char buffer[1 << 20];
	int zeros = open("/dev/zero", O_RDONLY);

	FOR_CPU_US(1500000)
	{
		for (int i = 0; i < 50; i++)
			MUST(read(zeros, buffer, size) > 0);
	}
}

static KEEP void work_evenly(void)
{
#pragma omp parallel num_threads(2)
	{
		work(200002);
		NO_TAIL_CALL();
	}
}

static KEEP void open_first_pool(void)
{
#pragma omp parallel
	{
		work(200000);
		NO_TAIL_CALL();
	}
}

static void *open_second_pool(void *unused)
{
#pragma omp parallel
	{
		work(200001);
		NO_TAIL_CALL();
	}
	return unused;
}

static KEEP void spawn_task(void)
{
#pragma omp task
	{
		work(30000);
		NO_TAIL_CALL();
	}
}

static void work_unevenly_beside_task(void)
{
#pragma omp parallel num_threads(2)
	{
		work(omp_get_thread_num() ? 50000 : 200000);
		NO_TAIL_CALL();
	}
#pragma omp parallel num_threads(2)
	{
		if (!omp_get_thread_num()) {
			spawn_task();
			work(35000);
		}
		NO_TAIL_CALL();
	}
}

int main(int argc, char **argv)
{
	pthread_t opener;

	MUST(argc >= 2);
	if (!strcmp(argv[1], "queries"))
		run_queries();
	if (!strcmp(argv[1], "read"))
		read_zeros(strtoul(argv[2], NULL, 10));
	if (!strcmp(argv[1], "even"))
		work_evenly();
	if (!strcmp(argv[1], "pools")) {
		open_first_pool();
		MUST(!pthread_create(&opener, NULL, open_second_pool, NULL));
		pthread_join(opener, NULL);
	}
	if (!strcmp(argv[1], "task"))
		work_unevenly_beside_task();
	return 0;
}
