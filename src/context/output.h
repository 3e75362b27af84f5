/* The files that a context writes. */
#ifndef PX_CONTEXT_OUTPUT_H
#define PX_CONTEXT_OUTPUT_H

#include "base/error.h"

#include <stdio.h>

/* Opens path for writing and starts it with a comment that holds the title. A file of an earlier
 * run is overwritten. One of this run is not: run.txt then becomes run.2.txt, and so on. The names
 * -, stdout and stderr give those streams. If NULL, error says why, in the name of variable. */
FILE *px_output_open(const char *path, const char *title, const char *variable, px_error *error);

/* Warns if anything was lost. Accepts NULL and stderr. */
void px_output_close(FILE *file, const char *path);

#endif
