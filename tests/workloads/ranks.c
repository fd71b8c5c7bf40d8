/* ranks MS [DYING_RANK]: rank N computes for (N + 1) x MS milliseconds, and then waits in MPI.
 * With -fopenmp, a second thread does half as much. Rank 0 echoes a line of its input.
 */
#include <mpi.h>
#include <signal.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#endif
#include "burn.h"

static KEEP void solve(long us)
{
	BURN(us);
}

int main(int argc, char **argv)
{
	char line[64];
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (!rank && fgets(line, sizeof(line), stdin))
		fputs(line, stdout);
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
	solve(1000 * atol(argv[1]) * (rank + 1) / (omp_get_thread_num() + 1));
#else
	solve(1000 * atol(argv[1]) * (rank + 1));
#endif
	if (argc > 2 && rank == atoi(argv[2])) {
		sleep(1);
		kill(getppid(), SIGKILL);
		raise(SIGKILL);
	}
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Finalize();
	return 0;
}
