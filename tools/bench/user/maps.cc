// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The fastest hash maps that Debian has. */
#include <absl/container/flat_hash_map.h>
#include <boost/unordered/unordered_flat_map.hpp>
#include <htslib/khash.h>

#define unlikely(x)	ka_unlikely(x)

extern "C" {
#include "../maps.h"
}

#define MAP	boost::unordered_flat_map
#define PEER	boost
#define ADAPTER	"user/maps-cxx.hh"
#include "../maps-entries.h"

#undef MAP
#define MAP	absl::flat_hash_map
#define PEER	absl
#define ADAPTER	"user/maps-cxx.hh"
#include "../maps-entries.h"

#define PEER	khash
#define ADAPTER	"user/maps-khash.hh"
#include "../maps-entries.h"

const bench_entry map_peers[] = {
	EACH_ENTRY("boost", boost),
	EACH_ENTRY("absl", absl),
	EACH_ENTRY("khash", khash),
	{ "map batched hit", "u64", { "boost", boost_words_hitting } },
	{}
};
