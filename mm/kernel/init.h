/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The top layer in the kernel: the places where the kernel calls karena. Those are module load
 * and unload, the shrinker, CPU hotplug and debugfs.
 */
#ifndef KA_KERNEL_INIT_H
#define KA_KERNEL_INIT_H

#include "../report/report.h"

int __must_check ka_start(void);
void ka_stop(void);
int __must_check ka_hotplug_init(void);
void ka_hotplug_exit(void);
int __must_check ka_shrinker_init(void);
void ka_shrinker_exit(void);
int ka_debugfs_init(void);
void ka_debugfs_exit(void);

/* The init and exit of the module that karena is vendored into. */
int karena_host_init(void);
void karena_host_exit(void);

#endif
