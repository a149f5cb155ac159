/* Every type of MessagePack is decoded as its specification says. */
#include "recording/msgpack/unpack.h"
#include "support/recordings.h"

#define UNPACK(bytes, out) inp_unpack((inprof_text){bytes, sizeof(bytes) - 1}, out)

static void integers_keep_their_value_in_every_width(void **state) {
    (void)state;
    inp_unpacked all = {0};
    assert_int_equal(UNPACK("\x9b\x7f\xcc\xff\xcd\xff\xff\xce\xff\xff\xff\xff"
                            "\xcf\x7f\xff\xff\xff\xff\xff\xff\xff\xd1\x00\x07"
                            "\xff\xd0\x80\xd1\x80\x00\xd2\x80\x00\x00\x00"
                            "\xd3\x80\x00\x00\x00\x00\x00\x00\x00",
                            &all),
                     INP_UNPACK_DONE);
    const int64_t truth[] = {127, 255,  65535,  UINT32_MAX, INT64_MAX, 7,
                             -1,  -128, -32768, INT32_MIN,  INT64_MIN};
    const msgpack_object *row = inp_unpack_row(&all.data, 11);
    for (size_t i = 0; i < 11; i++) {
        assert_int_equal(row[i].via.i64, truth[i]);
        assert_int_equal(row[i].type, truth[i] < 0 ? MSGPACK_OBJECT_NEGATIVE_INTEGER
                                                   : MSGPACK_OBJECT_POSITIVE_INTEGER);
    }
    inp_unpacked_free(&all);
}

static void the_other_scalars_are_told_apart(void **state) {
    (void)state;
    inp_unpacked all = {0};
    assert_int_equal(UNPACK("\x98\xc0\xc2\xc3\xca\x3f\xc0\x00\x00\xcb\x40\x04\0\0\0\0\0\0"
                            "\xa2hi\xc4\x01z\xd5\xfexy",
                            &all),
                     INP_UNPACK_DONE);
    const msgpack_object *row = inp_unpack_row(&all.data, 8);
    assert_int_equal(row[0].type, MSGPACK_OBJECT_NIL);
    assert_true(row[1].type == MSGPACK_OBJECT_BOOLEAN && !row[1].via.boolean && row[2].via.boolean);
    assert_true(row[3].type == MSGPACK_OBJECT_FLOAT32 && row[3].via.f64 == 1.5);
    assert_true(row[4].type == MSGPACK_OBJECT_FLOAT64 && row[4].via.f64 == 2.5);
    assert_true(row[5].type == MSGPACK_OBJECT_STR && row[5].via.str.size == 2);
    assert_true(row[6].type == MSGPACK_OBJECT_BIN && *row[6].via.bin.ptr == 'z');
    assert_true(row[7].type == MSGPACK_OBJECT_EXT && row[7].via.ext.type == -2);
    assert_true(row[7].via.ext.size == 2 && *row[7].via.ext.ptr == 'x');
    inp_unpacked_free(&all);
}

static void nested_containers_do_not_overlap(void **state) {
    (void)state;
    inp_unpacked all = {0};
    assert_int_equal(UNPACK("\x83\xa1x\x92\x81\xa1k\x01\x90\xa1y\x80\xa1z\x91\x02", &all),
                     INP_UNPACK_DONE);
    const msgpack_object *row = inp_unpack_row(inp_unpack_field(&all.data, "x"), 2);
    assert_int_equal(inp_unpack_field(&row[0], "k")->via.u64, 1);
    assert_int_equal(row[1].via.array.size, 0);
    assert_int_equal(inp_unpack_field(&all.data, "y")->via.map.size, 0);
    assert_int_equal(inp_unpack_row(inp_unpack_field(&all.data, "z"), 1)->via.u64, 2);
    assert_int_equal(UNPACK("\xdd\xff\xff\xff\xff", &all), INP_UNPACK_REFUSED);
    inp_unpacked_free(&all);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_keep_their_value_in_every_width),
        cmocka_unit_test(the_other_scalars_are_told_apart),
        cmocka_unit_test(nested_containers_do_not_overlap),
    };
    return cmocka_run_group_tests_name("unpack", tests, NULL, NULL);
}
