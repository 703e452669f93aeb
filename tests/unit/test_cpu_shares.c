/* How interactive jobs share their core. */
#include "config/settings.h"
#include "launcher/cpu_shares.h"
#include "unit.h"

#define CORE_US 100000

TEST(tenants_get_equal_parts_however_many_jobs_they_have)
{
	struct cpu_share shares[] = {
		{ "a", true }, { "b", true }, { "a", true }, { "a", false }, { "c", false }
	};
	cpu_shares_divide(shares, ARRAY_SIZE(shares), CORE_US);
	const uint64_t expected_us[] = { 24750, 48500, 24750, 1000, 1000 };
	for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
		assert_int_equal(shares[i].quota_us, expected_us[i]);
}

TEST(together_they_never_have_more_than_a_core)
{
	static const char *const tenants[] = { "a", "b", "c", "d" };
	unsigned seed = 1;
	for (int round = 0; round < 500; round++) {
		struct cpu_share shares[MAX_INTERACTIVE_SLOTS];
		size_t count = 1 + pick(&seed, MAX_INTERACTIVE_SLOTS);
		for (size_t i = 0; i < count; i++)
			shares[i] =
				(struct cpu_share){ tenants[pick(&seed, 4)], !i || pick(&seed, 2) };
		cpu_shares_divide(shares, count, CORE_US);
		uint64_t sum_us = 0;
		for (size_t i = 0; i < count; i++)
			sum_us += shares[i].quota_us;
		assert_in_range(sum_us, CORE_US - count, CORE_US);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tenants_get_equal_parts_however_many_jobs_they_have),
		cmocka_unit_test(together_they_never_have_more_than_a_core),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
