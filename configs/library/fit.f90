! The example of docs/library.md, in Fortran.
module likelihood
  use mcsweep
  implicit none
contains
  real(c_double) function log_density(theta, user) bind(c)
    real(c_double), intent(in) :: theta(2)
    type(c_ptr), value :: user
    real(c_double), pointer :: y(:)
    call c_f_pointer(user, y, [5])
    log_density = -theta(2) - sum(log(theta(2)) + 0.5d0 * ((y - theta(1)) / theta(2))**2)
  end function
end module

program fit
  use, intrinsic :: ieee_arithmetic
  use likelihood
  implicit none
  real(c_double), target :: y(5) = [4.1d0, 5.3d0, 4.8d0, 5.9d0, 4.9d0]
  real(c_double), pointer :: mean(:)
  real(c_double) :: inf
  type(mcsweep_column) :: column
  type(c_ptr) :: s

  inf = ieee_value(inf, ieee_positive_inf)
  s = mcsweep_new()
  call check(mcsweep_add_parameter(s, "mu" // c_null_char, 1_c_size_t, -inf, inf))
  call check(mcsweep_add_parameter(s, "sigma" // c_null_char, 1_c_size_t, 0d0, inf))
  call check(mcsweep_set_density(s, c_funloc(log_density), c_null_funptr, c_loc(y), 0))
  call check(mcsweep_run(s))
  call check(mcsweep_verdict(s))
  call check(mcsweep_get_column(s, "variables" // c_null_char, "mean" // c_null_char, column))
  call c_f_pointer(column%numbers, mean, [column%rows])
  print "(2f8.3)", mean
  call mcsweep_free(s)
contains
  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status /= mcsweep_ok) error stop mcsweep_string(mcsweep_error(s))
  end subroutine
end program
