/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef KA_PRELOAD_COMPAT_H
#define KA_PRELOAD_COMPAT_H

/* glibc exports the lock on its list of streams, which is recursive, but has no header for it. */
void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

#define stdio_list_lock		_IO_list_lock
#define stdio_list_unlock	_IO_list_unlock
#define stdio_list_reset	_IO_list_resetlock

#endif
