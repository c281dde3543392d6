# SPDX-License-Identifier: GPL-2.0 OR MIT
#
# awk -f kconfig.awk Kconfig [CONFIG_NAME=value...]: print a -D flag per option.
# Understands bool and int options with a plain default and range.

function refuse(why) { print why; exit 1 }

BEGIN {
	for (; ARGC > 2; ARGC--) {
		split(ARGV[ARGC - 1], pair, "=")
		given[pair[1]] = pair[2]
	}
}

$1 == "config" { name = names[++count] = "CONFIG_" $2; value[name] = "n" }
/^\t(bool|int|tristate)/ { type[name] = $1 }
/^\tdefault/ { value[name] = $2 }
/^\trange/ { low[name] = $2; high[name] = $3 }

END {
	for (name in given) {
		if (!(name in type))
			refuse(name " is not an option in Kconfig")
		value[name] = given[name]
	}
	for (i = 1; i <= count; i++) {
		name = names[i]
		v = value[name]
		if (type[name] == "bool" && v !~ /^[yn]$/)
			refuse(name " must be y or n")
		if (type[name] == "int" && (v !~ /^[0-9]+$/ || v + 0 < low[name] || v + 0 > high[name]))
			refuse(name " must be a number from " low[name] " to " high[name])
		if (type[name] == "int" || v == "y")
			flags = flags " -D" name "=" (v == "y" ? 1 : v + 0)
	}
	print flags
}
