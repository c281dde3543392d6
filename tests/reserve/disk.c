// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A block driver that needs one object for each bio, and a test that writes to it while the machine
 * has no free page at all. The driver runs three ways: on an object cache with a reserve, on a
 * mempool as the control, and on a cache with no reserve, which shows that memory really is out.
 */
#define pr_fmt(fmt) "reserve: " fmt

#include <linux/blkdev.h>
#include <linux/delay.h>
#include <linux/mempool.h>
#include <linux/oom.h>
#include <linux/vmalloc.h>

#include <karena/cache.h>

#include "../support/kernel/compat.h"

#define BLOCKS	256
#define RESERVE	4

enum way { WITH_RESERVE, WITH_MEMPOOL, WITHOUT_RESERVE };

struct command {
	struct work_struct work;
	struct bio *bio;
	u8 bounce[PAGE_SIZE];
};

static enum way way;
static struct ka_cache *cache;
static mempool_t *pool;
static struct workqueue_struct *hardware;
static u8 *media;
static atomic_t in_flight, errors;
static int most_in_flight;

static struct {
	struct bio bio;
	struct bio_vec vec;
} bios[BLOCKS];

static void finish_command(struct work_struct *work)
{
	struct command *command = container_of(work, struct command, work);
	struct bio *bio = command->bio;

	usleep_range(2000, 3000);
	memcpy(media + (bio->bi_iter.bi_sector << SECTOR_SHIFT), command->bounce, PAGE_SIZE);
	atomic_dec(&in_flight);
	if (way == WITH_MEMPOOL)
		mempool_free(command, pool);
	else
		ka_cache_free(cache, command);
	bio_endio(bio);
}

static void submit(struct bio *bio)
{
	const gfp_t gfp = GFP_NOIO | __GFP_NOWARN | __GFP_NORETRY;
	struct command *command = way == WITH_MEMPOOL ? mempool_alloc(pool, GFP_NOIO) :
							ka_cache_alloc(cache, gfp);

	if (!command) {
		bio_io_error(bio);
		return;
	}
	most_in_flight = max(most_in_flight, atomic_inc_return(&in_flight));
	command->bio = bio;
	memcpy(command->bounce, bio_data(bio), PAGE_SIZE);
	INIT_WORK(&command->work, finish_command);
	queue_work(hardware, &command->work);
}

static const struct block_device_operations disk_ops = {
	.owner = THIS_MODULE,
	.submit_bio = submit,
};

static void count_error(struct bio *bio)
{
	atomic_add(!!bio->bi_status, &errors);
	bio_uninit(bio);
}

/* Keep the OOM killer away from whoever else asks for memory meanwhile. */
static int before_oom_kill(struct notifier_block *block, unsigned long unused, void *freed)
{
	*(unsigned long *)freed = 1;
	return NOTIFY_OK;
}

static struct notifier_block oom_notifier = { .notifier_call = before_oom_kill };
static struct page *hoard;	/* a stack, through page->private */

/* Take all that reclaim can find, and then the kernel's emergency reserves. */
static void take_every_page(void)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN;
	struct page *page;

	while ((page = alloc_page(gfp) ?: alloc_page(gfp | __GFP_MEMALLOC))) {
		set_page_private(page, (unsigned long)hoard);
		hoard = page;
		cond_resched();
	}
}

static void release_pages_taken(void)
{
	while (hoard) {
		struct page *page = hoard;

		hoard = (struct page *)page_private(page);
		set_page_private(page, 0);
		__free_page(page);
	}
}

/* Write each block's number all over it. Returns the number of blocks that are then right. */
static int write_all(struct gendisk *disk, struct page *page)
{
	int right = 0;

	memset(media, 0xff, BLOCKS * PAGE_SIZE);
	atomic_set(&errors, 0);
	most_in_flight = 0;
	for (int i = 0; i < BLOCKS; i++) {
		struct bio *bio = &bios[i].bio;

		take_every_page();
		memset(page_address(page), i % 255, PAGE_SIZE);
		bio_init(bio, disk->part0, &bios[i].vec, 1, REQ_OP_WRITE);
		__bio_add_page(bio, page, PAGE_SIZE, 0);
		bio->bi_iter.bi_sector = i * PAGE_SECTORS;
		bio->bi_end_io = count_error;
		submit_bio(bio);
	}
	flush_workqueue(hardware);
	release_pages_taken();
	for (int i = 0; i < BLOCKS; i++)
		right += !memchr_inv(media + i * PAGE_SIZE, i % 255, PAGE_SIZE);
	return right;
}

static bool try_way(struct gendisk *disk, struct page *page)
{
	static const char *const names[] = { "with a reserve", "with a mempool", "with neither" };
	const struct ka_cache_opts opts = { .reserve = way == WITH_RESERVE ? RESERVE : 0 };
	struct ka_heap *heap = ka_heap_create("disk", NULL);
	int right = -1;

	cache = heap ? ka_cache_create(heap, "commands", sizeof(struct command), &opts) : NULL;
	pool = mempool_create_kmalloc_pool(RESERVE, sizeof(struct command));
	if (cache && pool)
		right = write_all(disk, page);
	mempool_destroy(pool);
	ka_heap_destroy(heap);
	pr_info("%s: %d of %d blocks written, %d errors, at most %d in flight\n", names[way], right,
		BLOCKS, atomic_read(&errors), most_in_flight);
	if (way == WITHOUT_RESERVE)
		return right >= 0 && atomic_read(&errors) > BLOCKS / 2;
	return right == BLOCKS && !atomic_read(&errors) && most_in_flight < BLOCKS / 8;
}

static int run(struct gendisk *disk, struct page *page)
{
	int passed = 0;

	disk->fops = &disk_ops;
	disk->flags = GENHD_FL_NO_PART;
	strscpy(disk->disk_name, "karena0", DISK_NAME_LEN);
	set_capacity(disk, BLOCKS * PAGE_SECTORS);
	if (add_disk(disk))
		return -EIO;
	register_oom_notifier(&oom_notifier);
	for (way = WITH_RESERVE; way <= WITHOUT_RESERVE; way++)
		passed += try_way(disk, page);
	unregister_oom_notifier(&oom_notifier);
	del_gendisk(disk);
	pr_info("%d passed, %d failed, 0 skipped\n", passed, 3 - passed);
	return passed == 3 ? 0 : -EIO;
}

static int __init disk_init(void)
{
	struct gendisk *disk = test_alloc_disk();
	struct page *page = alloc_page(GFP_KERNEL);
	int err = -ENOMEM;

	media = vmalloc(BLOCKS * PAGE_SIZE);
	hardware = alloc_ordered_workqueue("disk", WQ_MEM_RECLAIM);
	if (!IS_ERR_OR_NULL(disk) && page && media && hardware)
		err = run(disk, page);
	if (hardware)
		destroy_workqueue(hardware);
	vfree(media);
	if (page)
		__free_page(page);
	if (!IS_ERR_OR_NULL(disk))
		put_disk(disk);
	return err;
}

static void __exit disk_exit(void)
{
}

module_init(disk_init);
module_exit(disk_exit);
MODULE_DESCRIPTION("karena's test of a reserve");
MODULE_LICENSE("Dual MIT/GPL");
