/* The cases on which the text views and the page's scripts must agree. test_view_cases.c checks the
 * C code against them, and test/viewers/test_page_cases.py the scripts, so each stays on one line.
 * Whoever includes this file defines the four macros. */

/* An amount has a sample type, a value and a text. */
AMOUNT(SAMPLES, 0, "0")
AMOUNT(SAMPLES, 999, "999")
AMOUNT(SAMPLES, 1000, "1,000")
AMOUNT(ALLOC_OBJECTS, 123456789012, "123,456,789,012")
AMOUNT(CPU, 49999, "0.0 ms")
AMOUNT(CPU, 50000, "0.1 ms")
AMOUNT(CPU, 999949999, "999.9 ms")
AMOUNT(CPU, 999950000, "1.00 s")
AMOUNT(CPU, 12045000000, "12.05 s")
AMOUNT(CPU, 10000000000000, "10000.00 s")
AMOUNT(WALL, 9999000000000, "9999.00 s")
AMOUNT(WALL, 10000000000000, "2.8 h")
AMOUNT(WALL, 10979000000000, "3.0 h")
AMOUNT(WALL, 10980000000000, "3.1 h")
AMOUNT(ALLOC_SPACE, 999, "999 B")
AMOUNT(ALLOC_SPACE, 1000, "1.0 KiB")
AMOUNT(ALLOC_SPACE, 1280, "1.3 KiB")
AMOUNT(ALLOC_SPACE, 1023948, "999.9 KiB")
AMOUNT(ALLOC_SPACE, 1023949, "1.0 MiB")
AMOUNT(ALLOC_SPACE, 5497558138880, "5.0 TiB")

/* A share has a part, a whole and a text. */
SHARE(0, 0, "0.0%")
SHARE(1, 2001, "0.0%")
SHARE(1, 2000, "0.1%")
SHARE(2, 3, "66.7%")
SHARE(3, 1, "300.0%")

/* A change has a sample type, a basis, the two extents, the usual weight of a sample, each side's
 * value and count of samples, a burst, a factor of growth, and the G statistic. */
/* Equal counts are no change. */
CHANGE(CPU, RUN, 1, 1, 1e7, 1e9, 100, 1e9, 100, 0, 1, 0)
/* A brief job varies more than a long one. */
CHANGE(CPU, RUN, 1, 1, 1e7, 1e9, 100, 2e9, 200, 0, 1, 33.29041)
CHANGE(CPU, RUN, 1, 1, 1e7, 4e9, 400, 8e9, 800, 0, 1, 98.93152)
CHANGE(CPU, RUN, 1, 1, 1e7, 1e11, 10000, 2e11, 20000, 0, 1, 263.68)
/* Bare counts are taken to be of 100 Hz. */
CHANGE(SAMPLES, RUN, 1, 1, 1, 400, 400, 800, 800, 0, 1, 98.93152)
/* The extents and the factor set what is expected. */
CHANGE(CPU, RUN, 1, 2, 1e7, 1e9, 100, 2e9, 200, 0, 1, 0)
CHANGE(CPU, SECOND, 10, 30, 1e7, 1e9, 100, 6e9, 600, 0, 1, 47.62428)
CHANGE(CPU, SECOND, 10, 30, 1e7, 1e9, 100, 6e9, 600, 0, 1.5, 7.306838)
CHANGE(CPU, TOTAL, 4e9, 8e9, 1e7, 1e9, 100, 4e9, 400, 0, 1, 43.00209)
/* One side may have nothing. */
CHANGE(CPU, SECOND, 10, 10, 1e7, 0, 0, 2e8, 20, 0, 1, 23.04961)
/* Heavier samples are the noisier. */
CHANGE(WALL, SECOND, 10, 10, 1e7, 1e9, 25, 2e9, 200, 0, 1, 12.07291)
/* A burst counts once it is clear, and never per run. */
CHANGE(CPU, SECOND, 10, 10, 1e7, 1e9, 100, 2e9, 200, 2e7, 1, 33.29041)
CHANGE(CPU, SECOND, 10, 10, 1e7, 1e9, 100, 2e9, 200, 8e7, 1, 2.742032)
CHANGE(CPU, RUN, 1, 1, 1e7, 1e9, 100, 2e9, 200, 8e7, 1, 33.29041)
/* The heavier side's allocations set the weight of both. */
CHANGE(ALLOC_SPACE, RUN, 1, 1, 1000, 1e6, 1000, 4e6, 40, 0, 1, 17.91905)

/* A statistic has a bound on its chance. */
P_VALUE(0, 1)
P_VALUE(1, 1)
P_VALUE(4, 0.05399097)
P_VALUE(9, 0.002954566)
P_VALUE(25, 5.946878e-07)
