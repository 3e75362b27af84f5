# PEXCH_CHECK_SYSTEM
# ------------------
# Looks for what Linux has beyond POSIX. Each part that is missing defines a PX_WITHOUT_ macro, and
# costs a feature. Sets have_shared_memory.
AC_DEFUN([PEXCH_CHECK_SYSTEM], [
AC_ARG_ENABLE([linux-features],
              [AS_HELP_STRING([--disable-linux-features],
                              [build as for another system, without shared memory])])

_PEXCH_LINUX_FEATURE([O_TMPFILE, fallocate and posix_fallocate], [PX_WITHOUT_SHM], [[
    int file = open("/dev/shm", O_TMPFILE | O_RDWR, 0600);
    return posix_fallocate(file, 0, 1) + fallocate(file, FALLOC_FL_PUNCH_HOLE, 0, 1);]])
AC_SUBST([have_shared_memory], [$pexch_found])

_PEXCH_LINUX_FEATURE([MADV_DONTDUMP], [PX_WITHOUT_MADV_DONTDUMP],
                     [[return madvise(0, 0, MADV_DONTDUMP);]])
_PEXCH_LINUX_FEATURE([sched_getaffinity], [PX_WITHOUT_AFFINITY],
                     [[cpu_set_t cores; return sched_getaffinity(0, sizeof cores, &cores);]])
])

# _PEXCH_LINUX_FEATURE(DESCRIPTION, MACRO, STATEMENTS)
# Sets pexch_found to whether STATEMENTS link, and defines MACRO if not.
AC_DEFUN([_PEXCH_LINUX_FEATURE], [
AC_MSG_CHECKING([for $1])
pexch_found=no
AS_IF([test "$enable_linux_features" != no],
      [AC_LINK_IFELSE([AC_LANG_PROGRAM([[#define _GNU_SOURCE 1
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>]], [$3])], [pexch_found=yes])])
AC_MSG_RESULT([$pexch_found])
AS_IF([test "$pexch_found" = no], [AC_DEFINE([$2], [1], [Define to do without $1.])])
])
