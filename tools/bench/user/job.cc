// SPDX-License-Identifier: GPL-2.0 OR MIT
// The whole job, on the C++ containers and whichever malloc is loaded.
#include <string>
#include <unordered_map>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

extern "C" {
#include "../job.h"
}

template <typename Map> static void job(bench_run *run)
{
	u64 total = 0;

	bench_start(run);
	for (size_t request = 0; request < REQUESTS; request++) {
		Map map;

		map.reserve(NAMES);
		for (size_t i = 0; i < headers_in(request); i++)
			map[std::string(header_names[header_of(request, i) % NAMES])]
				.push_back(header_of(request, i));
		for (const auto &[name, values] : map)
			for (u32 value : values)
				total += value ^ name.size();
	}
	bench_stop(run, REQUESTS);
	job_check(total);
}

const bench_side job_sides[] = {
	{ "karena", job_on_karena },
	{ "std", job<std::unordered_map<std::string, std::vector<u32>>> },
	{ "boost", job<boost::unordered_flat_map<std::string, std::vector<u32>>> },
	{},
};
