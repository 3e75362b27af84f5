# PEXCH_ADD_CFLAGS(VARIABLE, FLAGS, [PROBE_FLAGS = -Werror])
# ----------------------------------------------------------
# Appends to VARIABLE each of FLAGS that the C compiler accepts, by default without a warning.
AC_DEFUN([PEXCH_ADD_CFLAGS], [
pexch_cflags=$CFLAGS
for pexch_flag in $2; do
    AC_MSG_CHECKING([whether $CC accepts $pexch_flag])
    CFLAGS="$pexch_cflags m4_default([$3], [-Werror]) $pexch_flag"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[extern int declared;]])],
                      [AC_MSG_RESULT([yes]); $1="$$1 $pexch_flag"],
                      [AC_MSG_RESULT([no])])
done
CFLAGS=$pexch_cflags
AC_SUBST([$1])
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
