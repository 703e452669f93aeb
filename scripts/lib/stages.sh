# shellcheck shell=bash
# The stages of scripts/test. Each brings up to date what it needs, so it can run by itself.
# shellcheck disable=SC2154,SC2034 # it shares its variables with that script

skipped_languages=() images_pid='' images_status=1

# The images are made while the stages that need none run.
start_images() {
	if [[ $form == quick ]] || ! wants docker native gvisor; then
		select_languages "${DEFAULT_LANGUAGES[@]}"
	else
		select_languages all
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

build_plain() {
	[[ -n ${pages_built:-} ]] || { build_pages dev && pages_built=1; } || return
	build_program build --enable-werror
}

build_sanitized() {
	CFLAGS='-O1 -g' build_program build-sanitize --enable-sanitizers
}

# run_pytest STAGE MARKERS [NAME=VALUE...] [FOLDER]
run_pytest() {
	local stage=$1 markers=$2 settings=() folders=() word
	for word in "${@:3}"; do
		if [[ $word == *=* ]]; then settings+=("$word"); else folders+=("$word"); fi
	done
	# In the background SIGINT is ignored, and some tests send it.
	as_root env --default-signal=INT PYTHONDONTWRITEBYTECODE=1 "${settings[@]}" \
		/usr/bin/python3 -m pytest --timeout="$test_timeout_s" --durations=10 \
		--junitxml="$results/$stage/pytest.xml" -m "$markers" \
		"${folders[@]}" "${pytest_arguments[@]}"
}

# end_to_end STAGE [NAME=VALUE...]: a language whose image failed does not hold up the rest.
end_to_end() {
	local stage=$1 markers='not full' status=0 test_timeout_s=600
	[[ $form != full ]] || test_timeout_s=3600
	await_images || status=1
	case $form-$stage in
	full-docker | full-native) markers='' ;;
	full-gvisor) markers='backend or containment or languages' ;;
	quick-docker) markers='not full and not languages' ;;
	*-native | *-gvisor) markers='(backend or containment) and not full and not languages' ;;
	esac
	run_pytest "$stage" "$markers" "${@:2}" tests/e2e tests/releases && return "$status"
}

export_roots() {
	await_images
	step "Exporting the native roots" as_root build/cee images export "$@"
}

stage_build() { build_plain; }

stage_unit() {
	local status=0
	build_pages dev && build_sanitized || return
	rm -f build-sanitize/tests/unit/*.log
	CMOCKA_MESSAGE_OUTPUT=tap step "Running the unit tests" \
		make -C build-sanitize -j"$(nproc)" check VERBOSE=1 || status=1
	cat build-sanitize/tests/unit/*.log >"$results/unit/c.tap"
	say "Running the pages' unit tests"
	NODE_OPTIONS=--test-reporter=tap npm --prefix web test >"$results/unit/pages.tap" 2>&1 ||
		{ tail -n 60 "$results/unit/pages.tap" && status=1; }
	return "$status"
}

stage_static() {
	local test_timeout_s=600
	build_plain && run_pytest static '' tests/static
}

stage_store() {
	local test_timeout_s=600
	build_plain && run_pytest store '' tests/store
}

stage_lint() { build_plain && scripts/lint; }

stage_fuzz() { scripts/fuzz; }

stage_distcheck() {
	build_plain && step "make distcheck" make -C build -j"$(nproc)" distcheck \
		DISTCHECK_CONFIGURE_FLAGS='--enable-werror CFLAGS=-O0'
}

stage_packages() { scripts/packages; }

stage_docker() {
	build_plain || return
	# A few of these tests start a native worker beside the one on Docker.
	export_roots "${DEFAULT_LANGUAGES[@]}"
	end_to_end docker
}

stage_native() {
	local roots=("${DEFAULT_LANGUAGES[@]}")
	[[ $form != full ]] || roots=("${languages[@]}")
	build_plain && build_sanitized && export_roots "${roots[@]}" &&
		end_to_end native SANDBOX_BACKEND=native CEE_BIN="$PWD/build-sanitize/cee"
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
	end_to_end gvisor DOCKER_RUNTIME=runsc
}

stage_guest() {
	local dir=${CEE_GUEST_DIR:-/var/tmp/cee-guest} test_timeout_s=1800
	wants packages || scripts/packages deb || return
	step "Making the guest's disk in $dir" as_root tests/guest/make-disk "$dir" &&
		await_images && run_pytest guest '' CEE_GUEST_DIR="$dir" tests/guest
}

stage_fresh() {
	local test_timeout_s=3600
	build_plain && await_images && run_pytest fresh '' tests/fresh
}
