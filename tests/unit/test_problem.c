/*
 * Blobs, checkers and groups in a request, and stored problems. The JSON here is written with ' for
 * ", and @N stands for the Nth blob of the store.
 */
#include "api/cee/request/problem.h"
#include "api/cee/request/request.h"
#include "job/features.h"
#include "job/spec_format.h"
#include "unit.h"

#define LANGUAGES                                                                                  \
	"{'c':{'image':'i','filename':'main.c','header_extensions':['.h'],'aliases':['gcc'],"      \
	"'compile_command':'cc {entry} {compile_args}','run_command':'./a',"                       \
	"'max_timeout_ms':60000,'max_memory_mb':2048},"                                            \
	"'bin':{'image':'i','filename':'a.out','run_command':'{entry}','exact_sources':true},"     \
	"'py':{'image':'i','filename':'main.py','run_command':'py {entry}',"                       \
	"'max_timeout_ms':60000,'max_memory_mb':2048}}"
#define ABSENT "{'blob':'0000000000000000000000000000000000000000000000000000000000000000'}"
#define PROGRAM "'language':'c','code':'x'"
#define TESTS "'tests':[{'stdin':@0,'expected_stdout':'3'}]"

static const struct settings settings = { .docker_timeout_ms = 5000,
					  .docker_memory_limit = 128 * MIB,
					  .docker_tmpfs_size_mb = 64,
					  .max_request_bytes = 1000 };
static struct languages languages;

/* What the store holds, and what was asked of it for the last body. */
static struct strv blobs;
static struct buf problem;
static struct calls {
	int lookups, reads, writes;
} calls;
static bool store_is_away;
static struct strv warnings;
static struct error failure;

static const char *find_blob(const char *digest)
{
	for (size_t i = 0; i < blobs.count; i++)
		if (strcmp(digest_hex(slice_of(blobs.items[i])).text, digest) == 0)
			return blobs.items[i];
	return NULL;
}

static int blob_sizes(UNUSED void *context, const struct strv *digests, int64_t *sizes,
		      struct error *err)
{
	calls.lookups++;
	for (size_t i = 0; i < digests->count; i++) {
		const char *blob = find_blob(digests->items[i]);
		sizes[i] = blob ? (int64_t)strlen(blob) : -1;
	}
	return store_is_away ? error_set(err, EINVAL, "it is away") : 0;
}

static int read_blob(UNUSED void *context, const char *digest, struct buf *out,
		     UNUSED struct error *err)
{
	calls.reads++;
	buf_add_text(out, find_blob(digest));
	return 0;
}

static int write_blob(UNUSED void *context, const char *digest, struct slice bytes,
		      UNUSED struct error *err)
{
	calls.writes++;
	strv_add_slice(&blobs, bytes);
	return find_blob(digest) ? 0 : -EINVAL;
}

static int read_problem(UNUSED void *context, const char *name, struct buf *out, int64_t *version,
			UNUSED struct error *err)
{
	buf_add_slice(out, buf_slice(&problem));
	*version = 7;
	return strcmp(name, "p") == 0 ? 0 : -ENOENT;
}

static struct request_store store = { NULL, blob_sizes, read_blob, write_blob, read_problem };
static const struct request_rules rules = { &settings, &languages, .store = &store };

/* Also forgets the last body. */
static char *next_body(const char *fields)
{
	calls = (struct calls){ 0 };
	strv_free(&warnings);
	request_store_free(&store);
	auto_buf struct buf text = { 0 };
	buf_add_byte(&text, '{');
	for (const char *at = fields; *at; at++) {
		if (*at == '@')
			buf_printf(&text, "{'blob':'%s'}",
				   digest_hex(slice_of(blobs.items[*++at - '0'])).text);
		else
			buf_add_byte(&text, *at);
	}
	buf_add_byte(&text, '}');
	return with_double_quotes(text.data);
}

static int put(const char *fields)
{
	auto_free char *body = next_body(fields);
	buf_free(&problem);
	int r = problem_prepare(slice_of(body), &rules, &problem, &warnings, &failure);
	return r < 0 ? r : 0;
}

static int submit(const char *fields, struct job_spec *out)
{
	auto_free char *body = next_body(fields);
	return request_to_spec(slice_of(body), &rules, out, &warnings, &failure);
}

/* A worker must accept it too. */
static struct job_spec accepted(const char *fields)
{
	struct job_spec spec = { 0 };
	auto_buf struct buf stored = { 0 };
	auto_spec struct job_spec decoded = { 0 };
	int r = submit(fields, &spec);
	if (r == 0) {
		spec_encode(&stored, &spec);
		r = spec_decode(buf_slice(&stored), &decoded, &failure);
	}
	if (r < 0)
		fail_msg("%s", failure.message);
	return spec;
}

static void assert_refused(const char *fields, int code, const char *words)
{
	auto_spec struct job_spec spec = { 0 };
	int r = submit(fields, &spec);
	assert_mentions(r < 0 ? failure.message : fields, words);
	assert_int_equal(r, code);
}

static void assert_list(const struct strv *list, const char *wanted)
{
	auto_free char *text = strv_join(list, "|");
	assert_string_equal(text, wanted);
}

static const char *blob_of(struct content content)
{
	assert_true(content_is_blob(content));
	assert_int_equal(content.len, strlen(find_blob(content.blob.text)));
	return find_blob(content.blob.text);
}

static int set_up(UNUSED void **state)
{
	strv_add(&blobs, "1 2\r\n");
	strv_add(&blobs, "int x;\n");
	strv_add(&blobs, "int y;\r\n");
	strv_add(&blobs, "");
	strv_push(&blobs, xasprintf("%600s", "large"));
	auto_free char *json = with_double_quotes(LANGUAGES);
	return languages_parse(slice_of(json), &settings, &languages, NULL);
}

static int tear_down(UNUSED void **state)
{
	free(next_body(""));
	languages_free(&languages);
	strv_free(&blobs);
	buf_free(&problem);
	return 0;
}

TEST(blobs_are_looked_up_at_once_and_only_sources_are_read)
{
	auto_spec struct job_spec spec = accepted(
		"'language':'c','code':@1,'files':{'y.h':@2,'blob':@2},'stdin':@0,"
		"'tests':[{'expected_stdout':@3},{'expected_output':@4,'files':{'f':@0}}]");
	assert_true(calls.lookups == 1 && calls.reads == 2 && store.named.count == 5);
	assert_string_equal(blob_of(spec.files.items[0].content), "int x;\n");
	assert_true(slice_is(spec_content(&spec, spec.files.items[1].content), "int y;\n"));
	assert_string_equal(blob_of(spec.files.items[2].content), "int y;\r\n");
	const struct spec_test *tests = spec.tests.items;
	assert_string_equal(blob_of(tests[0].input), "1 2\r\n");
	assert_true(tests[0].has_expected && !spec_content(&spec, tests[0].expected).len);
	assert_mentions(blob_of(tests[1].expected), "large");
	assert_string_equal(blob_of(tests[1].files.items[0].content), "1 2\r\n");
	assert_true(strv_contains(&spec.features, FEATURE_BLOBS));

	/* This spec has no blob left, but a first release's worker would read the request. */
	auto_spec struct job_spec read = accepted("'language':'c','code':@2");
	assert_list(&read.features, FEATURE_SPEC);
}

TEST(a_blob_that_cannot_be_used_is_refused_by_its_cause)
{
	assert_refused(PROGRAM ",'stdin':" ABSENT ",'files':{'a':" ABSENT ",'b':@0}",
		       REQUEST_MISSING_BLOBS, "not held");
	assert_true(store.missing.count == 1 && store.missing.items[0][0] == '0');
	assert_refused(PROGRAM ",'tests':[{'stdin':{'blob':'ab','size':1}}]", -EINVAL,
		       "tests[0].stdin.blob must be");
	assert_refused(PROGRAM ",'files':{'a.c':@4,'b.c':@4}", -E2BIG, "MAX_REQUEST_BYTES");
	assert_refused(PROGRAM ",'archive':@1", -EINVAL, "archive");
	store_is_away = true;
	assert_refused(PROGRAM ",'stdin':@0", REQUEST_STORE_FAILED, "away");
	store_is_away = false;

	auto_free char *lying =
		xasprintf("'language':'c','code':{'blob':'%s','size':1,'clean':true}",
			  digest_hex(SLICE("int y;\r\n")).text);
	auto_spec struct job_spec spec = accepted(lying);
	assert_true(slice_is(spec_content(&spec, spec.files.items[0].content), "int y;\n"));
}

TEST(a_checker_is_a_program_with_limits_of_its_own)
{
	auto_spec struct job_spec spec = accepted(
		PROGRAM
		",'stdin':'1','timeout_ms':40000,'compare':'exact','live':true,'checker_args':['b']"
		","
		"'checker':{'language':'py','files':{'v.py':'x'},'args':['a'],'protocol':'Testlib',"
		"'interactive':true,'compile_args':['-O'],'stdin':'?'}");
	const struct job_spec *checker = spec.checker.program;
	assert_true(spec.checker.protocol == CHECKER_TESTLIB && spec.tests.count == 1 &&
		    spec.fully_buffered);
	assert_true(checker->limits.wall_ms == 50000 && checker->limits.memory_mb == 512);
	assert_string_equal(checker->entry, "main.py");
	assert_list(&checker->args, "a");
	assert_list(spec_test_checker_args(&spec, &spec.tests.items[0]), "b");
	assert_list(&spec.features, "checker|interactor|language=py|limits|program|spec");
	assert_list(&warnings, "compare was ignored: the checker judges in its place|"
			       "checker: compile_args was ignored: it has no meaning in py|"
			       "unknown field \"checker.stdin\" was ignored");

	auto_spec struct job_spec quiet = accepted(PROGRAM ",'checker':{" PROGRAM "}");
	auto_spec struct job_spec live = accepted(PROGRAM ",'live':true,'checker':{" PROGRAM "}");
	assert_true(quiet.fully_buffered && !live.fully_buffered);
}

/* It starts as UTF-16 does, which a source file must not. */
#define BINARY "'language':'bin','code':{'base64':'//4ADQoN'}"

TEST(exact_sources_stay_as_sent_in_a_program_and_in_a_problems_checker)
{
	assert_int_equal(put("'tests':[{}],'checker':{" BINARY "}"), 0);
	auto_spec struct job_spec spec = accepted(BINARY ",'problem':'p'");
	const struct job_spec *checker = spec.checker.program;
	struct slice sent = SLICE("\xFF\xFE\0\r\n\r");
	assert_true(slice_equal(spec_content(&spec, spec.files.items[0].content), sent));
	assert_true(slice_equal(spec_content(checker, checker->files.items[0].content), sent));
	assert_refused("'language':'c','code':{'base64':'//4ADQoN'}", -EINVAL, "UTF-16");
}

TEST(a_faulty_checker_or_group_names_the_field)
{
	static const char *const cases[][2] = {
		{ "'checker':'x'", "checker must be an object" },
		{ "'checker':{'code':'x'}", "checker: language is required" },
		{ "'checker':{" PROGRAM ",'protocol':'x'}",
		  "checker.protocol \"x\" is unknown; use kattis or testlib" },
		{ "'checker':{" PROGRAM ",'memory_mb':-1}", "checker: memory_mb" },
		{ "'compare':'kattis','tests':[{'checker_args':['x']}]",
		  "tests[0].checker_args: the flag \"x\"" },
		{ "'compare':'kattis','checker_args':['float_tolerance']", "followed by a number" },
		{ "'tests':[{'points':1e99}]", "tests[0].points must be" },
		{ "'tests':[{'group':'a//b'}]", "tests[0].group: a /" },
		{ "'tests':[{'group':'a/'}]", "tests[0].group: a /" },
		{ "'groups':{'':{}}", "without tests" },
		{ "'tests':[{'group':'a'}],'groups':{'A':{}}", "groups[\"A\"]: no test" },
		{ "'tests':[{'group':'a'}],'groups':{'a':{'aggregate':'x'}}",
		  "groups[\"a\"]: aggregate" },
		{ "'tests':[{'group':'a'}],'groups':{'a':{'requires':['b']}}",
		  "requires \"b\", and no test" },
		{ "'tests':[{'group':'a'},{'group':'b'}],'groups':{'a':{'requires':['b']}}",
		  "come before" },
		{ "'tests':[{'group':'a/b'}],'groups':{'a/b':{'requires':['a']}}", "come before" },
		{ "'tests':[{'group':'a/x'},{'group':'b'},{'group':'a/y'}],'groups':{'a/"
		  "y':{'requires':['b']}}",
		  "come before" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_free char *fields = xasprintf(PROGRAM ",%s", cases[i][0]);
		assert_refused(fields, -EINVAL, cases[i][1]);
	}
}

TEST(a_faulty_problem_is_refused_before_a_blob_is_written)
{
	static const char *const cases[][2] = {
		{ "'tests':[]", "tests is required" },
		{ TESTS ",'cpu_time_ms':'x'", "cpu_time_ms" },
		{ TESTS ",'forbid':['all']", "forbid \"all\" is unknown" },
		{ TESTS ",'return_output':'some'", "return_output" },
		{ TESTS ",'compile_args':['-O']", "a member for each language" },
		{ TESTS ",'compile_args':{'c':'-O'}", "for c: compile_args must be an array" },
		{ TESTS ",'files':{'grader.h':'x'}", "for grader.h: files must be an object" },
		{ TESTS ",'files':{'*':{'../a':'x'}}", "for *: files[\"../a\"]" },
		{ TESTS ",'files':{'c':{},'GCC':{}}", "names c twice" },
		{ TESTS ",'files':{'c':{'a.c':@4},'py':{'a.py':@4}}", "MAX_REQUEST_BYTES" },
		{ TESTS ",'env':{'CEE_X':'1'}", "env" },
		{ TESTS ",'languages':['cobol']", "languages has none" },
		{ TESTS ",'groups':{'g':{}}", "no test" },
		{ "'tests':[{'stdin':" ABSENT "}]", "not held" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_free char *fields =
			xasprintf("%s,'checker':{'language':'c','code':'%200d'}", cases[i][0], 1);
		assert_true(put(fields) < 0 && !calls.writes);
		assert_mentions(failure.message, cases[i][1]);
	}
}

TEST(a_submission_neither_copies_nor_reads_a_problems_content)
{
	auto_free char *fields = xasprintf("'tests':[{'stdin':'%200d','expected_stdout':'3','"
					   "colour':1},{'stdin':'%200d','expected_stdout':@0}],"
					   "'checker':{'language':'c','code':@1,'files':{'t.h':@2}}"
					   ",'files':{'gcc':{'g.h':@2}}",
					   5, 5);
	assert_int_equal(put(fields), 0);
	assert_true(calls.writes == 2 && store.named.count == 4 && warnings.count == 1);
	auto_strv struct strv pinned = { 0 };
	strv_add_all(&pinned, &store.named);

	auto_spec struct job_spec spec = accepted(PROGRAM ",'problem':'p'");
	assert_true(!calls.lookups && !calls.reads && !store.named.count && !warnings.count);
	assert_true(spec.bytes.len == 2 && spec.problem.version == 7 && spec.fully_buffered);
	assert_string_equal(blob_of(spec.checker.program->files.items[1].content), "int y;\n");
	assert_string_equal(blob_of(spec.files.items[1].content), "int y;\n");
	auto_strv struct strv used = { 0 };
	spec_list_blobs(&spec, &used);
	auto_free char *wanted = strv_join(&pinned, "|");
	assert_list(&used, wanted);

	auto_json cJSON *shown = NULL;
	assert_int_equal(problem_to_json(buf_slice(&problem), &shown, NULL), 0);
	auto_buf struct buf body = { 0 };
	json_print(&body, shown);
	auto_buf struct buf again = { 0 };
	assert_int_equal(problem_prepare(buf_slice(&body), &rules, &again, &warnings, NULL),
			 cJSON_GetArraySize(json_get(shown, "tests")));
	assert_bytes(&again, buf_slice(&problem));
}

TEST(what_the_problem_gives_wins)
{
	assert_int_equal(
		put(TESTS
		    ",'cpu_time_ms':100,'env':{'A':'1'},'compile_args':{'c':['-DJUDGE']},"
		    "'files':{'c':{'g.c':'theirs'},'*':{'g.py':'driver'}},'entry':{'py':'g.py'}"),
		0);
	auto_spec struct job_spec c =
		accepted("'problem':'p','language':'c','files':{'g.c/"
			 "x':'mine','sol.c':'s'},'compile_args':['-O'],"
			 "'env':{'A':'2','B':'3'},'timeout_ms':0,'stdin':'','tests':[]");
	assert_true(c.files.count == 2 && c.tests.items[0].limits.cpu_ms == 100);
	assert_true(slice_is(spec_content(&c, c.files.items[1].content), "theirs"));
	assert_string_equal(c.entry, c.files.items[0].path);
	assert_list(&c.compile_args, "-O|-DJUDGE");
	assert_list(&c.env, "B=3|A=1");
	assert_list(&warnings, "g.c/x was ignored: the problem has a file in its place");

	auto_spec struct job_spec py = accepted("'problem':'p','language':'py','code':'x'");
	assert_true(py.files.count == 2 && !py.compile_args.count && !warnings.count);
	assert_string_equal(py.files.items[0].path, "main.py");
	assert_string_equal(py.entry, "g.py");
}

TEST(a_request_brings_only_what_its_problem_allows)
{
	static const char *const cases[][2] = {
		{ "'timeout_ms':1", "timeout_ms cannot stand beside problem" },
		{ "'max_processes':1", "max_processes cannot" },
		{ "'tests':[{}]", "tests cannot" },
		{ "'compare':'exact'", "compare cannot" },
		{ "'ignore_case':true", "ignore_case cannot" },
		{ "'checker':{" PROGRAM "}", "checker cannot" },
		{ "'groups':{'':{}}", "groups cannot" },
		{ "'expected_stdout':'1'", "expected_stdout cannot" },
		{ "'run_command':'x'", "forbids run_command" },
		{ "'compile_args':['-O']", "forbids compile_args" },
		{ "'args':['x']", "forbids args" },
		{ "'env':{'A':'1'}", "forbids env" },
		{ "'output_files':['*']", "forbids output_files" },
	};
	assert_int_equal(put(TESTS ",'languages':['gcc','cobol'],'forbid':['commands','arguments','"
				   "env','output_files']"),
			 0);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_free char *fields = xasprintf(PROGRAM ",'problem':'p',%s", cases[i][0]);
		assert_refused(fields, -EINVAL, cases[i][1]);
	}
	assert_refused("'language':'py','code':'x','problem':'p'", -EINVAL,
		       "allows only gcc, cobol");
	assert_refused(PROGRAM ",'problem':'q'", REQUEST_UNKNOWN_PROBLEM, "\"q\"");
	auto_spec struct job_spec spec = accepted(PROGRAM ",'problem':'p','return_output':'none'");
	assert_true(spec.return_output == RETURN_NONE && !spec.problem.hides_tests);
}

TEST(a_request_cannot_uncover_hidden_tests)
{
	assert_int_equal(put(TESTS ",'return_output':'none'"), 0);
	auto_spec struct job_spec spec =
		accepted(PROGRAM ",'problem':'p','return_output':'all','live':true");
	assert_true(spec.return_output == RETURN_NONE && spec.problem.hides_tests);
	assert_list(&warnings, "return_output was ignored: the problem fixes it at none");
	assert_refused(PROGRAM ",'problem':'p','output_files':['*']", -EINVAL, "hidden");
}

TEST(a_problem_may_have_thousands_of_tests)
{
	auto_buf struct buf fields = { 0 };
	buf_add_text(&fields, "'compare':'kattis','cpu_time_ms':1,'tests':[");
	for (int i = 0; i < SPEC_MAX_TESTS; i++)
		buf_printf(&fields,
			   "%s{'name':'t%d','group':'secret/"
			   "%d','stdin':@0,'expected_stdout':@1,'points':1,"
			   "'failed_points':0,'checker_args':['float_tolerance','1e-6']}",
			   i ? "," : "", i, i / 100);
	auto_free char *most = xasprintf("%s]", fields.data);
	assert_int_equal(put(most), 0);
	auto_spec struct job_spec spec = accepted(PROGRAM ",'problem':'p'");
	assert_int_equal(spec.tests.count, SPEC_MAX_TESTS);
	auto_free char *as_request = xasprintf(PROGRAM ",%s", most);
	assert_refused(as_request, -E2BIG, "the limit is 256");
	buf_add_text(&fields, ",{}]");
	assert_int_equal(put(fields.data), -E2BIG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(blobs_are_looked_up_at_once_and_only_sources_are_read),
		cmocka_unit_test(a_blob_that_cannot_be_used_is_refused_by_its_cause),
		cmocka_unit_test(a_checker_is_a_program_with_limits_of_its_own),
		cmocka_unit_test(exact_sources_stay_as_sent_in_a_program_and_in_a_problems_checker),
		cmocka_unit_test(a_faulty_checker_or_group_names_the_field),
		cmocka_unit_test(a_faulty_problem_is_refused_before_a_blob_is_written),
		cmocka_unit_test(a_submission_neither_copies_nor_reads_a_problems_content),
		cmocka_unit_test(what_the_problem_gives_wins),
		cmocka_unit_test(a_request_brings_only_what_its_problem_allows),
		cmocka_unit_test(a_request_cannot_uncover_hidden_tests),
		cmocka_unit_test(a_problem_may_have_thousands_of_tests),
	};
	return cmocka_run_group_tests(tests, set_up, tear_down);
}
