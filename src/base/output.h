/* The files of statistics and traces. The drop-in shares this, so it uses nothing else of pexch. */
#ifndef PX_BASE_OUTPUT_H
#define PX_BASE_OUTPUT_H

#include <stdio.h>

/* With the variable, its value and strerror. */
#define PX_UNWRITABLE "%s names \"%.300s\", which cannot be written: %s"

/* Opens path for writing and starts it with a comment that holds the title. A file of an earlier
 * run is overwritten. One of this run is not: run.txt then becomes run.2.txt, and so on. The names
 * -, stdout and stderr give those streams, and on gives stderr. If NULL, errno says why. */
FILE *px_output_open(const char *path, const char *title);

/* Warns if anything was lost. Accepts NULL and stderr. */
void px_output_close(FILE *file, const char *path);

#endif
