# shellcheck shell=bash
# What every script starts with: the top of the tree as its folder, messages, and root.

cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.." || exit
export PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin

say() { printf '==> %s\n' "$*"; }

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

# Runs a command as root, with the caller's settings. They stay off the command line.
as_root() {
	if ((EUID == 0)); then
		"$@"
		# Within a trap, a bare return would give the status from before the trap.
		return $?
	fi
	command -v sudo >/dev/null || die "\"$1\" needs root, and there is no sudo: run this as root"
	local names
	names=$(compgen -e | grep -Evx 'HOME|USER|LOGNAME|MAIL|PATH|SHELL|_|XDG_.*|LD_.*' | paste -sd ,)
	sudo --preserve-env="$names" env PATH="$PATH" "$@"
}

# Whether the process $1, of any user, lives and has a name that starts with $2.
is_running() {
	local stat
	[[ $1 =~ ^[0-9]+$ ]] && stat=$(cat "/proc/$1/stat" 2>/dev/null) &&
		[[ $stat == "$1 ($2"*") "[^Z]* ]]
}

# By the shell's own kill, since a minimal system has no such program.
# shellcheck disable=SC2016 # for the inner shell
terminate() { as_root sh -c 'kill -TERM "$1"' sh "$1"; }

has_ended() { ! is_running "$@"; }

# wait_for SECONDS COMMAND...: repeats the command until it succeeds.
wait_for() {
	local deadline=$((SECONDS + $1))
	shift
	until "$@"; do
		((SECONDS < deadline)) || return 1
		sleep 0.1
	done
}

# step TITLE COMMAND...: shows that a long command is alive, and its output only if it fails.
step() {
	local title=$1 log started=$SECONDS status=0 ticker tick=0
	shift
	log=$(mktemp)
	say "$title"
	(
		while sleep 1 && [[ -e $log && -e /proc/$$ ]]; do
			((++tick % 15)) || echo "    $((SECONDS - started)) s: $(tail -n 1 "$log" | cut -c 1-90)"
		done
	) &
	ticker=$!
	"$@" >"$log" 2>&1 </dev/null || status=$?
	kill "$ticker" 2>/dev/null || true
	wait "$ticker" 2>/dev/null || true
	((status == 0)) || tail -n 60 "$log" >&2
	rm -f "$log"
	return "$status"
}
