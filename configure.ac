AC_PREREQ([2.69])
AC_INIT([pexch], [2.0.0])
AC_CONFIG_SRCDIR([include/pexch.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# current:revision:age of the shared libraries, apart from the release number. See doc/building.md.
AC_SUBST([LIBRARY_VERSION], [3:0:0])
AC_SUBST([SONAME_NUMBER], [$((${LIBRARY_VERSION%%:*} - ${LIBRARY_VERSION##*:}))])

: "${CFLAGS=-O2 -g}"
: "${AR_FLAGS=cr}"
PEXCH_PROG_MPICC
AC_PROG_CC
PEXCH_CHECK_MPI
PEXCH_PROG_MPIFC
AC_PROG_FC
PEXCH_CHECK_FORTRAN
AM_PROG_AR
LT_INIT
# With this flag libtool compiles a file once, and puts that object in the static library too.
AS_IF([test "$enable_shared" = yes], [COMPILE_ONCE=-shared])
AC_SUBST([COMPILE_ONCE])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_CHECK_HEADER([uthash.h], [],
                [AC_MSG_ERROR([uthash.h is missing: install uthash (Debian: uthash-dev)])])
PEXCH_CHECK_SYSTEM
AC_SEARCH_LIBS([sqrt], [m])
# Only tests are built with OpenMP. The library borrows the solver's runtime, if there is one.
AC_OPENMP
AS_IF([test "$enable_openmp" = no],
      [AC_DEFINE([PX_WITHOUT_OPENMP], [1], [Never copy halos on threads.])])

# Makefile.am puts these behind CFLAGS, so that no choice of those changes a result's bits.
# clang warns when the first two override a flag.
PEXCH_ADD_CFLAGS([IEEE_CFLAGS], [-fno-fast-math -ffp-contract=off], [-w])
PEXCH_ADD_CFLAGS([IEEE_CFLAGS], [-mfpmath=sse -fexcess-precision=standard \
                                 -fno-single-precision-constant -fdenormal-fp-math=ieee])
# Linked with -Ofast, a library makes its whole process flush subnormals to zero. The last -O counts.
AC_SUBST([CANCEL_OFAST], [-O2])

PEXCH_ADD_CFLAGS([WARNING_CFLAGS], [-Wall -Wextra])
# The last two make a call within the shared library, or from it to MPI, as cheap as a static one.
PEXCH_ADD_CFLAGS([LIBRARY_CFLAGS],
                 [-Wconversion -fvisibility=hidden -fno-semantic-interposition -fno-plt])

# MPI_Finalize calls into the library, even if a plugin that used it has been unloaded.
AC_MSG_CHECKING([whether the linker accepts -z nodelete])
pexch_ldflags=$LDFLAGS
LDFLAGS="$LDFLAGS -Wl,-z,nodelete"
AC_LINK_IFELSE([AC_LANG_PROGRAM()],
               [AC_MSG_RESULT([yes]); AC_SUBST([NODELETE_LDFLAGS], [-Wl,-z,nodelete])],
               [AC_MSG_RESULT([no])])
LDFLAGS=$pexch_ldflags
AC_SEARCH_LIBS([pthread_mutex_lock], [pthread])
AC_SEARCH_LIBS([dlopen], [dl])

# The drop-in is preloaded, and looks at what else is loaded.
have_dropin=no
AS_IF([test "$enable_shared" = yes && test "$enable_linux_features" != no],
      [AC_CHECK_FUNC([dl_iterate_phdr], [have_dropin=yes])])
AM_CONDITIONAL([HAVE_DROPIN], [test "$have_dropin" = yes])

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])
PEXCH_DEVICE
PEXCH_PETSC
# Only an example uses FFTW.
PKG_CHECK_MODULES([FFTW], [fftw3], [have_fftw=yes], [have_fftw=no])
AM_CONDITIONAL([HAVE_FFTW], [test "$have_fftw" = yes])

# A program linked through pkg-config should start without LD_LIBRARY_PATH. /usr needs no help.
AS_IF([test "$prefix" != /usr], [PC_RPATH='-Wl,-rpath,${libdir}'])
AC_SUBST([PC_RPATH])
AC_SUBST([enable_shared])

AC_CONFIG_FILES([Makefile
                 src/packaging/pexch.pc
                 src/packaging/pexch-config.cmake
                 src/packaging/pexch-config-version.cmake])
AC_OUTPUT

AC_MSG_NOTICE([pexch $PACKAGE_VERSION is configured:
  compiler   $CC $CFLAGS
  MPI        $MPI_NAME ($MPICC)
  launcher   $MPIEXEC $MPIEXEC_FLAGS
  /dev/shm   $have_shared_memory
  OpenMP     ${enable_openmp:-yes}
  GPU fields $have_device
  Fortran    $FC
  pexch-run  $have_dropin
  Check      $have_check
  FFTW       $have_fftw
  PETSc      $with_petsc
  prefix     $prefix])
