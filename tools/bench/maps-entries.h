/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Include the file that ADAPTER names, and then the jobs, once for each kind of entry. */

#ifndef SETTLE
#define SETTLE(m)
#endif

#define KEY(i)		K(key)(i)

#define SIDE		__ka_expand(PEER, _words)
#define KIND		word
#define KEY_T		u64
#define VALUE_T		u64
#define VALUE(i)	word_value(i)
#include ADAPTER
#include "maps-jobs.h"

#undef SIDE
#undef KIND
#undef KEY_T
#define SIDE		__ka_expand(PEER, _texts)
#define KIND		text
#define KEY_T		struct text
#include ADAPTER
#include "maps-jobs.h"

#undef SIDE
#undef KIND
#undef KEY_T
#undef VALUE_T
#undef VALUE
#define SIDE		__ka_expand(PEER, _larges)
#define KIND		word
#define KEY_T		u64
#define VALUE_T		struct large
#define VALUE(i)	large_value(i)
#include ADAPTER
#include "maps-jobs.h"

#undef SIDE
#undef KIND
#undef KEY_T
#undef VALUE_T
#undef VALUE
#undef KEY
#undef PEER
#undef ADAPTER
