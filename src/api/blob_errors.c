#include "api/blob_errors.h"

void fail_missing_blobs(struct exchange *exchange, const char *message, const struct strv *missing)
{
	auto_json cJSON *json = cJSON_CreateObject();
	json_add_text(json, "error", message);
	json_add_text(json, "code", api_error_code(API_MISSING_BLOBS));
	json_add_strings(json, "missing", missing);
	exchange_reply_json(exchange, json);
	exchange->status = api_error_status(API_MISSING_BLOBS);
}

void fail_storing(struct exchange *exchange, const struct storing_outcome *outcome,
		  const struct strv *missing)
{
	static const enum api_error errors[] = {
		[STORING_MISMATCH] = API_BAD_REQUEST, [STORING_MISSING_BLOBS] = API_MISSING_BLOBS,
		[STORING_TOO_LARGE] = API_TOO_LARGE,  [STORING_OVER_QUOTA] = API_QUOTA_EXCEEDED,
		[STORING_FULL] = API_STORAGE_FULL,    [STORING_NO_REPLICAS] = API_NO_REPLICAS,
	};
	exchange->retry_after_seconds = outcome->retry_after_seconds;
	if (missing && outcome->kind == STORING_MISSING_BLOBS)
		fail_missing_blobs(exchange, outcome->message, missing);
	else
		exchange_fail(exchange, errors[outcome->kind], "%s", outcome->message);
}

void fail_blobs_away(struct exchange *exchange, int code, const struct error *cause)
{
	exchange_fail_away(exchange,
			   code == -EHOSTDOWN ? API_BLOB_STORE_UNAVAILABLE : API_STORE_UNAVAILABLE,
			   cause);
}
