#include "base/crc32c.h"

#include "support/test.h"

static void the_published_check_values_hold(void **state) {
    (void)state;
    assert_int_equal(tstop_crc32c(0, "123456789", 9), 0xE3069283);
    assert_int_equal(tstop_crc32c_mask(0xE3069283), 0xC78AB0E5);
    assert_int_equal(tstop_crc32c(0, NULL, 0), 0);
}

static void the_instruction_and_the_tables_agree_wherever_the_bytes_are_cut(void **state) {
    (void)state;
    uint8_t bytes[300];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)(i * i * 31 + i / 3);
    uint32_t whole = tstop_crc32c(0, bytes, sizeof bytes);
    for (size_t cut = 0; cut <= sizeof bytes; cut++) {
        size_t rest = sizeof bytes - cut;
        assert_int_equal(tstop_crc32c(tstop_crc32c_portable(0, bytes, cut), bytes + cut, rest), whole);
        assert_int_equal(tstop_crc32c_portable(tstop_crc32c(0, bytes, cut), bytes + cut, rest), whole);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_published_check_values_hold),
        cmocka_unit_test(the_instruction_and_the_tables_agree_wherever_the_bytes_are_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
