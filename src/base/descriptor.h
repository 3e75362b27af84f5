/* A new file gets the lowest free descriptor. If the program has closed its standard output, that
 * is 1, and its next printf would write into the file. So every file of pexch's passes through
 * here.
 */
#ifndef PX_BASE_DESCRIPTOR_H
#define PX_BASE_DESCRIPTOR_H

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* Takes what a call such as open has returned, and gives a descriptor of that file which is none of
 * the standard streams'. If -1, nothing is left open and errno says why. */
static inline int px_above_standard_streams(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int cause = errno;
    close(descriptor);
    errno = cause;
    return moved;
}

/* The same as a stream, with fopen's mode. If NULL, nothing is left open and errno says why. */
static inline FILE *px_stream_of(int descriptor, const char *mode)
{
    descriptor = px_above_standard_streams(descriptor);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, mode);
    if (!stream && descriptor >= 0)
        close(descriptor);
    return stream;
}

#endif
