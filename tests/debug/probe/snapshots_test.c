#include <string.h>

#include "debug/probe/rewind/snapshots.h"
#include "support/test.h"

/* Offers `offers` snapshots, ten steps apart, to a full list. */
static void fill(int64_t *steps, size_t count, int64_t offers) {
    for (size_t i = 0; i < count; i++) steps[i] = 10 * (int64_t)i;
    for (int64_t now = 10 * (int64_t)count; now < 10 * offers; now += 10) {
        size_t victim = tstop_snapshots_choose_victim(steps, count, now);
        memmove(steps + victim, steps + victim + 1, (count - victim - 1) * sizeof *steps);
        steps[count - 1] = now;
    }
}

static void a_replay_is_never_much_longer_than_the_way_back(void **state) {
    (void)state;
    for (int64_t offers = 17; offers < 20000; offers = offers * 3 / 2) {
        int64_t steps[TSTOP_MAX_SNAPSHOTS], now = 10 * offers;
        fill(steps, TSTOP_MAX_SNAPSHOTS, offers);
        assert_int_equal(steps[0], 0);
        for (size_t i = 1; i < TSTOP_MAX_SNAPSHOTS; i++)
            assert_in_range(steps[i] - steps[i - 1], 10, 3 * (now - steps[i]));
    }
}

static void a_tight_budget_goes_to_recent_steps(void **state) {
    (void)state;
    int64_t steps[2];
    fill(steps, 1, 100);
    assert_int_equal(steps[0], 990);
    fill(steps, 2, 100);
    assert_in_range(steps[0], 10, 980);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_is_never_much_longer_than_the_way_back),
        cmocka_unit_test(a_tight_budget_goes_to_recent_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
