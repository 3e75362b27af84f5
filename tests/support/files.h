/* What the library writes: to files, and to standard error. */
#ifndef TEST_FILES_H
#define TEST_FILES_H

#include "support.h"

/* Collective. Moves every rank into one new folder; leaving it removes it with its files. */
void files_enter_folder(void);
void files_leave_folder(void);

/* A file's text, for free(). */
char *files_read(const char *path);

/* Keeps this rank's standard error from begin to end, which returns the text, for free(). */
void files_capture_begin(void);
char *files_capture_end(void);

int files_count(const char *text, const char *word);

#endif
