# shellcheck shell=bash
# The instance that CEE_STATE_DIR names.

# A relative path is the caller's, not the tree's.
CEE_STATE_DIR=$(cd "$OLDPWD" && realpath -m "${CEE_STATE_DIR:-/var/lib/cee}")
export CEE_STATE_DIR

# Prints the pid of its `cee serve`, and fails if there is none: a live one locks its pid file.
serve_pid() {
	# shellcheck disable=SC2016 # for the inner shell
	[[ -d $CEE_STATE_DIR ]] && as_root sh -c \
		'[ -f "$1" ] && ! flock --nonblock --shared 9 9<"$1" && cat "$1"' \
		sh "$CEE_STATE_DIR/serve.pid"
}

stop_instance() {
	local pid
	if pid=$(serve_pid); then
		say "Stopping cee (pid $pid); running jobs finish first"
		terminate "$pid"
		wait_for $((${SHUTDOWN_GRACE_MS:-20000} / 1000 + 120)) has_ended "$pid" cee ||
			die "cee (pid $pid) is still stopping; see $CEE_STATE_DIR/serve.log"
	else
		say "No cee is running in $CEE_STATE_DIR"
	fi
	release_docker
}
