/* The path of a small message is short enough for calls and saved registers to count. */
#ifndef PX_BASE_INLINE_H
#define PX_BASE_INLINE_H

#define PX_INLINE static inline __attribute__((always_inline))
#define PX_ASIDE __attribute__((noinline))
#define PX_COLD __attribute__((cold, noinline))

#define PX_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define PX_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#endif
