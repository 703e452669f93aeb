# shellcheck shell=bash
# The stages of scripts/test. Each brings up to date what it needs, so it can run by itself.
# shellcheck disable=SC2154,SC2034 # it shares its variables with that script

skipped_languages=() images_pid='' images_status=1 lint_pid=''

# pytest's exit status.
readonly NO_TEST_SELECTED=5

# The images are made while the stages that need none run.
start_images() {
	local changed=''
	if [[ $form == quick ]] || ! wants docker native gvisor; then
		select_languages "${DEFAULT_LANGUAGES[@]}"
	else
		# The stage languages takes care of the others.
		wants languages || changed=$(scripts/lib/language-digests changed) || return
		CEE_TEST_LANGUAGES=$(xargs <<<"$(<tests/core-languages.txt) $changed")
		# shellcheck disable=SC2086 # ids hold no spaces
		select_languages $CEE_TEST_LANGUAGES
	fi
	use_docker $$ || return
	say "Building the images in the background: ${languages[*]}"
	build_images >"$results/images.log" 2>&1 </dev/null &
	images_pid=$!
}

await_images() {
	if [[ -n $images_pid ]]; then
		tail --lines=+1 --follow --pid="$images_pid" "$results/images.log"
		wait "$images_pid"
		images_status=$? images_pid=''
	fi
	return "$images_status"
}

build_pages_once() { [[ -n ${pages_built:-} ]] || { build_pages dev && pages_built=1; }; }

build_plain() { build_pages_once && build_program build --enable-werror; }

build_sanitized() {
	CFLAGS='-O1 -g' build_program build-sanitize --enable-sanitizers
}

# run_pytest REPORT MARKERS [NAME=VALUE | OPTION | FOLDER]...: REPORT is a path under $results.
run_pytest() {
	local report=$1 markers=$2 settings=() arguments=() word
	for word in "${@:3}"; do
		if [[ $word == [A-Z]*=* ]]; then settings+=("$word"); else arguments+=("$word"); fi
	done
	# In the background SIGINT and SIGQUIT are ignored. Tests send the one, and cee serve the other.
	as_root env --default-signal=INT,QUIT PYTHONDONTWRITEBYTECODE=1 "${settings[@]}" \
		CEE_TEST_LANGUAGES="${CEE_TEST_LANGUAGES:-}" \
		/usr/bin/python3 -m pytest --timeout="${test_timeout_s:-600}" --durations=10 \
		--junitxml="$results/$report.xml" -m "$markers" "${arguments[@]}" "${pytest_arguments[@]}"
}

# end_to_end STAGE MARKERS [NAME=VALUE...]: runs files side by side, and then the serial tests.
# A language whose image failed does not hold up the rest.
end_to_end() {
	local markers="${2:+($2) and }not further_languages and "
	local stage=$1 test_timeout_s=600 images=0 together=0 processes
	# As a default, so that a file among the caller's arguments replaces them.
	local folders='--override-ini=testpaths=tests/e2e tests/releases' alone=$NO_TEST_SELECTED
	[[ $form != full ]] || test_timeout_s=3600
	# Two tests to a core, since they mostly wait; but under gVisor they keep a core busy.
	processes=$(($(nproc) < 4 ? $(nproc) : 4))
	[[ $stage == gvisor ]] || processes=$((2 * processes))

	await_images || images=1
	run_pytest "$stage/pytest" "${markers}not serial" "$folders" "${@:3}" \
		--numprocesses="$processes" --dist=loadfile || together=$?
	if [[ $form != quick ]]; then
		run_pytest "$stage/serial" "${markers}serial" "$folders" "${@:3}"
		alone=$?
	fi
	case $together-$alone in
	0-0 | "0-$NO_TEST_SELECTED" | "$NO_TEST_SELECTED-0") return "$images" ;;
	*) return 1 ;;
	esac
}

# markers_of STAGE: which end-to-end tests it runs.
markers_of() {
	case $form-$1 in
	full-docker | full-native) ;;
	full-gvisor) echo 'backend or containment or languages' ;;
	quick-docker) echo 'not full and not languages and not slow' ;;
	*-docker) echo 'not full' ;;
	*) echo '(backend or containment) and not full and not languages' ;;
	esac
}

export_roots() {
	await_images
	step "Exporting the native roots" as_root build/cee images export "$@"
}

stage_build() { build_plain; }

stage_unit() {
	local status=0
	build_pages_once && build_sanitized || return
	rm -f build-sanitize/tests/unit/*.log
	CMOCKA_MESSAGE_OUTPUT=tap step "Running the unit tests" \
		make -C build-sanitize -j"$(nproc)" check VERBOSE=1 || status=1
	cat build-sanitize/tests/unit/*.log >"$results/unit/c.tap"
	say "Running the pages' unit tests"
	NODE_OPTIONS=--test-reporter=tap npm --prefix web test >"$results/unit/pages.tap" 2>&1 ||
		{ tail -n 60 "$results/unit/pages.tap" && status=1; }
	return "$status"
}

stage_static() { build_plain && run_pytest static/pytest "$(markers_of docker)" tests/static; }

stage_store() { build_plain && run_pytest store/pytest "$(markers_of docker)" tests/store; }

stage_fuzz() { scripts/fuzz "$([[ $form == full ]] && echo 10 || echo 2)"; }

# The linters take the cores that the stages before theirs leave idle.
start_lint() {
	[[ -z $lint_pid ]] || return 0
	build_plain || return
	: >"$results/lint.log"
	nice env --default-signal=INT scripts/lint >"$results/lint.log" 2>&1 </dev/null &
	lint_pid=$!
}

stage_lint() {
	start_lint || return
	tail --lines=+1 --follow --pid="$lint_pid" "$results/lint.log"
	wait "$lint_pid"
}

stage_distcheck() {
	build_plain && step "make distcheck" make -C build -j"$(nproc)" distcheck \
		DISTCHECK_CONFIGURE_FLAGS='--enable-werror CFLAGS=-O0'
}

stage_packages() { scripts/packages; }

stage_docker() {
	build_plain || return
	# A few of these tests start a native worker beside the one on Docker.
	export_roots "${DEFAULT_LANGUAGES[@]}"
	end_to_end docker "$(markers_of docker)"
}

stage_native() {
	local roots=("${DEFAULT_LANGUAGES[@]}")
	[[ $form != full ]] || roots=("${languages[@]}")
	build_plain && build_sanitized && export_roots "${roots[@]}" || return
	end_to_end native "$(markers_of native)" SANDBOX_BACKEND=native \
		CEE_BIN="$PWD/build-sanitize/cee"
}

# With sanitizers, the launcher starts a sandbox by other code than that which ships.
stage_shipped() {
	build_plain && export_roots "${DEFAULT_LANGUAGES[@]}" &&
		end_to_end shipped 'containment and not full' SANDBOX_BACKEND=native
}

# The system's daemon is not ours to register a runtime with, so the private one may stand in.
stage_gvisor() {
	build_plain || return
	await_images
	if ! as_root docker info --format '{{json .Runtimes}}' | grep -q '"runsc"'; then
		say "The daemon at $DOCKER_HOST lacks runsc; using the private one"
		local -x DOCKER_HOST=$PRIVATE_DOCKER
		start_images
	fi
	end_to_end gvisor "$(markers_of gvisor)" DOCKER_RUNTIME=runsc
}

stage_languages() {
	local status=0 test_timeout_s=900
	build_plain && await_images || return
	select_languages "${ids[@]:-all}"
	((${#languages[@]})) || return
	as_root scripts/check-languages --build --reports "$results/languages" "${languages[@]}" \
		-- "${pytest_arguments[@]}" || status=1
	# They need every image, so they wait until all are built.
	((${#ids[@]} + ${#pytest_arguments[@]})) ||
		run_pytest languages/further further_languages tests/e2e --numprocesses=2 --dist=loadfile ||
		status=1
	return "$status"
}

stage_guest() {
	local dir=${CEE_GUEST_DIR:-/var/tmp/cee-guest} test_timeout_s=1800
	wants packages || scripts/packages deb || return
	step "Making the guest's disk in $dir" as_root tests/guest/make-disk "$dir" &&
		step "Building the first release's packages" \
			as_root tests/guest/make-released-packages 0be0a1b "$dir/0be0a1b" &&
		await_images && run_pytest guest/pytest '' tests/guest CEE_GUEST_DIR="$dir"
}

stage_fresh() {
	local test_timeout_s=3600
	build_plain && await_images && run_pytest fresh/pytest '' tests/fresh
}
