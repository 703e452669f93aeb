/* The store's Lua scripts, and what else its files share. Outside it, only `cee tables` looks. */
#pragma once

#include "job/result/record.h"
#include "store/redis/store.h"

/* queue/lua/ */
extern struct store_script script_accept, script_withdraw, script_claim, script_renew,
	script_finish, script_result_room, script_release, script_input, script_fetch_input,
	script_cancel, script_sweep, script_delete, script_record, script_records, script_request,
	script_progress, script_list, script_page, script_purge, script_heartbeat, script_retire,
	script_workers, script_metrics, script_disk, script_stats;
/* blobs/lua/ */
extern struct store_script script_upload_begin, script_upload_renew, script_upload_end,
	script_blob_find, script_blob_delete, script_blob_checked, script_blob_collect,
	script_blob_name, script_move_begin, script_move_end, script_problem_put,
	script_problem_delete, script_problem_get, script_problem_list;
/* callbacks/lua/ */
extern struct store_script script_callback_claim, script_callback_settle, script_callback_secret;
/* accounts/lua/ */
extern struct store_script script_usage, script_limits, script_ratelimit;
/* history/lua/ */
extern struct store_script script_backlog_read, script_backlog_acknowledge;

/* All of them, up to a NULL. */
extern const struct store_script *const store_scripts[];

/* The settings with which the arguments of each of these scripts start. */
struct store_args script_args(const struct store *store);

/* Reads what the scripts' record_reply() gives. */
int record_from_reply(const redisReply *reply, struct job_record *out, struct error *err);
/* The same without the result. */
void record_fields_from_reply(const redisReply *reply, struct job_record *out);
