/* Inlined sums. Of two NaNs a sum must keep the first, as px_operator does. So does an x86
 * processor, but the compiler is free to swap the operands. */
#ifndef PX_COPY_ADD_H
#define PX_COPY_ADD_H

#include <math.h>

/* PX_ADD is sum += term, where suffix names the type as in x86's instructions. */
#if defined __x86_64__
typedef float px_floats __attribute__((vector_size(16), aligned(4)));
typedef double px_doubles __attribute__((vector_size(16), aligned(4)));
#ifdef __AVX__
#define PX_ADD(suffix, sum, term) __asm__("vadd" suffix " %1, %0, %0" : "+x"(sum) : "x"(term))
#else
#define PX_ADD(suffix, sum, term) __asm__("add" suffix " %1, %0" : "+x"(sum) : "x"(term))
#endif
#else
typedef float px_floats;
typedef double px_doubles;
#define PX_ADD(suffix, sum, term) ((sum) += isnan(sum) ? (sum) : (term))
#endif

enum { PX_DOUBLES = sizeof(px_doubles) / sizeof(double) };

#endif
