#include "api/judge0/fields.h"

#include "base/strv.h"
#include "http/query.h"

#define ALL_FIELDS ((UINT64_C(1) << JUDGE0_FIELD_COUNT) - 1)

/* Sizes are in KiB. */
const struct judge0_field_rule judge0_fields[JUDGE0_FIELD_COUNT] = {
	[JUDGE0_STDOUT] = { "stdout" },
	[JUDGE0_TIME] = { "time" },
	[JUDGE0_MEMORY] = { "memory" },
	[JUDGE0_STDERR] = { "stderr" },
	[JUDGE0_TOKEN] = { "token" },
	[JUDGE0_COMPILE_OUTPUT] = { "compile_output" },
	[JUDGE0_MESSAGE] = { "message" },
	[JUDGE0_STATUS] = { "status" },
	[JUDGE0_STATUS_ID] = { "status_id" },
	[JUDGE0_CREATED_AT] = { "created_at" },
	[JUDGE0_FINISHED_AT] = { "finished_at" },
	[JUDGE0_EXIT_CODE] = { "exit_code" },
	[JUDGE0_EXIT_SIGNAL] = { "exit_signal" },
	[JUDGE0_WALL_TIME] = { "wall_time" },
	[JUDGE0_LANGUAGE] = { "language" },
	[JUDGE0_LANGUAGE_ID] = { "language_id", JUDGE0_KIND_ID },
	[JUDGE0_SOURCE_CODE] = { "source_code", JUDGE0_KIND_BYTES },
	[JUDGE0_STDIN] = { "stdin", JUDGE0_KIND_BYTES },
	[JUDGE0_EXPECTED_OUTPUT] = { "expected_output", JUDGE0_KIND_BYTES },
	[JUDGE0_COMPILER_OPTIONS] = { "compiler_options", JUDGE0_KIND_TEXT },
	[JUDGE0_ARGUMENTS] = { "command_line_arguments", JUDGE0_KIND_TEXT },
	[JUDGE0_ADDITIONAL_FILES] = { "additional_files", JUDGE0_KIND_TEXT },
	[JUDGE0_CALLBACK_URL] = { "callback_url", JUDGE0_KIND_TEXT },
	[JUDGE0_CPU_LIMIT] = { "cpu_time_limit", JUDGE0_KIND_SECONDS, 5000, 0, 15000 },
	[JUDGE0_CPU_EXTRA] = { "cpu_extra_time", JUDGE0_KIND_SECONDS, 1000, 0, 5000 },
	[JUDGE0_WALL_LIMIT] = { "wall_time_limit", JUDGE0_KIND_SECONDS, 10000, 1000, 20000 },
	[JUDGE0_MEMORY_LIMIT] = { "memory_limit", JUDGE0_KIND_COUNT, 128000, 2048, 512000 },
	[JUDGE0_STACK_LIMIT] = { "stack_limit", JUDGE0_KIND_COUNT, 64000, 0, 128000 },
	[JUDGE0_PROCESS_LIMIT] = { "max_processes_and_or_threads", JUDGE0_KIND_COUNT, 60, 1, 120 },
	[JUDGE0_FILE_LIMIT] = { "max_file_size", JUDGE0_KIND_COUNT, 1024, 0, 4096 },
	[JUDGE0_RUNS] = { "number_of_runs", JUDGE0_KIND_COUNT, 1, 1, 20 },
	[JUDGE0_TIME_PER_PROCESS] = { "enable_per_process_and_thread_time_limit",
				      JUDGE0_KIND_FLAG },
	[JUDGE0_MEMORY_PER_PROCESS] = { "enable_per_process_and_thread_memory_limit",
					JUDGE0_KIND_FLAG },
	[JUDGE0_REDIRECT_STDERR] = { "redirect_stderr_to_stdout", JUDGE0_KIND_FLAG },
	[JUDGE0_NETWORK] = { "enable_network", JUDGE0_KIND_FLAG },
};

enum judge0_field judge0_field_named(struct slice name)
{
	enum judge0_field field = 0;
	while (field < JUDGE0_FIELD_COUNT && !slice_is(name, judge0_fields[field].name))
		field++;
	return field;
}

bool judge0_query_flag(struct slice query, const char *name)
{
	auto_free char *text = NULL;
	return query_text(query, name, &text, NULL) == 0 && slice_is(slice_of(text), "true");
}

int judge0_view_read(struct slice query, struct judge0_view *out, struct error *err)
{
	auto_free char *text = NULL;
	int r = query_text(query, "fields", &text, err);
	if (r < 0)
		return r;
	auto_strv struct strv names = { 0 };
	auto_strv struct strv unknown = { 0 };
	strv_split(&names, slice_of(text), ',');
	*out = (struct judge0_view){ names.count ? 0 : JUDGE0_DEFAULT_FIELDS,
				     judge0_query_flag(query, "base64_encoded") };
	for (size_t i = 0; i < names.count; i++) {
		struct slice name = slice_of(names.items[i]);
		enum judge0_field field = judge0_field_named(name);
		if (field < JUDGE0_FIELD_COUNT)
			out->fields |= UINT64_C(1) << field;
		else if (slice_is(name, "*"))
			out->fields = ALL_FIELDS;
		else
			strv_add_slice(&unknown, name);
	}
	auto_free char *listed = strv_join(&unknown, ", ");
	return unknown.count ? error_set(err, EINVAL, "invalid fields: [%s]", listed) : 0;
}

bool judge0_view_needs_request(struct judge0_view view)
{
	return view.fields >> JUDGE0_LANGUAGE;
}
