# PEXCH_PROG_MPIFC
# ----------------
# Before AC_PROG_FC: sets FC, unless the user did, to this MPI's wrapper or to "no".
AC_DEFUN([PEXCH_PROG_MPIFC], [
AC_ARG_ENABLE([fortran],
              [AS_HELP_STRING([--disable-fortran], [do not build the Fortran module])])
AS_IF([test -z "$FC"], [FC=${MPIFC:-no}])
AS_IF([test "$enable_fortran" = no], [FC=no])
])

# PEXCH_CHECK_FORTRAN
# -------------------
# Sets have_fortran. The module needs this MPI's mpi_f08, and Fortran 2018's C descriptors.
AC_DEFUN([PEXCH_CHECK_FORTRAN], [
AC_ARG_VAR([CFI_HEADER], [full path of the Fortran compiler's ISO_Fortran_binding.h])
have_fortran=no
AS_IF([test "$FC" != no],
      [AC_LANG_PUSH([Fortran])
       ac_ext=f90
       AC_MSG_CHECKING([whether $FC has mpi_f08 and C descriptors])
       AC_LINK_IFELSE([AC_LANG_PROGRAM([], [[
      use mpi_f08
      interface
        subroutine described(text, array) bind(C)
          character(*) :: text
          type(*) :: array(..)
        end subroutine
      end interface
      call MPI_Init()]])], [have_fortran=yes], [FC=no])
       AC_MSG_RESULT([$have_fortran])
       AC_LANG_POP([Fortran])])
AS_IF([test "$have_fortran" = yes], [_PEXCH_FIND_CFI_HEADER])
AS_IF([test "$have_fortran" = yes && test -z "$CFI_HEADER"], [have_fortran=no FC=no])
AS_IF([test "$enable_fortran:$have_fortran" = yes:no],
      [AC_MSG_ERROR([--enable-fortran needs Fortran 2018, mpi_f08 and the compiler's own
ISO_Fortran_binding.h; set MPIFC or CFI_HEADER])])
AM_CONDITIONAL([HAVE_FORTRAN], [test "$have_fortran" = yes])
_PEXCH_CHECK_DIRECTIVES
])

# _PEXCH_CHECK_DIRECTIVES
# Only tests and an example use OpenACC and OpenMP, with gfortran's flags.
AC_DEFUN([_PEXCH_CHECK_DIRECTIVES], [
have_directives=no
AS_IF([test "$have_fortran" = yes],
      [AC_LANG_PUSH([Fortran])
       ac_ext=f90
       pexch_fcflags=$FCFLAGS
       FCFLAGS="$FCFLAGS -fopenacc -fopenmp"
       AC_MSG_CHECKING([whether $FC has OpenACC and OpenMP 5])
       AC_LINK_IFELSE([AC_LANG_PROGRAM([], [[
      use openacc
      real, target :: u(2)
      print *, acc_get_num_devices(acc_device_nvidia)
      !\$omp target data use_device_addr(u)
      !\$omp end target data]])], [have_directives=yes])
       AC_MSG_RESULT([$have_directives])
       FCFLAGS="$pexch_fcflags -fopenacc"
       # An offloading compiler can be installed and not work: a new ptxas refuses GCC 12's sm_35.
       AS_IF([test "$have_directives" = yes],
             [AC_LINK_IFELSE([AC_LANG_PROGRAM([], [[
      !\$acc parallel
      !\$acc end parallel]])], [], [AC_SUBST([OFFLOAD_FCFLAGS], [-foffload=disable])])])
       FCFLAGS=$pexch_fcflags
       AC_LANG_POP([Fortran])])
AM_CONDITIONAL([HAVE_DIRECTIVES], [test "$have_directives" = yes])
])

# _PEXCH_FIND_CFI_HEADER
# Sets CFI_HEADER to the header that describes the descriptors of $FC, or to nothing. Compilers
# differ in layout and type codes, and gcc would find gfortran's header whatever $FC is.
# A cross build can run no proof, and takes only a header that the user names.
AC_DEFUN([_PEXCH_FIND_CFI_HEADER], [
AC_MSG_CHECKING([for the ISO_Fortran_binding.h of $FC])
AS_IF([test "$cross_compiling" = yes], [],
      [test -n "$CFI_HEADER"], [_PEXCH_PROVE_CFI_HEADER],
      [pexch_flang=`$FC --version 2>/dev/null | sed -n 's/^InstalledDir: //p'`
       # Those of gfortran and flang, and then whichever the C compiler finds.
       for CFI_HEADER in "`$FC -print-file-name=include 2>/dev/null`/ISO_Fortran_binding.h" \
                         "$pexch_flang/../include/flang/ISO_Fortran_binding.h" \
                         ISO_Fortran_binding.h; do
           _PEXCH_PROVE_CFI_HEADER
           AS_IF([test -n "$CFI_HEADER"], [break])
       done])
AC_MSG_RESULT([${CFI_HEADER:-none that fits; set CFI_HEADER}])
])

# _PEXCH_PROVE_CFI_HEADER
# Empties CFI_HEADER unless C reads with it what Fortran passed. The program does not start MPI.
AC_DEFUN([_PEXCH_PROVE_CFI_HEADER], [
pexch_fits=no
# $FC links the object, and lacks the libraries that a sanitizer or coverage in CFLAGS would need.
pexch_cflags=$CFLAGS
CFLAGS=-fPIC
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include "$CFI_HEADER"
int fits(const CFI_cdesc_t *reals, const CFI_cdesc_t *integers)
{
    return reals->version == CFI_VERSION && reals->type == CFI_type_double &&
           reals->elem_len == 8 && reals->rank == 2 && reals->dim[1].extent == 5 &&
           reals->dim[1].sm == 24 && integers->type == CFI_type_int32_t;
}]])],
    [cp conftest.$ac_objext pexch_fits.$ac_objext
     pexch_libs=$LIBS
     LIBS="pexch_fits.$ac_objext $LIBS"
     AC_LANG_PUSH([Fortran])
     ac_ext=f90
     AC_RUN_IFELSE([AC_LANG_PROGRAM([], [[
      use, intrinsic :: iso_c_binding
      interface
        integer(c_int) function fits(reals, integers) bind(C)
          import
          type(*) :: reals(..), integers(..)
        end function
      end interface
      real(c_double) :: reals(3, 5) = 0
      integer(c_int32_t) :: integers(2) = 0
      if (fits(reals, integers) == 0) stop 1]])], [pexch_fits=yes], [], [:])
     AC_LANG_POP([Fortran])
     LIBS=$pexch_libs
     rm -f pexch_fits.$ac_objext])
CFLAGS=$pexch_cflags
AS_IF([test "$pexch_fits" = no], [CFI_HEADER=])
])
