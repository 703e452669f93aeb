#include "http/front_end.h"

#include <string.h>

void answer_free(struct answer *answer)
{
	buf_free(&answer->content);
}

void answer_set_json(struct answer *answer, int status, const cJSON *json)
{
	answer->status = status;
	answer->content_type = JSON_TYPE;
	json_print(&answer->content, json);
	buf_add_byte(&answer->content, '\n');
}

static bool is_under(struct slice path, const char *base_path)
{
	return slice_consume(&path, base_path) && (!path.len || path.data[0] == '/');
}

const struct served_api *served_api_at(const struct served_apis *apis, struct slice path,
				       const char **base_path)
{
	for (size_t i = 1; i < apis->count; i++) {
		for (const char *const *base = apis->items[i].front_end->base_paths; *base;
		     base++) {
			if (is_under(path, *base)) {
				*base_path = *base;
				return &apis->items[i];
			}
		}
	}
	*base_path = "";
	return &apis->items[0];
}

const struct served_api *served_api_named(const struct served_apis *apis, const char *name)
{
	for (size_t i = 0; i < apis->count; i++)
		if (strcmp(apis->items[i].front_end->name, name) == 0)
			return &apis->items[i];
	return NULL;
}

int64_t longest_wait_ms(const struct settings *settings)
{
	return (settings->max_queue_seconds + settings->max_job_seconds) * 1000;
}
