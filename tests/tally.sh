# SPDX-License-Identifier: GPL-2.0 OR MIT
# shellcheck shell=bash
#
# Counting results across test programs.

passed=0 failed=0 skipped=0

# check NAME COMMAND...: one test, which passes if the command does.
check() {
	local output

	if output=$("${@:2}" 2>&1); then
		((++passed))
	else
		printf '%s\nnot ok %s\n' "$output" "$1"
		((++failed))
	fi
}

# suite NAME COMMAND...: a program whose last line counts its tests.
suite() {
	local output status=0 counts='([0-9]+) passed, ([0-9]+) failed, ([0-9]+) skipped$'

	output=$("${@:2}") || status=$?
	if ((status == 0)) && [[ $output =~ $counts ]]; then
		echo "$1 ... ${BASH_REMATCH[0]}"
		((passed += BASH_REMATCH[1], skipped += BASH_REMATCH[3], 1))
	else
		printf '%s\nnot ok %s\n' "$output" "$1"
		((++failed))
	fi
}

finish() {
	echo "$passed passed, $failed failed, $skipped skipped"
	((failed == 0 && passed > 0))
}
