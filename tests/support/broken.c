/* Tells LeakSanitizer, if it is there, what a broken context keeps on purpose. Only a program that
 * calls test_destroy_broken links this file, so nothing is excused in the others. */
#include "support.h"

void __lsan_ignore_object(const void *memory) __attribute__((weak));

/* The communicator, and collectives left unfinished, which MPI has no way to free. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libmpi";
}

void test_destroy_broken(pexch_context *context)
{
    /* Memory that MPI may still write. */
    if (__lsan_ignore_object && context)
        __lsan_ignore_object(context);
    pexch_context_destroy(context);
}
