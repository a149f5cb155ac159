#include "output/output_file.h"

#include "base/log.h"
#include "base/text.h"
#include "export/save.h"
#include "output/parts.h"
#include "profile/ending.h"
#include "recording/file_names.h"

/* Native frames get their names here, since their libraries may be gone when the file is read. */
static bool can_concatenate(const inp_output *output) {
    return !strstr(output->saving.text, INP_DROP_TAG "=") &&
           inp_text_ends_with(inp_text_of(output->file), INP_RECORDING_SUFFIX) &&
           !inp_parts_have_native_frames(output);
}

bool inp_output_needs_samples(const inp_output *output) {
    return inp_save_needs_samples(output->file) && !can_concatenate(output);
}

void inp_final_facts_apply(const inp_final_facts *facts, inprof_profile *profile) {
    uint64_t known = profile->stats.counters.missed;
    if (facts->unsampled > known && profile->stats.processes > 0)
        inp_profile_add_missed(profile, facts->unsampled - known);
    if (facts->ending) inp_profile_set_ending(profile, facts->ending);
}

static inp_write_result log_result(const inp_output *output, bool is_written,
                                   const inprof_error *error) {
    if (is_written)
        inp_debug("wrote %s", output->file);
    else
        inp_output_log_failure(output, error);
    return is_written ? INP_WRITTEN : INP_CANNOT_WRITE;
}

static inp_write_result render(const inp_output *output, const inprof_profile *whole) {
    inprof_error error = {.kind = INPROF_SYSTEM};
    if (whole->stats.processes == 0 && !inp_output_has_recording(output)) {
        inp_output_log_failure(output, &error);
        return INP_NOTHING_TO_WRITE;
    }
    inp_output_log_warnings(whole);
    return log_result(output, inp_save_with_packed(whole, output->file, &output->saving, &error),
                      &error);
}

inp_write_result inp_output_write(const inp_output *output, const inp_final_facts *facts,
                                  const inprof_profile *whole, inprof_error *error) {
    if (can_concatenate(output) && inp_output_has_recording(output)) {
        inprof_error failure;
        inp_concatenation_result result = inp_output_concatenate(output, facts, &failure);
        if (result != INP_CONCATENATION_UNFIT)
            return log_result(output, result == INP_CONCATENATED, &failure);
    }
    bool needs_samples = inp_save_needs_samples(output->file);
    if (whole && !(whole->totals_only && needs_samples)) return render(output, whole);
    inprof_profile *loaded = inp_output_load(output, 0, !needs_samples, error);
    if (!loaded) return INP_CANNOT_READ;
    inp_final_facts_apply(facts, loaded);
    inp_write_result result = render(output, loaded);
    inprof_profile_free(loaded);
    return result;
}
