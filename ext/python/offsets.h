/* Where each version of CPython keeps what the walker reads, in bytes. This is the only place that
 * knows. 0 also stands for a field that a version lacks. A `debug_` row says where in
 * _Py_DebugOffsets the interpreter itself publishes the row of that name.
 * test/python/native/check_layout.c holds every figure against the real headers. */
#ifndef INP_PYTHON_OFFSETS_H
#define INP_PYTHON_OFFSETS_H

// clang-format off
#define INP_PYTHON_OFFSETS(ROW) \
    /*                            3.11   3.12   3.13   3.14  3.14t   3.15 */ \
    ROW(thread_cframe,              56,    56,     0,     0,     0,     0) \
    ROW(thread_root_cframe,        336,   272,     0,     0,     0,     0) \
    ROW(cframe_frame,                8,     0,     0,     0,     0,     0) \
    ROW(cframe_previous,            16,     8,     0,     0,     0,     0) \
    ROW(thread_frame,                0,     0,    72,    72,    72,    72) \
    ROW(thread_base_frame,           0,     0,     0,     0,     0,    80) \
    ROW(thread_exc_info,           120,   104,   120,   120,   120,   144) \
    ROW(thread_context,            224,   208,   208,   208,   208,   232) \
    ROW(thread_chunk,              296,   232,   232,   232,   232,   256) \
    ROW(thread_top,                304,   240,   240,   240,   240,   264) \
    ROW(thread_next,                 8,     8,     8,     8,     8,     8) \
    ROW(thread_native_id,          160,   144,   160,   160,   160,   184) \
    ROW(thread_attachment,           0,     0,    40,    44,    44,    48) \
    ROW(thread_executor,             0,     0,     0,   272,   272,   304) \
    ROW(generator_frame,            80,    72,    72,    72,    88,    72) \
    ROW(exc_info_previous,           8,     8,     8,     8,     8,     8) \
    ROW(exc_info_to_frame,          32,    32,    32,    32,    32,    32) \
    ROW(chunk_size,                  8,     8,     8,     8,     8,     8) \
    ROW(chunk_top,                  16,    16,    16,    16,    16,    16) \
    ROW(chunk_data,                 24,    24,    24,    24,    24,    24) \
    ROW(frame_code,                 32,     0,     0,     0,     0,     0) \
    ROW(frame_instruction,          56,    56,    56,    56,    56,    56) \
    ROW(frame_is_entry,             68,     0,     0,     0,     0,     0) \
    ROW(frame_copy_index,            0,     0,     0,     0,    72,     0) \
    ROW(frame_previous,             48,     8,     8,     8,     8,     8) \
    ROW(frame_function,              0,    16,    16,    16,    16,    16) \
    ROW(frame_globals,               8,    24,    24,    24,    24,    24) \
    ROW(frame_owner,                69,    70,    70,    74,    78,    74) \
    ROW(frame_locals,               72,    72,    72,    80,    80,    80) \
    ROW(code_first_line,            72,    68,    68,    68,    84,    68) \
    ROW(code_file,                 112,   112,   112,   112,   128,   112) \
    ROW(code_name,                 128,   128,   128,   128,   144,   128) \
    ROW(code_lines,                136,   136,   136,   136,   152,   136) \
    ROW(code_constants,             24,    24,    24,    24,    40,    24) \
    ROW(code_variables,             96,    96,    96,    96,   112,    96) \
    ROW(code_first_traceable,      168,   176,   184,   192,   208,   192) \
    ROW(code_local_count,           76,    72,    72,    72,    88,    72) \
    ROW(code_stack_size,            68,    64,    64,    64,    80,    64) \
    ROW(code_instructions,         184,   192,   200,   208,   232,   208) \
    ROW(code_copies,                 0,     0,     0,     0,   224,     0) \
    ROW(copies_entries,              0,     0,     0,     0,     8,     0) \
    ROW(function_code,              48,    48,    48,    48,    64,    48) \
    ROW(function_name,              40,    40,    40,    40,    56,    40) \
    ROW(function_module,           104,   104,   104,   104,   120,   104) \
    ROW(object_type,                 8,     8,     8,     8,    24,     8) \
    ROW(object_size,                16,    16,    16,    16,    32,    16) \
    ROW(type_name,                  24,    24,    24,    24,    40,    24) \
    ROW(tuple_items,                24,    24,    24,    32,    48,    32) \
    ROW(bytes_data,                 32,    32,    32,    32,    48,    32) \
    ROW(text_length,                16,    16,    16,    16,    32,    16) \
    ROW(text_state,                 32,    32,    32,    32,    48,    32) \
    ROW(text_kind_bit,               2,     2,     2,     2,     8,     2) \
    ROW(text_ascii_data,            48,    40,    40,    40,    56,    40) \
    ROW(text_other_data,            72,    56,    56,    56,    72,    56) \
    ROW(dict_keys,                  32,    32,    32,    32,    48,    32) \
    ROW(keys_index_size,             9,     9,     9,     9,     9,     9) \
    ROW(keys_kind,                  10,    10,    10,    10,    10,    10) \
    ROW(keys_count,                 24,    24,    24,    24,    24,    24) \
    ROW(keys_index,                 32,    32,    32,    32,    32,    32) \
    ROW(context_variables,          24,    24,    24,    24,    40,    24) \
    ROW(hamt_root,                  16,    16,    16,    16,    32,    16) \
    ROW(hamt_array_children,        16,    16,    16,    16,    32,    16) \
    ROW(hamt_bitmap,                24,    24,    24,    24,    40,    24) \
    ROW(debug_thread_frame,          0,     0,   184,   208,   208,   208) \
    ROW(debug_thread_chunk,          0,     0,   208,   232,   232,   256) \
    ROW(debug_frame_previous,        0,     0,   232,   256,   256,   320) \
    ROW(debug_frame_code,            0,     0,   240,   264,   264,   328) \
    ROW(debug_frame_instruction,     0,     0,   248,   272,   272,   336) \
    ROW(debug_frame_owner,           0,     0,   264,   288,   288,   352) \
    ROW(debug_frame_locals,          0,     0,   256,   280,   280,   344) \
    ROW(debug_code_instructions,     0,     0,   344,   384,   384,   448)
// clang-format on

#endif
