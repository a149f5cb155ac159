/* The table of sample types, which handlers read too. It is alone in its file, so that a test can
 * link a table with one more row in its place. */
#include "schema/sample_types.h"

const inp_type_info inp_type_infos[INP_TYPE_COUNT] = {
#define INP_TYPE(id, number, ...) [number] = {__VA_ARGS__},
#include "schema/type_rows.h"
#undef INP_TYPE
};
