#include "config/envfile.h"
#include "config/settings_load.h"
#include "unit.h"

#define auto_settings CLEANUP(settings_free)

static int load(const char *text, struct settings *settings, struct error *err)
{
	auto_strv struct strv file = { 0 };
	int r = envfile_parse(slice_of(text), &file, err);
	return r < 0 ? r : settings_apply(settings, &file, err);
}

TEST(the_defaults_are_the_contract_s)
{
	auto_settings struct settings settings = { 0 };
	assert_int_equal(load("", &settings, NULL), 0);
	assert_int_equal(settings.port, 8080);
	assert_string_equal(settings.listen_address, "127.0.0.1");
	assert_int_equal(settings.docker_memory_limit, 128 * MIB);
	assert_int_equal(settings.rate_limit_rpm, 60);
	assert_in_range(settings.max_workers, 1, 10);
	assert_true(settings.redis_private && settings.warm_pool_enabled);
}

TEST(files_as_people_save_them_mean_the_same)
{
	static const char *const files[] = {
		"PORT=9000\nAPI_KEYS=a#1,b\nDOCKER_MEMORY_LIMIT=268435456\nPRE_PULL_IMAGES=1",
		"\xef\xbb\xbfPORT=9000\r\nAPI_KEYS=a#1,b\r\nDOCKER_MEMORY_LIMIT=256m\r\n"
		"PRE_PULL_IMAGES=true\r\n",
		"# mine\n\n  export PORT = \"9000\" # note\nexport\tAPI_KEYS='a#1, b,'\n"
		"DOCKER_MEMORY_LIMIT=256 MiB # note\nPRE_PULL_IMAGES=Yes\nPORT=9000\nREDIS_URL= # "
		"no\n",
	};
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		auto_settings struct settings settings = { 0 };
		assert_int_equal(load(files[i], &settings, NULL), 0);
		assert_int_equal(settings.port, 9000);
		assert_int_equal(settings.api_keys.count, 2);
		assert_true(strv_contains(&settings.api_keys, "a#1"));
		assert_true(strv_contains(&settings.api_keys, "b"));
		assert_int_equal(settings.docker_memory_limit, 256 * MIB);
		assert_true(settings.pre_pull_images && settings.redis_private);
	}
}

TEST(a_blob_store_is_a_folder_or_a_bucket)
{
	static const struct {
		const char *file, *url, *folder;
	} good[] = {
		{ "CEE_STATE_DIR=/srv/cee/", "/srv/cee/blobs", "/srv/cee/blobs" },
		{ "BLOB_URL=file:///srv/my blobs/", "/srv/my blobs", "/srv/my blobs" },
		{ "BLOB_URL=s3://a.b/c/d/\nS3_ENDPOINT=http://[::1]:8333/", "s3://a.b/c/d", "" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		auto_settings struct settings settings = { 0 };
		assert_int_equal(load(good[i].file, &settings, NULL), 0);
		assert_string_equal(settings.blob_url, good[i].url);
		assert_string_equal(settings.blob_dir, good[i].folder);
	}
	static const char *const bad[][2] = {
		{ "BLOB_URL=s3://", "BLOB_URL" },
		{ "BLOB_URL=s3://a/../b", "BLOB_URL" },
		{ "BLOB_URL=s3://a/b?c", "BLOB_URL" },
		{ "BLOB_URL=https://s3.example.org/a", "S3_ENDPOINT" },
		{ "BLOB_URL=s3://a\nS3_ENDPOINT=s3.example.org", "S3_ENDPOINT" },
		{ "BLOB_URL=s3://a\nS3_ENDPOINT=https://me:secret@s3.example.org", "S3_ENDPOINT" },
		{ "BLOB_URL=s3://a\nAWS_REGION=a/b", "AWS_REGION" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		auto_settings struct settings settings = { 0 };
		struct error err;
		assert_int_equal(load(bad[i][0], &settings, &err), -EINVAL);
		assert_mentions(err.message, bad[i][1]);
	}
}

TEST(a_spare_slot_needs_a_core_only_among_slot_cores)
{
	static const struct {
		const char *file;
		int64_t slots, spares;
	} cases[] = {
		{ "MAX_WORKERS=3", 3, 1 },
		{ "MAX_WORKERS=3\nSPARE_SLOTS=0", 3, 0 },
		{ "SLOT_CORES=0-3", 4, 0 },
		{ "SLOT_CORES=0-3\nMAX_WORKERS=2", 2, 1 },
		{ "SLOT_CORES=0-3\nSPARE_SLOTS=1", 3, 1 },
		{ "SLOT_CORES=0-3\nMAX_WORKERS=2\nSPARE_SLOTS=2", 2, 2 },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_settings struct settings settings = { 0 };
		assert_int_equal(load(cases[i].file, &settings, NULL), 0);
		assert_int_equal(settings.max_workers, cases[i].slots);
		assert_int_equal(settings.spare_slots, cases[i].spares);
	}
	auto_settings struct settings settings = { 0 };
	struct error err;
	assert_int_equal(load("SLOT_CORES=0,1\nMAX_WORKERS=2\nSPARE_SLOTS=1", &settings, &err),
			 -EINVAL);
	assert_string_equal(err.message,
			    "SLOT_CORES names 2 cores, too few for MAX_WORKERS and SPARE_SLOTS");
}

TEST(the_environment_overrides_the_file)
{
	auto_settings struct settings settings = { 0 };
	setenv("PORT", "9001", 1);
	int r = load("PORT=9000", &settings, NULL);
	unsetenv("PORT");
	assert_int_equal(r, 0);
	assert_int_equal(settings.port, 9001);
}

TEST(a_bad_value_is_named)
{
	static const char *const cases[][2] = {
		{ "PORT=65536", "PORT" },
		{ "PORT=80a", "PORT" },
		{ "MAX_WORKERS=0", "MAX_WORKERS" },
		{ "APP_MODE=all", "both|api|worker" },
		{ "WARM_POOL_ENABLED=maybe", "WARM_POOL_ENABLED" },
		{ "DOCKER_MEMORY_LIMIT=128", "DOCKER_MEMORY_LIMIT" },
		{ "DOCKER_CPU_QUOTA=-1", "DOCKER_CPU_QUOTA" },
		{ "LISTEN_ADDRESS=127.0.0.1:80", "LISTEN_ADDRESS" },
		{ "WORKER_ID=a b", "WORKER_ID" },
		{ "\nPORT 80", "line 2, column 6" },
		{ "API_KEYS=\"a", "never closed" },
		{ "PORT=1\nPORT=2", "PORT is repeated" },
		{ "\xff\xfeP", "UTF-16" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_settings struct settings settings = { 0 };
		struct error err;
		assert_int_equal(load(cases[i][0], &settings, &err), -EINVAL);
		assert_mentions(err.message, cases[i][1]);
	}
}

TEST(an_open_api_stays_on_loopback_unless_told)
{
	static const struct {
		const char *file;
		int verdict;
	} cases[] = {
		{ "LISTEN_ADDRESS=0.0.0.0", -EINVAL },
		{ "LISTEN_ADDRESS=::", -EINVAL },
		{ "LISTEN_ADDRESS=[::1]", 0 },
		{ "LISTEN_ADDRESS=0.0.0.0\nAPI_KEYS= ,", -EINVAL },
		{ "LISTEN_ADDRESS=0.0.0.0\nAPI_KEYS=k", 0 },
		{ "LISTEN_ADDRESS=0.0.0.0\nALLOW_OPEN_ACCESS=true", 0 },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_settings struct settings settings = { 0 };
		assert_int_equal(load(cases[i].file, &settings, NULL), 0);
		assert_int_equal(settings_check_listen(&settings, NULL), cases[i].verdict);
	}
}

int main(void)
{
	clearenv();
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_defaults_are_the_contract_s),
		cmocka_unit_test(files_as_people_save_them_mean_the_same),
		cmocka_unit_test(the_environment_overrides_the_file),
		cmocka_unit_test(a_blob_store_is_a_folder_or_a_bucket),
		cmocka_unit_test(a_spare_slot_needs_a_core_only_among_slot_cores),
		cmocka_unit_test(a_bad_value_is_named),
		cmocka_unit_test(an_open_api_stays_on_loopback_unless_told),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
