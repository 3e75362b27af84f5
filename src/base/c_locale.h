/* The solver's locale may write numbers with a comma, or give I another lower case than i. Text is
 * therefore read and written in the C locale, which only the calling thread enters. */
#ifndef PX_BASE_C_LOCALE_H
#define PX_BASE_C_LOCALE_H

#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

/* Returns the thread's own locale, which px_c_locale_leave must get before the solver runs again.
 */
static inline locale_t px_c_locale_enter(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : plain;
}

static inline void px_c_locale_leave(locale_t own)
{
    if (own)
        freelocale(uselocale(own));
}

#endif
