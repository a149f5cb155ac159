#include "report/html/legend.h"

const inp_legend_entry inp_legend[INP_LEGEND_SIZE] = {
    [INP_ORIGIN_OWN] = {"own", "my code"},
    [INP_ORIGIN_PACKAGE] = {"package", "packages"},
    [INP_ORIGIN_RUNTIME] = {"runtime", "standard library"},
    [INP_ORIGIN_BUILTIN] = {"builtin", "no file"},
    [INP_ORIGIN_MARKER] = {"marker", "not code"},
};
