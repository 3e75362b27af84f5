# PEXCH_ADD_CFLAGS(VARIABLE, FLAGS)
# ---------------------------------
# Appends to VARIABLE each of FLAGS that the C compiler accepts without a warning.
AC_DEFUN([PEXCH_ADD_CFLAGS], [
pexch_cflags=$CFLAGS
for pexch_flag in $2; do
    AC_MSG_CHECKING([whether $CC accepts $pexch_flag])
    CFLAGS="$pexch_cflags -Werror $pexch_flag"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[extern int declared;]])],
                      [AC_MSG_RESULT([yes]); $1="$$1 $pexch_flag"],
                      [AC_MSG_RESULT([no])])
done
CFLAGS=$pexch_cflags
AC_SUBST([$1])
])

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
AS_IF([test "$have_fortran" = yes],
      [pexch_cppflags=$CPPFLAGS
       CPPFLAGS="$CPPFLAGS -idirafter `$FC -print-file-name=include 2>/dev/null || echo .`"
       AC_CHECK_HEADER([ISO_Fortran_binding.h], [], [have_fortran=no FC=no])
       CPPFLAGS=$pexch_cppflags])
AS_IF([test "$enable_fortran:$have_fortran" = yes:no],
      [AC_MSG_ERROR([--enable-fortran needs Fortran 2018 and mpi_f08; set MPIFC])])
AM_CONDITIONAL([HAVE_FORTRAN], [test "$have_fortran" = yes])
])

# PEXCH_PETSC
# -----------
# Sets PETSC_CFLAGS, PETSC_LIBS and with_petsc. Only on request, as PETSc must share our MPI.
AC_DEFUN([PEXCH_PETSC], [
AC_ARG_WITH([petsc],
            [AS_HELP_STRING([--with-petsc], [compare halos with PETSc in pexch-bench])],
            [], [with_petsc=no])
AS_IF([test "$with_petsc" != no],
      [PKG_CHECK_MODULES([PETSC], [PETSc])
       AC_MSG_CHECKING([whether PETSc was built on this MPI])
       pexch_cppflags=$CPPFLAGS
       CPPFLAGS="$CPPFLAGS $PETSC_CFLAGS"
       AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <petscsf.h>]])],
                         [AC_MSG_RESULT([yes])],
                         [AC_MSG_RESULT([no])
                          AC_MSG_FAILURE([set MPICC to the wrapper that PETSc was built with])])
       CPPFLAGS=$pexch_cppflags])
AM_CONDITIONAL([HAVE_PETSC], [test "$with_petsc" != no])
])
