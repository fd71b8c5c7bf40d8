! Rank N computes for (N + 1) x 150 milliseconds, and then waits in MPI.
subroutine solve(seconds, x)
  implicit none
  real, intent(in) :: seconds
  double precision, intent(inout) :: x
  real :: start, now
  integer :: i

  call cpu_time(start)
  now = start
  do while (now - start < seconds)
    do i = 1, 100000
      x = x * 0.5d0 + 1
    end do
    call cpu_time(now)
  end do
end subroutine

program ranks
  use mpi
  implicit none
  double precision :: x = 0
  integer :: rank, status

  call MPI_Init(status)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
  call solve(0.15 * (rank + 1), x)
  call MPI_Barrier(MPI_COMM_WORLD, status)
  call MPI_Finalize(status)
end program
