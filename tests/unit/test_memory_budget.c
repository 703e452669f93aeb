/* The order in which jobs get a worker's memory. */
#include "launcher/memory_budget.h"
#include "unit.h"

static bool admit(struct memory_budget *budget, struct memory_waiter *waiter)
{
	return memory_budget_admit(budget, waiter, 0);
}

TEST(nothing_overtakes_a_job_that_waits)
{
	struct memory_budget budget;
	memory_budget_init(&budget, 100);
	struct memory_waiter first, large, small;
	memory_budget_join(&budget, &first, 60);
	assert_true(admit(&budget, &first));
	memory_budget_join(&budget, &large, 90);
	memory_budget_join(&budget, &small, 10);
	assert_false(admit(&budget, &large));
	assert_false(admit(&budget, &small));
	assert_false(memory_budget_try_take(&budget, 1));

	memory_budget_give_back(&budget, 60);
	assert_false(admit(&budget, &small));
	assert_true(admit(&budget, &large));
	assert_true(admit(&budget, &small));
	assert_false(memory_budget_try_take(&budget, 1));
}

TEST(a_job_that_leaves_lets_the_next_one_in)
{
	struct memory_budget budget;
	memory_budget_init(&budget, 100);
	assert_true(memory_budget_try_take(&budget, 50));
	struct memory_waiter large, small;
	memory_budget_join(&budget, &large, 90);
	memory_budget_join(&budget, &small, 50);
	assert_true(memory_budget_is_next(&budget, &large));
	memory_budget_leave(&budget, &large);
	assert_true(admit(&budget, &small));
}

TEST(a_job_as_large_as_the_budget_runs_alone)
{
	struct memory_budget budget;
	memory_budget_init(&budget, 100);
	memory_budget_take(&budget, 1);
	struct memory_waiter huge;
	memory_budget_join(&budget, &huge, 104);
	assert_false(admit(&budget, &huge));
	memory_budget_give_back(&budget, 1);
	assert_true(admit(&budget, &huge));
	memory_budget_give_back(&budget, huge.bytes);
	assert_true(memory_budget_try_take(&budget, 100));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nothing_overtakes_a_job_that_waits),
		cmocka_unit_test(a_job_that_leaves_lets_the_next_one_in),
		cmocka_unit_test(a_job_as_large_as_the_budget_runs_alone),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
