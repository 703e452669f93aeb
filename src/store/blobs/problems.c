#include "store/blobs/problems.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/utf8.h"
#include "store/scripts.h"

int problem_check_name(struct slice name, struct error *err)
{
	bool is_valid = name.len <= PROBLEM_NAME_MAX_LEN;
	size_t dots = 0;
	for (size_t i = 0; is_valid && i < name.len; i++) {
		is_valid = isalnum((unsigned char)name.data[i]) ||
			   slice_contains(SLICE("._-"), name.data[i]);
		dots += name.data[i] == '.';
	}
	if (is_valid && dots < name.len)
		return 0;
	return error_set(err, EINVAL,
			 "\"%s\" cannot name a problem: use up to %d letters, digits, dots, dashes "
			 "and underscores",
			 utf8_excerpt(name).text, PROBLEM_NAME_MAX_LEN);
}

static struct store_args problem_args(const struct store *store, const char *tenant,
				      const char *name)
{
	struct store_args args = script_args(store);
	store_arg(&args, tenant);
	store_arg(&args, name);
	return args;
}

int problem_put(struct blobs *blobs, const struct problem_upload *upload, int64_t *version,
		struct storing_outcome *outcome, struct error *err)
{
	int r = problem_check_name(slice_of(upload->name), err);
	if (r < 0)
		return r;
	if (upload->document.len > PROBLEM_MAX_BYTES) {
		storing_refuse(outcome, STORING_TOO_LARGE,
			       "the problem is larger than %zu MB; upload its tests as blobs",
			       PROBLEM_MAX_BYTES / MIB);
		return 0;
	}
	auto_args struct store_args args = problem_args(blobs->store, upload->tenant, upload->name);
	store_arg_slice(&args, upload->document);
	store_arg_int(&args, PROBLEMS_MAX_PER_TENANT);
	auto_reply redisReply *reply = NULL;
	r = blobs_add_pin_args(blobs, upload->digests, &args, err);
	store_arg_int(&args, (int64_t)upload->test_count);
	if (r == 0)
		r = store_run(blobs->store, &script_problem_put, &args, &reply, err);
	if (r == 0)
		r = storing_outcome_read(reply, outcome, err);
	if (r < 0)
		return r;
	if (!outcome->refused)
		*version = reply_int(reply_at(reply, 1));
	if (upload->missing)
		reply_strings(reply_at(reply, 2), upload->missing);
	storing_confirm_replicas(blobs->store, outcome);
	return 0;
}

static struct problem_summary read_summary(const redisReply *reply)
{
	struct problem_summary summary = {
		.version = reply_int(reply_at(reply, 1)),
		.updated_us = reply_int(reply_at(reply, 2)),
		.document_bytes = reply_int(reply_at(reply, 3)),
	};
	snprintf(summary.name, sizeof(summary.name), "%s", reply_text(reply_at(reply, 0)));
	return summary;
}

static int no_such_problem(const char *name, struct error *err)
{
	return error_set(err, ENOENT, "there is no problem \"%s\"",
			 utf8_excerpt(slice_of(name)).text);
}

void stored_problem_free(struct stored_problem *problem)
{
	store_reply_free(&problem->reply);
	*problem = (struct stored_problem){ 0 };
}

int problem_get(struct store *store, const char *tenant, const char *name, size_t too_many_bytes,
		struct stored_problem *out, struct error *err)
{
	auto_args struct store_args args = problem_args(store, tenant, name);
	store_arg_int(&args, (int64_t)too_many_bytes);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_problem_get, &args, &reply, err);
	if (r < 0)
		return r;
	if (reply_count(reply) == 0)
		return no_such_problem(name, err);
	if (reply_int(reply_at(reply, 4)) != BLOBS_FORMAT)
		return error_set(
			err, EPROTO,
			"the problem %s is stored in a format that this version of cee cannot read",
			name);
	if (!reply_at(reply, 5))
		return error_set(err, EFBIG, "the problem %s is large", name);
	out->summary = read_summary(reply);
	out->document = reply_slice(reply_at(reply, 5));
	out->reply = TAKE_PTR(reply);
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct problem_summary *)a)->name,
		      ((const struct problem_summary *)b)->name);
}

static struct problem_summary read_listed(const redisReply *reply)
{
	struct problem_summary summary = read_summary(reply);
	summary.blob_bytes = reply_int(reply_at(reply, 4));
	summary.test_count = reply_int(reply_at(reply, 5));
	for (size_t i = 0; i < JOB_VERDICT_COUNT; i++)
		summary.verdicts[i] = reply_int(reply_at(reply, 6 + i));
	return summary;
}

int problem_list(struct store *store, const char *tenant, struct problem_summary **out,
		 size_t *count, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, tenant);
	for (enum verdict verdict = 0; verdict < JOB_VERDICT_COUNT; verdict++)
		store_arg(&args, verdict_name(verdict));
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_problem_list, &args, &reply, err);
	if (r < 0)
		return r;
	*count = reply_count(reply);
	*out = xcalloc(*count + 1, sizeof(**out));
	for (size_t i = 0; i < *count; i++)
		(*out)[i] = read_listed(reply_at(reply, i));
	qsort(*out, *count, sizeof(**out), compare_names);
	return 0;
}

int problem_delete(struct store *store, const char *tenant, const char *name, struct error *err)
{
	auto_args struct store_args args = problem_args(store, tenant, name);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_problem_delete, &args, &reply, err);
	return r == 0 && reply_int(reply) == 0 ? no_such_problem(name, err) : r;
}
