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

# refuse_if_old NAME OLDEST PACKAGE COMMAND...: the command prints the version. Where it is not
# installed, the version that apt-get would install counts.
refuse_if_old() {
	local version
	if command -v "$4" >/dev/null; then
		version=$("${@:4}" 2>&1)
	else
		version=$(LC_ALL=C apt-cache policy "$3" 2>/dev/null | sed -n 's/.*Candidate: //p')
	fi
	[[ $version =~ [0-9]+(\.[0-9]+)+ ]] || return 0
	version=${BASH_REMATCH[0]}
	sort --version-sort --check=quiet <<<"$2"$'\n'"$version" ||
		die "$1 $version is too old: cee needs $2 or later. Install a newer one from its" \
			"makers. Debian 12 and Ubuntu 24.04 have one; Ubuntu 22.04 does not."
}

refuse_old_programs() {
	[[ " $* " != *" build "* ]] || refuse_if_old Node.js 18.0 nodejs node --version
	[[ " $* " != *" nginx "* ]] || refuse_if_old nginx 1.19.5 nginx nginx -v
}

# install_groups GROUP...: the groups are those of packages.txt.
install_groups() {
	local missing package wanted=()
	refuse_old_programs "$@"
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
	refuse_old_programs "$@"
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

# install_from_conda_forge NAME FILE PACKAGE...: into build/NAME, unless that has the file. It is for
# what Debian lacks. Without it, the tests that need it skip.
install_from_conda_forge() {
	local folder=$PWD/build/$1
	if [[ -e $folder/${2:?} ]]; then
		return 0
	elif ! command -v micromamba >/dev/null; then
		say "The tests that need build/$1 are skipped: it needs micromamba, which is not installed"
		return 0
	fi
	rm -rf "$folder"
	step "Installing build/$1 from conda-forge" micromamba create --yes --quiet \
		--prefix "$folder" --override-channels --channel conda-forge "${@:3}" ||
		say "build/$1 could not be installed, so the tests that need it are skipped"
}
