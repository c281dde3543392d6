# SPDX-License-Identifier: GPL-2.0 OR MIT
"""Allocates from threads and from forked children, and prints a digest of the results."""
import concurrent.futures as futures
import hashlib
import json
import zlib


def job(n):
    text = json.dumps({str(i): list(range(i % 50)) for i in range(500 * n)})
    return hashlib.md5(zlib.compress(repr(json.loads(text)).encode())).hexdigest()


if __name__ == "__main__":
    with futures.ThreadPoolExecutor(4) as threads, futures.ProcessPoolExecutor(2) as children:
        print(*threads.map(job, range(12)), *children.map(job, range(12)))
