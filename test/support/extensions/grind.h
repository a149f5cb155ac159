/* The native half of a known call graph. No call in it is a tail call. */
#if __has_attribute(noclone)
#define APART __attribute__((noinline, noclone))
#else
#define APART __attribute__((noinline))
#endif

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void stir(long turns) {
    for (long i = 0; i < turns; i++)
        sink += (unsigned long)i; /* the inlined line */
}

static APART void grind(long turns) {
    stir(turns);
    sink++;
}
