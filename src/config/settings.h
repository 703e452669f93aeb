/* Every setting: from the environment, else the settings file, else its default. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/strv.h"

/* The most for MAX_INTERACTIVE_JOBS: each has at least a hundredth of the core that they share. */
#define MAX_INTERACTIVE_SLOTS 80

enum app_mode {
	MODE_BOTH,
	MODE_API,
	MODE_WORKER
};
enum sharing {
	SHARING_AUTO,
	SHARING_YES,
	SHARING_NO
};
enum backend_kind {
	BACKEND_DOCKER,
	BACKEND_NATIVE
};

/*
 * A field is its setting's name in lower case; settings_table.c describes each. Strings are never
 * NULL: one that is unset is "".
 */
struct settings {
	/* The file that was read, as an absolute path, or "". */
	char *config_path;

	int app_mode;  /* enum app_mode */
	int log_level; /* enum log_level */
	int64_t max_log_mb;
	char *cee_state_dir;
	char *cee_run_dir;
	char *cee_user;
	char *languages_config;
	int64_t shutdown_grace_ms;

	int64_t port;
	/* Resolved: an IP address without brackets. settings_check_listen() guards it. */
	char *listen_address;
	bool allow_open_access;
	bool require_api_key;
	struct strv api_keys;
	struct strv allowed_hosts;
	struct strv trusted_proxies;
	struct strv cors_allowed_origins;
	struct strv cors_allowed_methods;
	struct strv cors_allowed_headers;
	bool playground_enabled;
	/* Resolved: in lower case, and without "none". */
	struct strv compatible_apis;
	int64_t judge0_port;
	bool judge0_delete_enabled;
	int64_t api_processes;
	int64_t stream_processes;
	int64_t transfer_memory_mb;
	char *api_socket_group;
	int64_t rate_limit_rpm;
	bool rate_limit_open_api;
	int64_t flood_limit_rps;
	int64_t flood_limit_connections;
	int64_t max_request_bytes;
	int64_t wait_timeout_ms;

	/* With REDIS_URL unset: "unix://" CEE_RUN_DIR "/redis.sock", and redis_private. */
	char *redis_url;
	bool redis_private;
	char *redis_tls_ca_file;
	char *redis_tls_cert_file;
	char *redis_tls_key_file;
	char *redis_tls_server_name;
	int64_t redis_min_replicas;
	char *database_url;
	int64_t max_queue_depth;
	int64_t max_queue_seconds;
	int64_t max_attempts;
	int64_t lease_ms;
	int64_t result_ttl_seconds;
	int64_t job_ttl_seconds;
	int64_t max_stored_mb;
	/* 0 if unset: see config/disk.h. */
	int64_t min_free_disk_mb;
	/* Resolved: the private Redis's folder, if that is in use. */
	char *redis_data_dir;
	int64_t history_retention_days;

	/* Resolved: an absolute path, or s3://BUCKET/PREFIX without a slash at the end. */
	char *blob_url;
	/* Not a setting: BLOB_URL if that is a folder, else "". */
	char *blob_dir;
	int blob_store_shared; /* enum sharing */
	char *s3_endpoint;
	char *aws_region;
	char *aws_access_key_id;
	char *aws_secret_access_key;
	char *aws_session_token;
	char *aws_ca_bundle;
	int64_t max_blob_mb;
	int64_t max_blob_store_mb;
	int64_t blob_ttl_days;
	/* Resolved: an absolute path. */
	char *cache_dir;
	int64_t blob_cache_mb;
	int64_t compile_cache_mb;

	struct strv callback_allowed_hosts;
	struct strv callback_secret;
	int64_t callback_timeout_ms;
	char *callback_ca_file;

	int64_t max_workers;
	/* Slots beyond max_workers, which have the indexes from there up. */
	int64_t spare_slots;
	int64_t max_interactive_jobs;
	int64_t interactive_timeout_ms;
	int64_t interactive_idle_ms;
	/* The setting as written, and resolved: the core of each slot, or none. */
	char *slot_cores;
	int *slot_core_numbers;
	size_t slot_core_count;
	int64_t worker_memory_mb;
	/* Resolved: the host name, and a hash of the state folder. Stable over restarts. */
	char *worker_id;
	int sandbox_backend; /* enum backend_kind */
	char *docker_host;
	char *docker_runtime;
	char *docker_files_dir;
	int64_t docker_call_timeout_ms;
	int64_t docker_timeout_ms;
	int64_t docker_memory_limit; /* bytes */
	int64_t docker_cpu_period;
	int64_t docker_cpu_quota;
	int64_t docker_pids_limit;
	bool docker_readonly_rootfs;
	int64_t docker_tmpfs_size_mb;
	int64_t max_output_bytes;
	int64_t max_judged_output_mb;
	int64_t max_job_seconds;
	bool pre_pull_images;
	struct strv pre_pull_languages;
	int64_t proof_interval_ms;
	bool warm_pool_enabled;
	int64_t warm_pool_size;
	int64_t warm_pool_memory_mb;
	bool warm_runtimes_enabled;
	char *native_rootfs_dir;
	int64_t native_uid_base;
};
