# shellcheck shell=bash
# The instance that CEE_STATE_DIR names.

# A relative path is the caller's, not the tree's. Links stay in it, for cee to judge.
CEE_STATE_DIR=$(cd "$OLDPWD" && realpath --canonicalize-missing --no-symlinks \
	"${CEE_STATE_DIR:-/var/lib/cee}")
export CEE_STATE_DIR

# CEE_USER can put links and FIFOs in the state folder, so root reads there only through this.
read_state_file() {
	as_root dd if="$CEE_STATE_DIR/$1" iflag=nofollow,nonblock status=none "${@:2}" 2>/dev/null
}

# read_pid PART: prints the number in its pid file, which may be false.
read_pid() {
	local pid
	pid=$(read_state_file "$1.pid" bs=16 count=1) && [[ $pid =~ ^[1-9][0-9]*$ ]] && echo "$pid"
}

# Prints the end of serve.log, unless that is another file's hard link.
show_log() {
	[[ -z $(as_root find "$CEE_STATE_DIR/serve.log" -maxdepth 0 -user root -links 1 2>/dev/null) ]] ||
		read_state_file serve.log | tail -n 20
}

refuse_planted_links() {
	local path=$CEE_STATE_DIR user=${CEE_USER:-cee}
	while [[ -n $path ]]; do
		[[ ! -L $path || $(stat --format %U "$path") != "$user" ]] ||
			die "CEE_STATE_DIR: $path is a link that the user $user made; root does not follow it"
		path=${path%/*}
	done
}

# Prints the pid of its `cee serve`, and fails if there is none: a live one holds its pid file open.
serve_pid() {
	local pid open
	[[ -d $CEE_STATE_DIR ]] && pid=$(read_pid serve) && is_running "$pid" cee || return
	open=$(as_root find "/proc/$pid/fd" -type l -printf '%l\n' 2>/dev/null) || true
	grep -qxF "$(realpath "$CEE_STATE_DIR")/serve.pid" <<<"$open" && echo "$pid"
}

stop_instance() {
	local pid
	refuse_planted_links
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
