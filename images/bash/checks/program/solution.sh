#!/bin/bash
# shellcheck source=/dev/null
source text/label.sh

depth() {
	(($1)) || return 0
	depth $(($1 - 1))
	((++reached))
}

case $1 in
echo) while IFS= read -r line; do label "$line"; done ;;
devices) cat /dev/stdin >/dev/stdout ;;
args) printf '%s\n' "${@:2}" ;;
exit) printf '0123456789\n%.0s' {1..20000} && exit 3 ;;
raise) echo before && echo "${undefined:?boom}" ;;
hang) echo before && sleep 60 ;;
hog) printf -v line '%999999999s' x ;;
deep) depth "$2" && echo "$reached" ;;
usual)
	set -e
	ps >/dev/null
	diff <(echo ab | rev) <(jq -r . <<<'"ba"')
	file=$(mktemp)
	awk 'BEGIN { print "scratch" }' >"$file"
	echo "$(TZ=Asia/Kolkata date -d @0 +%R) $(bc <<<'scale=3; sqrt(2)') $(<"$file")"
	;;
esac
