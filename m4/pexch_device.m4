# PEXCH_DEVICE
# ------------
# Sets have_device, CLANG and PTX_FLAGS. Device fields need the kernel's PTX: that of the tarball, or a
# clang to make it.
AC_DEFUN([PEXCH_DEVICE], [
AC_ARG_ENABLE([device], [AS_HELP_STRING([--disable-device], [leave out fields on a GPU])])
AC_ARG_VAR([CLANG], [the clang that compiles GPU kernels to PTX; a tarball needs none])
# A path that holds no toolkit keeps clang from adapting the PTX to one that happens to be installed.
PTX_FLAGS='-x cuda --cuda-device-only --cuda-gpu-arch=sm_60 --cuda-path=/nonexistent -nocudainc -nocudalib'
PTX_FLAGS="$PTX_FLAGS -std=c++17 -ffreestanding -O2 -ffp-contract=off -Wall -Wextra -S"
AC_SUBST([PTX_FLAGS])

AC_MSG_CHECKING([for a clang that writes PTX])
echo 'int bits = __builtin_bit_cast(int, 1.0f);' >conftest.cu
pexch_clang=
for pexch_candidate in "$CLANG" ${CLANG:+--} clang clang-21 clang-20 clang-19 clang-18 clang-17 \
    clang-16 clang-15 clang-14; do
    test "$pexch_candidate" != -- || break
    AS_IF([test -n "$pexch_candidate" &&
           $pexch_candidate $PTX_FLAGS -o conftest.ptx conftest.cu >&AS_MESSAGE_LOG_FD 2>&1 &&
           test -s conftest.ptx],
          [pexch_clang=$pexch_candidate; break])
done
rm -f conftest.cu conftest.ptx
CLANG=$pexch_clang
AC_MSG_RESULT([${CLANG:-none}])

AC_CHECK_SIZEOF([void *])
AS_IF([test "$enable_device" = no], [have_device=no],
      [test "$ac_cv_sizeof_void_p" != 8], [have_device='no: they need 64-bit addresses'],
      [test -n "$CLANG" || test -f "$srcdir/src/device/kernel.ptx"], [have_device=yes],
      [have_device='no: a clone needs clang for them (Debian: clang)'])
AS_IF([test "$enable_device" = yes && test "$have_device" != yes],
      [AC_MSG_ERROR([device fields were asked for, but ${have_device@%:@no: }])])
AC_SUBST([have_device])
AM_CONDITIONAL([HAVE_CLANG], [test -n "$CLANG"])
AM_CONDITIONAL([HAVE_DEVICE], [test "$have_device" = yes])
])
