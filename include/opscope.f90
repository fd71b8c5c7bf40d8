! SPDX-License-Identifier: MIT
! The calls of opscope.h, for Fortran. They work without this module too; with it, the compiler
! checks their arguments. Compile it with your program, since .mod files differ between compilers.
module opscope
  implicit none
  interface
    subroutine opscope_pause()
    end subroutine opscope_pause

    subroutine opscope_resume()
    end subroutine opscope_resume

    subroutine opscope_region_begin(name)
      character(len=*), intent(in) :: name
    end subroutine opscope_region_begin

    subroutine opscope_region_end()
    end subroutine opscope_region_end
  end interface
end module opscope
