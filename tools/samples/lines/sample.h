/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SAMPLE_H
#define SAMPLE_H

#define pr_fmt(fmt) "sample: " fmt

#include <karena/heap.h>

#ifndef __KERNEL__
#include <karena/user/basics.h>
#endif

int __must_check load_lines(struct ka_heap *heap, const char *text, size_t size);
int __must_check count_words(struct ka_heap *heap, const char *text, size_t size);

#endif
