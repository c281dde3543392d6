# SPDX-License-Identifier: GPL-2.0 OR MIT
#
# Judge a guest's console log. Prints why the run failed and exits 1, or prints
# the count of KUnit tests if -v tests=1 asks for some. -v late=1: it timed out.

function fail(why) { if (!reason) reason = why }

{ sub(/\r$/, ""); sub(/^\[ *[0-9.]+\] /, "") }

/^(BUG: )?(KASAN|KFENCE|KCSAN|KMSAN|UBSAN):/ { fail("sanitizer report: " $0) }
/^WARNING: (possible|inconsistent|suspicious|bad|held|lock|[A-Z]+-safe)|^\[ BUG: / { fail("lockdep report: " $0) }
/^WARNING:/ { fail("warning: " $0) }
/^(BUG[: ]|Oops|kernel BUG|general protection|Kernel panic|Unable to handle)/ { fail("oops: " $0) }
/^(rcu: )?INFO: (task .* blocked|rcu.* stall)|^watchdog: BUG/ { fail("hang: " $0) }
/^karena: leak: |^unreferenced object/ { fail("leak: " $0) }
/^guest: failed: / { fail(substr($0, 16)) }
/^ *not ok / { fail("test failed: " $0) }

/^    ok .*# SKIP/ { skipped++; next }
/^    ok / { passed++ }
/^    not ok / { failed++ }
/^guest: done$/ { done = 1 }

END {
	if (late)
		fail("hang: the time limit ran out")
	if (!done)
		fail("the guest stopped before the end")
	if (tests && !passed)
		fail("no test ran")
	if (reason)
		print reason
	else if (tests)
		printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
	exit reason != ""
}
