#include "job/result/record.h"

#include "base/alloc.h"
#include "base/field.h"
#include "job/result/result_json.h"

void record_free(struct job_record *record)
{
	free(record->tenant);
	free(record->api);
	free(record->language);
	free(record->status);
	free(record->verdict);
	free(record->error);
	free(record->worker_id);
	free(record->callback);
	strv_free(&record->warnings);
	if (record->result)
		result_free(record->result);
	free(record->result);
	*record = (struct job_record){ 0 };
}

int record_decode_result(struct job_record *record, struct slice stored, struct error *err)
{
	if (!stored.len)
		return 0;
	record->result = xcalloc(1, sizeof(*record->result));
	return result_decode(stored, record->result, err);
}

void warnings_encode(struct buf *out, const struct strv *warnings)
{
	if (!warnings || !warnings->count)
		return;
	auto_json cJSON *array = json_text_array(warnings);
	json_print(out, array);
}

void warnings_decode(struct slice stored, struct strv *out)
{
	auto_json cJSON *array = NULL;
	if (stored.len && json_parse(stored, &array, NULL) == 0)
		field_list(array, "warnings", SIZE_MAX, out, NULL);
}

struct job_record *record_list_add(struct record_list *list)
{
	list->items = xreallocarray(list->items, list->count + 1, sizeof(*list->items));
	list->items[list->count] = (struct job_record){ 0 };
	return &list->items[list->count++];
}

void record_list_free(struct record_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		record_free(&list->items[i]);
	free(list->items);
	*list = (struct record_list){ 0 };
}
