#include "base/error.h"
#include "report/views.h"

char *inprof_profile_report(const inprof_profile *profile, const char *by, inprof_error *error) {
    inp_buffer out = {0};
    bool good = true;
    inp_view_header(profile, &out);
    inp_buffer_printf(&out, "\n");
    if (profile->sites.count == 0)
        inp_buffer_printf(&out, "The profile is empty: it has no samples.\n");
    else if (by)
        good = inp_view_by_label(profile, by, &out, error);
    else
        inp_view_functions(profile, &out);
    if (good && inp_buffer_append(&out, "", 1)) return out.data;
    if (good) inp_fail_memory(error);
    inp_buffer_free(&out);
    return NULL;
}
