# shellcheck shell=bash
# Installing what is missing, without starting a service or touching one that is there.

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]; }

missing_packages() {
	local group package command
	while read -r group package command; do
		[[ -n $group && " $* " == *" $group "* ]] || continue
		if [[ -n $command ]] && command -v "$command" >/dev/null; then
			continue
		fi
		is_installed "${package%\?}" || echo "$package"
	done <scripts/lib/packages.txt
}

has_candidate() { [[ $(LC_ALL=C apt-cache policy "$1") =~ Candidate:\ [0-9] ]]; }

# install_groups GROUP...: the groups are those of packages.txt.
install_groups() {
	local missing package wanted=()
	if ! command -v apt-get >/dev/null; then
		say "This is not Debian or Ubuntu: install the equivalents of scripts/lib/packages.txt"
		return
	fi
	missing=$(missing_packages "$@")
	grep -q '[^?]$' <<<"$missing" || return 0

	say "Installing with apt-get: $(tr -d '?' <<<"$missing" | xargs)"
	as_root true
	step "Updating the package lists" as_root apt-get update ||
		say "Some package lists could not be updated; going on with the rest"
	while read -r package; do
		if [[ $package != *\? ]] || has_candidate "${package%\?}"; then
			wanted+=("${package%\?}")
		fi
	done <<<"$missing"
	step "Installing" as_root scripts/lib/apt-install "${wanted[@]}"
}

# The account that an engine started by root runs as.
ensure_user() {
	local user=${CEE_USER:-cee}
	! getent passwd "$user" >/dev/null || return 0
	install_groups account || return
	say "Adding the system user $user"
	as_root useradd --system --user-group --no-create-home --home-dir /nonexistent \
		--shell /usr/sbin/nologin "$user"
}

# install_from_conda_forge PACKAGE=VERSION FILE: into build/PACKAGE, unless that has the file. It is
# for what Debian lacks. Without it, the tests that need it skip.
install_from_conda_forge() {
	local package=${1%%=*}
	local folder=$PWD/build/$package
	if [[ -e $folder/${2:?} ]]; then
		return 0
	elif ! command -v micromamba >/dev/null; then
		say "The tests that need $package are skipped: it needs micromamba, which is not installed"
		return 0
	fi
	rm -rf "$folder"
	step "Installing $package from conda-forge" micromamba create --yes --quiet \
		--prefix "$folder" --override-channels --channel conda-forge "$1" ||
		say "$package could not be installed, so the tests that need it are skipped"
}
