/* The pace and the progress bar of `cee batch`. */
#include <sys/param.h>

#include "client/batch/bar.h"
#include "client/batch/pace.h"
#include "unit.h"

/* What a minute against a simulated engine comes to, after a first minute to settle. */
struct minute {
	int64_t ended;
	int64_t looks;
	int64_t most_queued;
};

static struct minute simulate(int64_t slots, int64_t job_ms)
{
	struct pace pace = pace_start(0);
	struct minute minute = { 0 };
	auto_free int64_t *ends_ms = xcalloc((size_t)slots, sizeof(*ends_ms));
	struct pace_look look = { .queued = pace.target };
	for (int64_t now_ms = 1; now_ms <= 120000; now_ms++) {
		for (int64_t slot = 0; slot < slots; slot++) {
			if (ends_ms[slot] == now_ms) {
				look.running--;
				look.ended++;
				minute.ended += now_ms > 60000;
			}
			if (ends_ms[slot] <= now_ms && look.queued) {
				look.queued--;
				look.running++;
				ends_ms[slot] = now_ms + job_ms;
			}
		}
		if (++look.elapsed_ms < pace.pause_ms)
			continue;
		pace_update(&pace, look);
		look.elapsed_ms = look.ended = 0;
		look.queued = MAX(look.queued, pace.target - look.running);
		minute.looks += now_ms > 60000;
		minute.most_queued = MAX(minute.most_queued, look.queued);
	}
	return minute;
}

TEST(keeps_any_engine_busy_with_a_short_queue_and_few_looks)
{
	static const struct {
		int64_t slots, job_ms;
	} engines[] = { { 1, 5 }, { 4, 20 }, { 4, 3000 }, { 64, 20 }, { 200, 10000 } };
	for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
		int64_t slots = engines[i].slots, most = 60000 * slots / engines[i].job_ms;
		struct minute minute = simulate(slots, engines[i].job_ms);
		assert_in_range(minute.ended, most * 95 / 100, most);
		assert_in_range(minute.most_queued, 1, 16 + 2 * slots + most / 60 * 3);
		assert_in_range(minute.looks, 59, 300);
	}
}

TEST(keeps_to_the_user_s_number)
{
	struct pace pace = pace_start(3);
	pace_update(&pace, (struct pace_look){ .elapsed_ms = 50, .ended = 3 });
	assert_int_equal(pace.target, 3);
}

static void assert_bar(struct bar bar, const char *wanted)
{
	auto_buf struct buf text = { 0 };
	bar_print(&text, &bar);
	assert_string_equal(buf_text(&text), wanted);
}

TEST(the_bar_has_the_rate_of_this_run_and_the_time_left)
{
	assert_bar((struct bar){ 0, 1000, 0, 0, "" }, "[--------------------] 0/1000");
	assert_bar((struct bar){ 500, 1000, 400, 20000, "" },
		   "[##########----------] 500/1000  5.0/s  1:40 left");
	assert_bar((struct bar){ 60, 7260, 0, 60000, "rate_limited" },
		   "[--------------------] 60/7260  1.0/s  2:00:00 left  waiting: rate_limited");
	assert_bar((struct bar){ 7, 0, 0, 2000, "" }, "7 done  3.5/s");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keeps_any_engine_busy_with_a_short_queue_and_few_looks),
		cmocka_unit_test(keeps_to_the_user_s_number),
		cmocka_unit_test(the_bar_has_the_rate_of_this_run_and_the_time_left),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
