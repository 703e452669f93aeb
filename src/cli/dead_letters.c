#include "store/queue/dead_letters.h"

#include <string.h>

#include "api/cee/record_json.h"
#include "base/clock.h"
#include "base/utf8.h"
#include "cli/commands.h"

const char cli_dead_letters_help[] =
	"Usage: cee dead-letters [list] [--json]\n"
	"       cee dead-letters show ID\n"
	"       cee dead-letters retry ID... | --all\n"
	"       cee dead-letters purge ID... | --all\n"
	"\n"
	"A dead letter is a job that ended as internal_error after MAX_ATTEMPTS.\n"
	"\n"
	"  list   prints them, oldest first; with --json, their records, newest first\n"
	"  show   prints one's record and request, as JSON\n"
	"  retry  submits each again, as a new job, and prints the old and the new id\n"
	"  purge  takes each off the list; its record stays\n";

static void print_line(const struct buf *text)
{
	fwrite(buf_text(text), 1, text->len, stdout);
	putchar('\n');
}

static void print_json(const cJSON *json)
{
	auto_buf struct buf text = { 0 };
	json_print(&text, json);
	print_line(&text);
}

static int print_row(struct store *store, const char *id, struct error *err)
{
	auto_dead_letter struct dead_letter letter = { 0 };
	int r = store_get_dead_letter(store, id, &letter, err);
	if (r < 0)
		return r == -ENOENT ? 0 : r;
	const struct job_record *record = &letter.record;
	char ended[RFC3339_SIZE];
	clock_format(record->finished_us, ended);
	auto_buf struct buf row = { 0 };
	buf_printf(&row, "%s  %.19sZ  %-10s  %-12s  ", id, ended,
		   utf8_excerpt(slice_of(record->language)).text,
		   utf8_excerpt(slice_of(record->tenant)).text);
	utf8_printable(&row, slice_of(record->error));
	print_line(&row);
	return 0;
}

static int print_table(struct store *store, struct error *err)
{
	auto_strv struct strv ids = { 0 };
	int r = store_dead_letter_ids(store, &ids, err);
	if (r == 0 && ids.count == 0)
		puts("There are no dead letters.");
	else if (r == 0)
		printf("%-36s  %-20s  %-10s  %-12s  CAUSE\n", "ID", "ENDED", "LANGUAGE", "TENANT");
	for (size_t i = 0; r == 0 && i < ids.count; i++)
		r = print_row(store, ids.items[i], err);
	return r;
}

static int print_records(struct store *store, struct error *err)
{
	auto_record_list struct record_list records = { 0 };
	int r = store_list_dead_letters(store, INT32_MAX, &records, err);
	auto_json cJSON *json = record_list_to_json(&records);
	if (r == 0)
		print_json(json);
	return r;
}

static int list(struct store *store, int argc, char **argv)
{
	bool json = argc == 1 && strcmp(argv[0], "--json") == 0;
	if (argc > 0 && !json)
		return report_bad_usage("dead-letters list takes only --json");
	struct error err;
	int r = json ? print_records(store, &err) : print_table(store, &err);
	return r < 0 ? report_failure("%s", err.message) : 0;
}

static int show(struct store *store, const char *id, struct error *err)
{
	auto_dead_letter struct dead_letter letter = { 0 };
	int r = store_get_dead_letter(store, id, &letter, err);
	if (r < 0)
		return r;
	/* Parse the request to print it on one line. If it is not JSON, print it as a string. */
	cJSON *request = NULL;
	if (json_parse(buf_slice(&letter.request), &request, NULL) < 0)
		request = json_text(buf_slice(&letter.request));
	auto_json cJSON *json = cJSON_CreateObject();
	cJSON_AddItemToObject(json, "record", record_to_json(&letter.record));
	cJSON_AddItemToObject(json, "request", request);
	print_json(json);
	return 0;
}

static int retry(struct store *store, const char *id, struct error *err)
{
	struct admission admission;
	int r = store_retry_dead_letter(store, id, &admission, err);
	if (r < 0)
		return r;
	if (admission.cause)
		return error_set(err, EAGAIN, "%s stays a dead letter: %s", id, admission.message);
	printf("%s %s\n", id, admission.id);
	return 0;
}

static const struct action {
	const char *name;
	int (*apply)(struct store *store, const char *id, struct error *err);
	bool takes_many;
} actions[] = {
	{ "show", show, false },
	{ "retry", retry, true },
	{ "purge", store_purge_dead_letter, true },
};

static int apply(struct store *store, const struct action *action, int argc, char **argv)
{
	if (argc == 0 || (argc > 1 && !action->takes_many))
		return report_bad_usage("dead-letters %s takes %s", action->name,
					action->takes_many ? "job ids or --all" : "one job id");
	auto_strv struct strv ids = { 0 };
	struct error err;
	bool all = action->takes_many && argc == 1 && strcmp(argv[0], "--all") == 0;
	if (all && store_dead_letter_ids(store, &ids, &err) < 0)
		return report_failure("%s", err.message);
	for (int i = 0; !all && i < argc; i++) {
		char id[JOB_ID_SIZE];
		if (!job_id_parse(slice_of(argv[i]), id))
			return report_bad_usage("%s is no job id",
						utf8_excerpt(slice_of(argv[i])).text);
		strv_add(&ids, id);
	}
	int exit_code = 0;
	for (size_t i = 0; i < ids.count; i++)
		if (action->apply(store, ids.items[i], &err) < 0)
			exit_code = report_failure("%s", err.message);
	return exit_code;
}

int cli_dead_letters(int argc, char **argv, const struct settings *settings)
{
	auto_store struct store *store = NULL;
	struct error err;
	if (store_open(settings, &store, &err) < 0)
		return report_failure("%s", err.message);
	if (argc == 1 || argv[1][0] == '-')
		return list(store, argc - 1, argv + 1);
	if (strcmp(argv[1], "list") == 0)
		return list(store, argc - 2, argv + 2);
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		if (strcmp(argv[1], actions[i].name) == 0)
			return apply(store, &actions[i], argc - 2, argv + 2);
	return report_bad_usage("dead-letters has no action %s",
				utf8_excerpt(slice_of(argv[1])).text);
}
