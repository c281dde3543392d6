// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The kernel's own ways to do what the sequence benchmarks do. */
#include "../sequences.h"

#include <linux/generic-radix-tree.h>
#include <linux/sort.h>
#include <linux/xarray.h>

#define RADIX	GENRADIX(ELEM)
#define radix_t	S(radix)

#define SIZE 4
#include "sequences-sized.h"
#define SIZE 16
#include "sequences-sized.h"
#define SIZE 64
#include "sequences-sized.h"

const struct bench_entry sequence_peers[] = {
	EACH_SIZE("arena", "kmalloc", blocks),
	EACH_SIZE("push", "krealloc", push),
	EACH_SIZE("small arrays", "krealloc", small_arrays),
	EACH_SIZE("small inline arrays", "krealloc", small_arrays),
	EACH_SIZE("sparse add", "xarray", xa_adding),
	EACH_SIZE("sparse remove", "xarray", xa_removing),
	EACH_SIZE("sparse get", "xarray", xa_getting),
	EACH_SIZE("sparse iterate", "xarray", xa_iterating),
	EACH_SIZE("chunked push", "genradix", radix_pushing),
	EACH_SIZE("chunked get", "genradix", radix_getting),
	EACH_SIZE("chunked iterate", "genradix", radix_iterating),
	EACH_SIZE("sort", "sort()", sorting),
	{}
};
