/* A request to Piston's execute, and the same bytes as a table of ids and as a version. */
#include "api/piston/answer.h"
#include "api/piston/request.h"
#include "front_end.h"
#include "fuzz.h"

#define TABLE                                                                                      \
	"{\"format\":1,\"languages\":["                                                            \
	"{\"name\":\"c\",\"aliases\":[\"gcc\"],\"runs_on\":[\"c\"],\"compiled\":true},"            \
	"{\"name\":\"python\",\"runs_on\":[\"python\"],\"refused_major\":\"2\"},"                  \
	"{\"name\":\"file\",\"runs_on\":[\"c\"],\"binary\":true,\"any_name\":true}]}"

static void read_request(struct slice input, const struct piston_catalogue *catalogue)
{
	auto_spec struct job_spec spec = { 0 };
	struct piston_runtime runtime;
	struct error err;
	auto_answer struct answer answer = { .status = 400 };
	if (piston_request_to_spec(input, fuzz_rules(), catalogue, &spec, &runtime, &err) == 0) {
		check_accepted_spec(&spec);
		piston_print_context(&answer.content, &runtime);
	} else {
		piston_answer_error(&answer, API_BAD_REQUEST, err.message, SLICE(""));
	}
	check_is_json(&answer.content);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice input = { (const char *)data, size };
	auto_free char *version = slice_dup(input);
	struct announced_language items[] = { { (char[]){ "c" }, version },
					      { (char[]){ "python" }, version } };
	const struct announced_languages announced = { items, ARRAY_SIZE(items) };
	auto_id_table struct id_table table = { 0 };
	assert(id_table_parse(SLICE(TABLE), fuzz_rules()->languages, &table, NULL) == 0);
	read_request(input, &(struct piston_catalogue){ &table, &announced });

	id_table_free(&table);
	if (id_table_parse(input, fuzz_rules()->languages, &table, NULL) == 0)
		cJSON_Delete(
			piston_list_runtimes(&(struct piston_catalogue){ &table, &announced }));
	return 0;
}
