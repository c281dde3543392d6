/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Cases that need a process of their own, and run over glibc's allocator as over karena. */
#ifndef TESTS_CASES_H
#define TESTS_CASES_H

#include <karena/user/basics.h>

#include <stdlib.h>
#include <unistd.h>

#define KIB	1024UL
#define MIB	(1024 * KIB)

/* The allocator under test: on_malloc.c or on_karena.c. */
void *get(size_t size);
void *get_zeroed(size_t size);
void *get_aligned(size_t size, size_t align);
void *resize(void *ptr, size_t size);
void put(void *ptr);
void trim(void);

/* early.c calls these, if they are set, from fork handlers that its constructor registers. */
extern void (*early_prepare)(void);
extern void (*early_resume)(void);

/* Define a case, which passes by returning. */
#define CASE(name)							\
	static void name(void);						\
	__attribute__((__constructor__)) static void offer_##name(void)	\
	{								\
		offer(#name, name);					\
	}								\
	static void name(void)

#define REQUIRE(condition)	require(condition, #condition, __FILE__, __LINE__)

void offer(const char *name, void (*run)(void));
void require(bool holds, const char *text, const char *file, int line);

pthread_t start_thread(void *(*fn)(void *arg), void *arg);
/* A figure such as "VmSize" from /proc/self/status, in bytes. */
size_t status_bytes(const char *field);
/* Allocate, grow and free at sizes that reach each part of the allocator. */
void use_every_size(void);

#endif
