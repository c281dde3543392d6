# SPDX-License-Identifier: GPL-2.0 OR MIT
# shellcheck shell=bash disable=SC2034
#
# Where things are installed. "make" supplies VERSION, PREFIX and DESTDIR.

# shellcheck source=tools/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../vm/lib.sh"

prefix=$(realpath -ms "$(user_path PREFIX)")
destdir=$([[ -z ${DESTDIR-} ]] || realpath -ms "$(user_path DESTDIR)")
root=$destdir$prefix
sources=src/karena-$VERSION

# modprobe looks in /lib/modules. A private prefix gets a copy of that layout.
case $prefix in
/usr | /usr/local) modules=$destdir/lib/modules ;;
*) modules=$root/lib/modules ;;
esac

# copy_sources DIR: what a kernel build needs.
copy_sources() {
	mkdir -p "$1"
	(cd "$top" && find Kbuild Kconfig LICENSE include lib mm tools/{kconfig.awk,kconfig.mk,vendor.mk} \
		-name user -prune -o -type f ! -name '*.o' ! -name '.*' -print0 |
		xargs -0 cp --parents -t "$1")
}
