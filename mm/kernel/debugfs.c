// SPDX-License-Identifier: GPL-2.0 OR MIT
/* debugfs: a file for each table of ka_report(), and one for ka_control(). All are root's. */
#include "init.h"

#include <linux/debugfs.h>
#include <linux/seq_file.h>

static struct dentry *directory;

static void put_line(const char *line, void *file)
{
	seq_printf(file, "%s\n", line);
}

static int table_show(struct seq_file *file, void *unused)
{
	return ka_report((unsigned long)file->private, put_line, file);
}
DEFINE_SHOW_ATTRIBUTE(table);

static ssize_t control_write(struct file *file, const char __user *buffer, size_t len, loff_t *pos)
{
	char *command;
	int err;

	if (len > PAGE_SIZE)
		return -E2BIG;
	command = memdup_user_nul(buffer, len);
	if (IS_ERR(command))
		return PTR_ERR(command);
	if (strlen(command) == len) {
		err = ka_control(command);
	} else {
		pr_err_ratelimited("command refused: it has a NUL byte; is it UTF-16?\n");
		err = -EINVAL;
	}
	kfree(command);
	return err ?: len;
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.write = control_write,
};

int __init ka_debugfs_init(void)
{
	static const char *const names[KA_REPORT_PARTS] __initconst = {
		[KA_REPORT_SUMMARY] = "summary",
		[KA_REPORT_CLASSES] = "classes",
		[KA_REPORT_SITES] = "sites",
		[KA_REPORT_CONTAINERS] = "containers",
		[KA_REPORT_CHECKPOINTS] = "checkpoints",
		[KA_REPORT_CACHES] = "caches",
	};

	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	for (unsigned long part = 0; part < KA_REPORT_PARTS; part++)
		debugfs_create_file(names[part], 0400, directory, (void *)part, &table_fops);
	debugfs_create_file("control", 0200, directory, NULL, &control_fops);
	return 0;
}

void ka_debugfs_exit(void)
{
	debugfs_remove_recursive(directory);
}
