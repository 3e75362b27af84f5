# PEXCH_PROG_MPICC
# ----------------
# Before AC_PROG_CC: sets MPICC and MPICC_PATH, and CC unless the user did.
# The wrapper is MPICC, or CC if that links an MPI program, or else the first one on the PATH. Any
# other CC is kept, and takes the wrapper's flags. No job is launched: login nodes often forbid it.
AC_DEFUN([PEXCH_PROG_MPICC], [
AC_ARG_VAR([MPICC], [MPI C compiler wrapper])
# Finding mpi.h would prove nothing, as a module may have put it on CPATH for every compiler.
AS_IF([test -z "$MPICC" && test -n "$CC"],
      [printf '#include <mpi.h>\nint main(void) { return MPI_Finalize(); }\n' >conftest.c
       $CC $CPPFLAGS $CFLAGS $LDFLAGS -o conftest conftest.c $LIBS >&AS_MESSAGE_LOG_FD 2>&1 &&
           MPICC=$CC
       rm -rf conftest*])
# Directory by directory, so that a loaded module wins over the system's MPICH.
AC_MSG_CHECKING([for the MPI C compiler wrapper])
AS_IF([test -z "$MPICC"],
      [pexch_ifs=$IFS
       IFS=$PATH_SEPARATOR
       for pexch_dir in $PATH; do
           IFS=$pexch_ifs
           _PEXCH_FIRST_PROGRAM([MPICC], [$pexch_dir], [mpicc.mpich mpicc])
       done
       IFS=$pexch_ifs])
AC_MSG_RESULT([${MPICC:-none}])
AS_IF([test -z "$MPICC"],
      [AC_MSG_ERROR([no MPI found: install one (Debian: mpich libmpich-dev), or set MPICC])])
_PEXCH_WRAPPER_PATH([MPICC])
AS_IF([test -z "$MPICC_PATH"], [AC_MSG_ERROR([MPICC is "$MPICC", but there is no such program])])
: "${CC:=$MPICC}"
])

# PEXCH_CHECK_MPI
# ---------------
# After AC_PROG_CC: checks the MPI, and finds the launcher and the other wrappers that belong to it.
AC_DEFUN([PEXCH_CHECK_MPI], [
AC_ARG_VAR([MPICXX], [MPI C++ compiler wrapper, for the tests])
AC_ARG_VAR([MPIFC], [MPI Fortran compiler wrapper])
AC_ARG_VAR([MPIEXEC], [MPI launcher, for the tests and the demo])
AC_ARG_VAR([MPIEXEC_FLAGS], [flags for MPIEXEC])

AS_IF([test "$CC" != "$MPICC"], [_PEXCH_TAKE_WRAPPER_FLAGS])
AC_MSG_CHECKING([for MPI 3.1 or later])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>
#if MPI_VERSION * 10 + MPI_SUBVERSION < 31
#error too old
#endif]], [[MPI_Request request; return MPI_Ibarrier(MPI_COMM_WORLD, &request);]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_FAILURE([$MPICC cannot build an MPI 3.1 program; set MPICC to a wrapper that can])])

AC_MSG_CHECKING([which MPI this is])
MPI_NAME=other
_PEXCH_IF_MPI_DEFINES([MPICH_VERSION], [MPI_NAME=mpich])
_PEXCH_IF_MPI_DEFINES([OPEN_MPI], [MPI_NAME=openmpi])
AC_MSG_RESULT([$MPI_NAME])
AC_SUBST([MPI_NAME])

# Debian installs several MPIs side by side and tells their programs apart by a suffix.
pexch_mpi_dir=`AS_DIRNAME(["$MPICC_PATH"])`
_PEXCH_FIRST_PROGRAM([MPICXX], [$pexch_mpi_dir], [mpicxx.$MPI_NAME mpicxx])
_PEXCH_FIRST_PROGRAM([MPIFC], [$pexch_mpi_dir], [mpifort.$MPI_NAME mpifort mpif90])
_PEXCH_FIRST_PROGRAM([MPIEXEC], [$pexch_mpi_dir], [mpiexec.$MPI_NAME mpiexec mpirun])
: "${MPIEXEC:=mpiexec}"
_PEXCH_WRAPPER_PATH([MPICXX])
_PEXCH_WRAPPER_PATH([MPIFC])

# The tests start more ranks than most machines have cores, and containers run them as root.
AS_IF([test "$MPI_NAME" = openmpi && test -z "${MPIEXEC_FLAGS+set}"],
      [MPIEXEC_FLAGS=--oversubscribe
       AS_IF([test "`id -u`" = 0], [MPIEXEC_FLAGS="$MPIEXEC_FLAGS --allow-run-as-root"])])
])

# _PEXCH_WRAPPER_PATH(VARIABLE)
# Sets VARIABLE_PATH to the wrapper's own file. That is the last word before the options, as in
# "ccache mpicc -m64".
AC_DEFUN([_PEXCH_WRAPPER_PATH], [
$1_PATH=
for pexch_word in $$1; do
    AS_CASE([$pexch_word], [-*], [break])
    $1_PATH=`command -v "$pexch_word"`
done
AC_SUBST([$1_PATH])
])

# _PEXCH_FIRST_PROGRAM(VARIABLE, DIRECTORY, NAMES)
# Sets VARIABLE, if it is empty, to the first of NAMES that DIRECTORY holds.
AC_DEFUN([_PEXCH_FIRST_PROGRAM], [
for pexch_name in $3; do
    AS_IF([test -z "$$1" && AS_EXECUTABLE_P(["$2/$pexch_name"])], [$1=$2/$pexch_name])
done
])

# _PEXCH_IF_MPI_DEFINES(MACRO, ACTION)
AC_DEFUN([_PEXCH_IF_MPI_DEFINES], [
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>
#ifndef $1
#error another MPI
#endif]])], [$2])
])

# _PEXCH_TAKE_WRAPPER_FLAGS
AC_DEFUN([_PEXCH_TAKE_WRAPPER_FLAGS], [
for pexch_flag in `$MPICC -show 2>/dev/null`; do
    AS_CASE([$pexch_flag],
            [-I*], [CPPFLAGS="$CPPFLAGS $pexch_flag"],
            [-L* | -l* | -Wl,* | -pthread], [LIBS="$LIBS $pexch_flag"])
done
])
