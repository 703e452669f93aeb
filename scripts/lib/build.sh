# shellcheck shell=bash
# Building the pages, the program and the images. Each skips what is up to date.

# shellcheck disable=SC2034 # for the scripts
DEFAULT_LANGUAGES=(python c cpp javascript bash)

# build_pages release|dev: "dev" adds the linters and the tests' tools.
build_pages() {
	local stamp=web/node_modules/.installed omit=(--omit=dev)
	[[ $1 != dev ]] || { stamp=$stamp-dev && omit=(); }
	# A release tarball carries the bundle.
	if [[ $1 != dev && -d web/dist && -z $(find web \( -name dist -o -name node_modules \
		-o -name .test \) -prune -o -type f -newer web/dist -print -quit) ]]; then
		return
	fi
	if [[ ! $stamp -nt web/package-lock.json ]]; then
		step "Fetching the pages' libraries" \
			npm --prefix web ci --no-audit --no-fund "${omit[@]}" || return
		touch web/node_modules/.installed "$stamp"
	fi
	step "Building the pages" npm --prefix web run build && touch web/dist
}

configure_in() {
	local dir=$1
	shift
	mkdir -p "$dir" && (cd "$dir" && ../configure "$@")
}

# build_program FOLDER [OPTION]: configures again only if the folder lacks that option.
build_program() {
	local dir=$1
	shift
	[[ -x configure ]] || step "Generating configure" autoreconf --install || return
	if [[ ! -f $dir/Makefile || $("$dir/config.status" --config) != *"${1:-}"* ]]; then
		step "Configuring $dir/" configure_in "$dir" "$@" || return
		# Only the objects: an engine that scripts/up has started still needs the programs.
		make -s -C "$dir" mostlyclean >/dev/null || return
	fi
	step "Compiling in $dir/" make -C "$dir" -j"$(nproc)"
}

all_languages() {
	local starter
	for starter in images/*/starter; do
		basename "${starter%/starter}"
	done
}

# Whether the image, or one that it starts from, has packages of conda-forge.
needs_micromamba() {
	local word parent
	[[ ! -f images/$1/conda-packages ]] || return 0
	[[ -f images/$1/Dockerfile ]] || return 1
	while read -r word parent _; do
		parent=${parent%:*}
		[[ $word != FROM ]] || ! needs_micromamba "${parent#cee-}" || return 0
	done <"images/$1/Dockerfile"
	return 1
}

# select_languages ID...|all: sets `languages` to those that this host can build, and names the
# others in `skipped_languages`.
select_languages() {
	local id
	languages=() skipped_languages=()
	# shellcheck disable=SC2046 # ids hold no spaces
	[[ " $* " != *" all "* ]] || set -- $(all_languages)
	for id in "${@,,}"; do
		[[ $id != */* && -d images/$id/starter ]] ||
			die "there is no language \"$id\"; choose from: $(all_languages | xargs)"
		if [[ $(uname -m) != x86_64 ]] && grep -qxF "$id" images/x86-only; then
			say "Skipped, because it is only for x86-64: $id"
		elif ! command -v micromamba >/dev/null && needs_micromamba "$id"; then
			skipped_languages+=("$id")
		else
			languages+=("$id")
		fi
	done
	((${#skipped_languages[@]} == 0)) ||
		say "Skipped, because they come from conda-forge and micromamba is not installed:" \
			"${skipped_languages[*]}"
}

# For the background, where a command would otherwise ignore Ctrl-C.
build_images() { as_root env --default-signal=INT images/build "${languages[@]}"; }
