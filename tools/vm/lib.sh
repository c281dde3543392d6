# SPDX-License-Identifier: GPL-2.0 OR MIT
# shellcheck shell=bash
#
# What the scripts here share: messages, the cache and the host's packages.

set -euo pipefail
shopt -s inherit_errexit

vm_dir=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
cache=$(realpath -m "${KARENA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/karena}")
top=$(realpath "$vm_dir/../..")
build=$(realpath -m "${KARENA_BUILD:-$top/build}")
export vm_dir top build cache

say() { printf 'karena: %s\n' "$*" >&2; }
die() { say "$@"; exit 1; }

# have THING: is this command, or <header>, on the host?
have() {
	case $1 in
	\<*) echo "#include $1" | cc -E - &>/dev/null ;;
	*) PATH=$PATH:/usr/sbin:/sbin command -v "$1" >/dev/null ;;
	esac
}

on_debian() { grep -qsx 'ID=debian' /etc/os-release; }

# need THING:PACKAGE...: install the Debian package of each missing thing.
need() {
	local pair things=() packages=() sudo=()

	for pair; do
		have "${pair%:*}" || things+=("${pair%:*}") packages+=("${pair##*:}")
	done
	((${#packages[@]})) || return 0
	on_debian || die "please install: ${things[*]} (Debian's names: ${packages[*]})"
	((EUID == 0)) || sudo=(sudo)
	say "installing${sudo[*]:+ through sudo}: ${packages[*]}"
	"${sudo[@]}" apt-get -qq update >&2 || say "some package lists are stale"
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq install --no-install-recommends "${packages[@]}" >&2
}

# slowly WHAT LOG COMMAND...: run a long step, with a sign of life every 15 s.
slowly() {
	local what=$1 log=$2 start=$SECONDS

	shift 2
	say "$what"
	"$@" 2>&1 | tee "$log" | {
		local lines=0 shown=$SECONDS

		while read -r _; do
			((++lines, SECONDS - shown >= 15)) || continue
			shown=$SECONDS
			say "  $lines steps, $((SECONDS - start)) s"
		done
	} || {
		tail -n 30 "$log" >&2
		die "failed: $what (see $log)"
	}
}

# target_of CONFIG: set arch, image_in_tree and toolchain (arguments for make) for this kernel.
# shellcheck disable=SC2034 # for the caller
target_of() {
	arch=x86_64 image_in_tree=arch/x86/boot/bzImage toolchain=()
	if grep -qsxE 'CONFIG_(UML|NULL_CHAN)=y' "$1"; then
		arch=um image_in_tree=linux
	elif grep -qsxE 'CONFIG_ARM64(_64K_PAGES)?=y' "$1"; then
		arch=arm64 image_in_tree=arch/arm64/boot/Image
	elif grep -qsxE 'CONFIG_(X86_32|M486)=y' "$1"; then
		arch=i386
	fi
	[[ $arch == x86_64 ]] || toolchain=("ARCH=$arch")
	if grep -qsx CONFIG_CC_IS_CLANG=y "$1"; then
		need clang:clang ld.lld:lld llvm-ar:llvm
		toolchain+=(LLVM=1)
	elif [[ $arch == arm64 && $(uname -m) != aarch64 ]]; then
		need aarch64-linux-gnu-gcc:gcc-aarch64-linux-gnu
		toolchain+=(CROSS_COMPILE=aarch64-linux-gnu-)
	fi
}

# cached DIR FILLER ARGS...: have FILLER fill DIR, unless that has been done.
cached() {
	local dir=$1

	mkdir -p "$cache"
	(
		flock 9
		[[ ! -e $dir/.whole ]] || exit 0
		rm -rf "$dir"
		mkdir "$dir"
		"$2" "$dir" "${@:3}"
		touch "$dir/.whole"
	) 9>"$dir.lock"
	echo "$dir"
}

# user_path VARIABLE: its value, with a leading ~ that no shell expanded.
user_path() { echo "${!1/#\~\//$HOME/}"; }
