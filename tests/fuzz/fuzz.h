/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What libFuzzer calls. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *bytes, size_t len);
