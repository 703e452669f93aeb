/* cee dead-letters: the jobs that were given up, in Redis and, with DATABASE_URL, in Postgres. */
#include "store/queue/dead_letters.h"

#include <string.h>

#include "api/cee/record_json.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "client/console.h"
#include "store/history/merged_list.h"
#include "store/history/write.h"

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

struct stores {
	struct store *store;
	/* NULL without DATABASE_URL. */
	struct history *history;
};

static int read_letters(const struct stores *stores, const char *id, struct merged_list *out,
			struct error *err)
{
	struct record_filter filter = { .dead_letters_only = true,
					.id_prefix = id,
					.limit = INT32_MAX };
	int r = merged_list_read(stores->store, stores->history, filter, out, err);
	if (r == 0 && out->history_failed)
		log_warn("the history cannot be read, so older dead letters are left out: %s",
			 out->history_err.message);
	return r;
}

static void print_row(const struct job_record *record)
{
	char ended[RFC3339_SIZE];
	clock_format(record->finished_us, ended);
	auto_buf struct buf row = { 0 };
	buf_printf(&row, "%s  %.19sZ  %-10s  %-12s  ", record->id, ended,
		   utf8_excerpt(slice_of(record->language)).text,
		   utf8_excerpt(slice_of(record->tenant)).text);
	utf8_printable(&row, slice_of(record->error));
	puts(buf_text(&row));
}

static void print_table(const struct record_list *records)
{
	if (records->count == 0)
		puts("There are no dead letters.");
	else
		printf("%-36s  %-20s  %-10s  %-12s  CAUSE\n", "ID", "ENDED", "LANGUAGE", "TENANT");
	for (size_t i = records->count; i-- > 0;)
		print_row(&records->items[i]);
}

static int list(const struct stores *stores, int argc, char **argv)
{
	bool as_json = argc == 1 && strcmp(argv[0], "--json") == 0;
	if (argc > 0 && !as_json)
		return report_bad_usage("dead-letters list takes only --json");
	struct error err;
	auto_merged_list struct merged_list letters = { 0 };
	if (read_letters(stores, NULL, &letters, &err) < 0)
		return report_failure("%s", err.message);
	if (as_json) {
		auto_json cJSON *json = record_list_to_json(&letters.records);
		console_print_json(json);
	} else {
		print_table(&letters.records);
	}
	return 0;
}

/* For a letter that Redis has let go. Leaves `err` as it is if there is none. */
static int read_from_history(const struct stores *stores, const char *id, struct dead_letter *out,
			     struct error *err)
{
	auto_merged_list struct merged_list letters = { 0 };
	if (!stores->history || read_letters(stores, id, &letters, NULL) < 0 ||
	    !letters.records.count)
		return -ENOENT;
	int r = history_get_record(stores->history, id, 0, &out->record, err);
	return r < 0 ? r : history_get_request(stores->history, id, 0, &out->request, err);
}

static int show(const struct stores *stores, const char *id, struct error *err)
{
	auto_dead_letter struct dead_letter letter = { 0 };
	int r = store_get_dead_letter(stores->store, id, &letter, err);
	if (r == -ENOENT && !*letter.record.id)
		r = read_from_history(stores, id, &letter, err);
	if (r < 0)
		return r;
	/* Parse the request to print it on one line. If it is not JSON, print it as a string. */
	cJSON *request = NULL;
	if (json_parse(buf_slice(&letter.request), &request, NULL) < 0)
		request = json_text(buf_slice(&letter.request));
	auto_json cJSON *json = cJSON_CreateObject();
	cJSON_AddItemToObject(json, "record", record_to_json(&letter.record));
	cJSON_AddItemToObject(json, "request", request);
	console_print_json(json);
	return 0;
}

/* As history_purge_dead_letter(), also without a history. */
static int purge_from_history(const struct stores *stores, const char *id, bool known_letter,
			      struct error *err)
{
	int r = stores->history ? history_purge_dead_letter(stores->history, id, known_letter, err)
				: 0;
	return r < 0 ? error_wrap(err, r, "the history still lists %s; purge it later", id) : r;
}

static int purge(const struct stores *stores, const char *id, struct error *err)
{
	int r = store_purge_dead_letter(stores->store, id, err);
	if (r < 0 && r != -ENOENT)
		return r;
	int purged = purge_from_history(stores, id, r == 0, err);
	return purged ? purged : r;
}

static int retry(const struct stores *stores, const char *id, struct error *err)
{
	struct admission admission;
	int r = store_retry_dead_letter(stores->store, id, &admission, err);
	auto_dead_letter struct dead_letter letter = { 0 };
	if (r == -ENOENT && read_from_history(stores, id, &letter, err) == 0)
		return error_set(err, ESTALE,
				 "%s has outlived JOB_TTL_SECONDS, and cannot be retried; "
				 "`cee dead-letters show` prints its request",
				 id);
	if (r < 0)
		return r;
	if (admission.cause)
		return error_set(err, EAGAIN, "%s stays a dead letter: %s", id, admission.message);
	printf("%s %s\n", id, admission.id);
	return purge_from_history(stores, id, true, err);
}

static const struct action {
	const char *name;
	int (*apply)(const struct stores *stores, const char *id, struct error *err);
	bool takes_many;
} actions[] = {
	{ "show", show, false },
	{ "retry", retry, true },
	{ "purge", purge, true },
};

static int apply(const struct stores *stores, const struct action *action, int argc, char **argv)
{
	if (argc == 0 || (argc > 1 && !action->takes_many))
		return report_bad_usage("dead-letters %s takes %s", action->name,
					action->takes_many ? "job ids or --all" : "one job id");
	auto_strv struct strv ids = { 0 };
	struct error err;
	bool all = action->takes_many && argc == 1 && strcmp(argv[0], "--all") == 0;
	auto_merged_list struct merged_list letters = { 0 };
	if (all && read_letters(stores, NULL, &letters, &err) < 0)
		return report_failure("%s", err.message);
	for (size_t i = letters.records.count; i-- > 0;)
		strv_add(&ids, letters.records.items[i].id);
	for (int i = 0; !all && i < argc; i++) {
		char id[JOB_ID_SIZE];
		if (!job_id_parse(slice_of(argv[i]), id))
			return report_bad_usage("%s is no job id",
						utf8_excerpt(slice_of(argv[i])).text);
		strv_add(&ids, id);
	}
	int exit_code = 0;
	for (size_t i = 0; i < ids.count; i++)
		if (action->apply(stores, ids.items[i], &err) < 0)
			exit_code = report_failure("%s", err.message);
	return exit_code;
}

static int run_action(const struct stores *stores, int argc, char **argv)
{
	if (argc == 1 || argv[1][0] == '-')
		return list(stores, argc - 1, argv + 1);
	if (strcmp(argv[1], "list") == 0)
		return list(stores, argc - 2, argv + 2);
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		if (strcmp(argv[1], actions[i].name) == 0)
			return apply(stores, &actions[i], argc - 2, argv + 2);
	return report_bad_usage("dead-letters has no action %s",
				utf8_excerpt(slice_of(argv[1])).text);
}

int cli_dead_letters(int argc, char **argv, const struct settings *settings)
{
	struct error err;
	auto_store struct store *store = NULL;
	auto_history struct history *history = NULL;
	if (store_open(settings, &store, &err) < 0 || history_open(settings, &history, &err) < 0)
		return report_failure("%s", err.message);
	int status = run_action(&(struct stores){ store, history }, argc, argv);
	return console_flush(&err) < 0 ? report_failure("%s", err.message) : status;
}
