! The functions of mcsweep.h, for Fortran. Compile this file with your program.
! Texts that you pass must end in c_null_char.
module mcsweep
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: mcsweep_ok = 0, mcsweep_failed = 1, mcsweep_bad_input = 2
    enumerator :: mcsweep_not_converged = 3, mcsweep_stopped = 75
  end enum

  type, bind(c) :: mcsweep_column
    integer(c_size_t) :: rows
    type(c_ptr) :: numbers, texts
  end type

  interface
    type(c_ptr) function mcsweep_new() bind(c)
      import
    end function

    subroutine mcsweep_free(s) bind(c)
      import
      type(c_ptr), value :: s
    end subroutine

    type(c_ptr) function mcsweep_error(s) bind(c)
      import
      type(c_ptr), value :: s
    end function

    integer(c_int) function mcsweep_set(s, key, value) bind(c)
      import
      type(c_ptr), value :: s
      character(kind=c_char), intent(in) :: key(*)
      character(kind=c_char), intent(in), optional :: value(*)
    end function

    integer(c_int) function mcsweep_add_parameter(s, name, size, lower, upper) bind(c)
      import
      type(c_ptr), value :: s
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: size
      real(c_double), value :: lower, upper
    end function

    integer(c_int) function mcsweep_set_density(s, density, gradient, user, thread_safe) bind(c)
      import
      type(c_ptr), value :: s, user
      type(c_funptr), value :: density, gradient
      integer(c_int), value :: thread_safe
    end function

    integer(c_int) function mcsweep_set_communicator(s, comm) bind(c)
      import
      type(c_ptr), value :: s
      integer(c_int), value :: comm
    end function

    integer(c_int) function mcsweep_set_listener(s, note, progress, user) bind(c)
      import
      type(c_ptr), value :: s, user
      type(c_funptr), value :: note, progress
    end function

    integer(c_int) function mcsweep_run(s) bind(c)
      import
      type(c_ptr), value :: s
    end function

    integer(c_int) function mcsweep_reduce(s, paths, count) bind(c)
      import
      type(c_ptr), value :: s
      type(c_ptr), intent(in) :: paths(*)
      integer(c_size_t), value :: count
    end function

    ! `values` is (variables, draws, chains).
    integer(c_int) function mcsweep_summarise(s, values, chains, draws, variables, names) bind(c)
      import
      type(c_ptr), value :: s
      real(c_double), intent(in) :: values(*)
      integer(c_size_t), value :: chains, draws, variables
      type(c_ptr), intent(in), optional :: names(*)
    end function

    subroutine mcsweep_stop(s) bind(c)
      import
      type(c_ptr), value :: s
    end subroutine

    integer(c_int) function mcsweep_get_column(s, table, name, column) bind(c)
      import
      type(c_ptr), value :: s
      character(kind=c_char), intent(in) :: table(*)
      character(kind=c_char), intent(in), optional :: name(*)
      type(mcsweep_column), intent(out) :: column
    end function

    integer(c_int) function mcsweep_verdict(s, text) bind(c)
      import
      type(c_ptr), value :: s
      type(c_ptr), intent(out), optional :: text
    end function
  end interface

contains

  ! A copy of a text that the library gave.
  function mcsweep_string(text) result(string)
    type(c_ptr), intent(in) :: text
    character(:), allocatable :: string
    character(kind=c_char), pointer :: letters(:)
    interface
      integer(c_size_t) function strlen(text) bind(c)
        import
        type(c_ptr), value :: text
      end function
    end interface
    call c_f_pointer(text, letters, [strlen(text)])
    string = transfer(letters, repeat(" ", size(letters)))
  end function
end module
