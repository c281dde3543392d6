# SPDX-License-Identifier: GPL-2.0 OR MIT
# shellcheck shell=bash disable=SC2154
#
# Unpack Debian packages into the cache. Each suite has package lists of its
# own there, so this needs no root and changes nothing on the host.

# apt_in SUITE COMMAND ARGS...: run an apt command on SUITE ("host", "host-ARCH" or a name).
apt_in() {
	local state=$cache/apt/$1 sources=()

	case $1 in
	host) ;;
	host-*) sources=(-o "APT::Architecture=${1#*-}" -o "APT::Architectures=${1#*-}") ;;
	*) sources=(-o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-) ;;
	esac
	"$2" -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" \
		-o Dir::State::status=/dev/null -o "APT::Sandbox::User=$(id -un)" \
		"${sources[@]}" "${@:3}"
}

apt_refresh() {
	local mirror

	on_debian || die "kernels are fetched on Debian only; set KDIR to a built kernel tree"
	mkdir -p "$cache/apt/$1/lists/partial"
	if [[ $1 != host* ]]; then
		# shellcheck disable=SC2016 # apt expands it
		mirror=$(apt_in host apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' |
			sed -n 1p)
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" \
			>"$cache/apt/$1/sources.list"
	fi
	apt_in "$1" apt-get -qq update >&2 || say "some package lists are stale"
}

# apt_depends PACKAGE PATTERN: the host suite's dependencies that match.
apt_depends() {
	apt_in host apt-cache depends "$1" | awk -v want="$2" '/Depends:/ && $2 ~ want { print $2 }'
}

# apt_unpack SUITE DIR PACKAGE...
apt_unpack() {
	local suite=$1 dir=$2 deb

	shift 2
	say "fetching $*"
	mkdir -p "$dir"
	(cd "$dir" && apt_in "$suite" apt-get -q download "$@" >&2)
	for deb in "$dir"/*.deb; do
		dpkg-deb -x "$deb" "$dir"
		rm "$deb"
	done
}
