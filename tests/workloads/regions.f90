! After 0.2 s paused: 0.2 s in the region "assemble" and 0.6 s in "solve".
program regions
  use opscope
  implicit none
  character(len=20) :: padded = 'solve'

  call opscope_pause()
  call opscope_region_begin('paused')
  call burn(0.2)
  call opscope_region_end()
  call opscope_resume()
  call opscope_region_begin('assemble')
  call burn(0.2)
  call opscope_region_end()
  call opscope_region_begin(padded)
  call burn(0.6)
  call opscope_region_end()

contains

  subroutine burn(seconds)
    real, intent(in) :: seconds
    real :: start, now
    real, volatile :: x
    integer :: i

    call cpu_time(start)
    now = start
    x = 1
    do while (now - start < seconds)
      do i = 1, 50000
        x = x * 0.5 + 1
      end do
      call cpu_time(now)
    end do
  end subroutine burn
end program regions
