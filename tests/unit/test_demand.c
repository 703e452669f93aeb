/* How the warm pool is shared out. */
#include "launcher/demand.h"
#include "unit.h"

#define LANGUAGE_COUNT 5
#define POOL_SIZE 8

static struct demand fresh(void)
{
	struct demand demand = { LANGUAGE_COUNT };
	for (size_t i = 0; i < LANGUAGE_COUNT; i++)
		demand.languages[i].usable = true;
	return demand;
}

/* Does what the pool would, until it has nothing left to do. Returns the number of swaps. */
static size_t settle(struct demand *demand)
{
	size_t held = 0, swaps = 0;
	for (size_t i = 0; i < demand->count; i++)
		held += demand->languages[i].warm;
	for (; held < POOL_SIZE; held++)
		demand->languages[demand_neediest(demand)].warm++;
	for (ssize_t surplus; (surplus = demand_surplus(demand)) >= 0; swaps++) {
		assert_true(swaps < POOL_SIZE);
		demand->languages[demand_neediest(demand)].warm++;
		demand->languages[surplus].warm--;
	}
	return swaps;
}

static size_t run_job(struct demand *demand, size_t language)
{
	demand_note_job(demand, language);
	if (demand->languages[language].warm > 0)
		demand->languages[language].warm--;
	return settle(demand);
}

TEST(every_language_gets_one_at_first)
{
	struct demand demand = fresh();
	assert_int_equal(settle(&demand), 0);
	for (size_t i = 0; i < LANGUAGE_COUNT; i++)
		assert_in_range(demand.languages[i].warm, 1, 2);
}

TEST(the_pool_follows_demand)
{
	struct demand demand = fresh();
	for (size_t language = 3; language <= 4; language++) {
		for (int job = 0; job < 50; job++)
			run_job(&demand, language);
		assert_true(demand.languages[language].warm >= POOL_SIZE / 2);
	}
	assert_true(demand.languages[3].warm <= 1);
}

TEST(a_language_without_an_image_gets_none)
{
	struct demand demand = fresh();
	demand.languages[0].usable = false;
	run_job(&demand, 0);
	assert_int_equal(demand.languages[0].warm, 0);
	demand = (struct demand){ LANGUAGE_COUNT };
	assert_int_equal(demand_neediest(&demand), -1);
	assert_int_equal(demand_surplus(&demand), -1);
}

TEST(mixed_jobs_waste_few_sandboxes)
{
	struct demand demand = fresh();
	unsigned seed = 1;
	size_t swaps = 0;
	for (int job = 0; job < 1000; job++)
		swaps += run_job(&demand, pick(&seed, LANGUAGE_COUNT));
	assert_true(swaps < 100);
}

#define MINUTE_MS INT64_C(60000)

TEST(a_runtime_is_wanted_while_jobs_come_often)
{
	struct demand_language language = { 0 };
	for (int64_t minute = 1; minute < 60; minute += 11) {
		demand_note_suited_job(&language, minute * MINUTE_MS);
		assert_false(demand_wants_runtimes(&language, minute * MINUTE_MS));
	}
	demand_note_suited_job(&language, 60 * MINUTE_MS);
	assert_true(demand_wants_runtimes(&language, 69 * MINUTE_MS));
	assert_false(demand_wants_runtimes(&language, 70 * MINUTE_MS));

	demand_note_failed_runtime(&language, 61 * MINUTE_MS);
	demand_note_suited_job(&language, 65 * MINUTE_MS);
	assert_false(demand_wants_runtimes(&language, 70 * MINUTE_MS));
	assert_true(demand_wants_runtimes(&language, 71 * MINUTE_MS));
}

TEST(further_runtimes_leave_half_of_the_room)
{
	const struct demand_language none = { 0 }, one = { .runtimes = 1 };
	assert_true(demand_has_runtime_room(&none, 40, 60, 100));
	assert_false(demand_has_runtime_room(&none, 41, 60, 100));
	assert_true(demand_has_runtime_room(&one, 25, 25, 100));
	assert_false(demand_has_runtime_room(&one, 26, 25, 100));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_language_gets_one_at_first),
		cmocka_unit_test(the_pool_follows_demand),
		cmocka_unit_test(a_language_without_an_image_gets_none),
		cmocka_unit_test(mixed_jobs_waste_few_sandboxes),
		cmocka_unit_test(a_runtime_is_wanted_while_jobs_come_often),
		cmocka_unit_test(further_runtimes_leave_half_of_the_room),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
