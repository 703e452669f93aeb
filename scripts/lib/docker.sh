# shellcheck shell=bash
# Finding a Docker daemon, or else sharing the private one.

PRIVATE_DOCKER=unix://${CEE_DOCKER_RUN_DIR:-/run/cee-docker}/docker.sock

# docker_answers HOST [as_root]
docker_answers() {
	local socket=${1#unix://}
	[[ -S $socket ]] && ${2:+"$2"} curl --silent --fail --max-time 10 --output /dev/null \
		--noproxy '*' --unix-socket "$socket" http://localhost/_ping
}

# Exports DOCKER_HOST: the caller's, else the system's daemon, else the private one.
find_docker() {
	local host=${DOCKER_HOST:-unix:///var/run/docker.sock}
	[[ $host == unix://* ]] || die "DOCKER_HOST is $host, but cee needs a unix:// socket"
	if [[ $host != "$PRIVATE_DOCKER" ]] && ! docker_answers "$host" &&
		! docker_answers "$host" as_root; then
		[[ -z ${DOCKER_HOST:-} ]] ||
			die "no Docker daemon answers at $host; start it, or unset DOCKER_HOST"
		host=$PRIVATE_DOCKER
	fi
	export DOCKER_HOST=$host
}

# use_docker PID: finds a daemon. The private one is started, and kept while that process lives.
use_docker() {
	find_docker
	[[ $DOCKER_HOST == "$PRIVATE_DOCKER" ]] || return 0
	[[ -S ${DOCKER_HOST#unix://} ]] && command -v dockerd >/dev/null || install_groups docker || return
	as_root scripts/lib/private-docker acquire "$1"
}

# release_docker [PID]: stops the private daemon if these scripts started it and nothing needs it.
release_docker() {
	[[ ! -e $(dirname "${PRIVATE_DOCKER#unix://}")/started ]] ||
		as_root scripts/lib/private-docker release "$@"
}
