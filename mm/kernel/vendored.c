// SPDX-License-Identifier: GPL-2.0 OR MIT
/* karena inside another module, whose own init and exit tools/vendor.mk has renamed. */
#include "init.h"

module_param_named(karena_force_system, ka_force_system, bool, 0444);
module_param_named(karena_track, ka_track_all, bool, 0444);

static int __init vendored_init(void)
{
	int err = ka_start();

	if (err)
		return err;
	err = karena_host_init();
	if (err < 0)
		ka_stop();
	return err;
}

static void __exit vendored_exit(void)
{
	karena_host_exit();
	ka_stop();
}

module_init(vendored_init);
module_exit(vendored_exit);
