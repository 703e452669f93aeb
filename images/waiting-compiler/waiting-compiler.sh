# shellcheck shell=bash
# Lets a compile script be started before its job: see docs/sandbox.md. The script defines
# `compile`, which calls "${compiler[@]}", and runs it after wait_for_job.

# Has the waiting compiler compile. It writes a line if that succeeds, and ends if not.
ask_compiler() {
	printf '%s\0' "$@" >"$TMPDIR/arguments"
	echo >&"$requests"
	read -r -u "$answers" _ || wait "$compiler_pid"
}

# Usage: wait_for_job REHEARSAL SERVER...
# Does nothing in a job. Before one, it starts the command SERVER, which runs ServeMain, has it
# compile the file REHEARSAL so that its code is loaded, and stops until the job's files are there.
wait_for_job() {
	[[ -e /tmp/.cee-wait ]] || return 0
	coproc server { exec "${@:2}" 3>&1 >&2; }
	# shellcheck disable=SC2154 # coproc sets it
	compiler_pid=$server_PID
	exec {requests}>&"${server[1]}" {answers}<&"${server[0]}"
	# shellcheck disable=SC2034 # for the script
	compiler=(ask_compiler)

	cp "$1" .
	CEE_ENTRY=${1##*/} compile || exit
	find . -mindepth 1 -delete
	kill -STOP 0
	# shellcheck disable=SC2034 # for the script
	IFS= read -r -d '' CEE_ENTRY </tmp/.cee-wait
	rm /tmp/.cee-wait
}
