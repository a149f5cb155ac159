#include "push/pyroscope/pyroscope.h"

#include "push/pyroscope/encoder.h"
#include "push/pyroscope/split.h"

static inp_response_kind kind_of(long status) {
    if (status / 100 == 2) return INP_RESPONSE_ACCEPTED;
    if (status == 413) return INP_RESPONSE_TOO_LARGE;
    if (status == 400 || status == 415 || status == 422) return INP_RESPONSE_REJECTED;
    return status == 408 || status == 429 || status >= 499 ? INP_RESPONSE_BUSY
                                                           : INP_RESPONSE_DENIED;
}

/* The server may have stored a request that a proxy gave up on. It is safe to send the same bytes
 * again, since the server takes profiles of one series and time for copies. */
static inp_response classify(long status, inprof_text body) {
    bool proxy_gave_up = status == 499 || status == 502 || status == 504;
    return (inp_response){kind_of(status), .may_be_stored = proxy_gave_up, .message = body};
}

const inp_exporter inp_pyroscope_exporter = {
    .name = "pyroscope",
    .path = "/push.v1.PusherService/Push",
    .content_type = "application/proto",
    .content_encoding = "gzip",
    .tenant_header = "X-Scope-OrgID",
    .max_age = INT64_C(3600000000),
    .max_age_text = "an hour",
    .backlog_format = '1',
    .open = inp_pyroscope_encoder_open,
    .encode = inp_pyroscope_encode,
    .close = inp_pyroscope_encoder_close,
    .cut = inp_pyroscope_cut,
    .classify = classify,
};
