// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The sample as a module, which reads /input. */
#include "sample.h"

#include <linux/fs.h>

static int run_on_file(struct ka_heap *heap, struct file *file)
{
	const size_t size = i_size_read(file_inode(file));
	char *text = ka_kvalloc(ka_default_heap, size, GFP_KERNEL);
	loff_t pos = 0;

	ka_guard(ka_default_heap, text);
	if (!text)
		return -ENOMEM;
	if (size && kernel_read(file, text, size, &pos) != size)
		return -EIO;
	return load_lines(heap, text, size) ?: count_words(heap, text, size);
}

static int __init sample_init(void)
{
	struct file *file = filp_open("/input", O_RDONLY, 0);
	struct ka_heap *heap;
	int err;

	if (IS_ERR(file))
		return PTR_ERR(file);
	heap = ka_heap_create("sample", NULL);
	err = heap ? run_on_file(heap, file) : -ENOMEM;
	ka_heap_destroy(heap);
	filp_close(file, NULL);
	return err;
}

static void __exit sample_exit(void)
{
}

module_init(sample_init);
module_exit(sample_exit);
MODULE_DESCRIPTION("karena sample: the lines and words of a file");
MODULE_LICENSE("Dual MIT/GPL");
