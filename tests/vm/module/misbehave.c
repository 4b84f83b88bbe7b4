// SPDX-License-Identifier: GPL-2.0
/* Commits the faults that the rig must notice: insmod misbehave.ko faults=NAME,... */

#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/pci.h>
#include <linux/slab.h>

static char *faults[8];
module_param_array(faults, charp, NULL, 0);

static void warn(void)
{
	WARN(1, "misbehave: as asked\n");
}

static void use_after_free(void)
{
	char *freed = kmalloc(64, GFP_KERNEL);
	char *alias = freed;

	if (!freed)
		return;
	OPTIMIZER_HIDE_VAR(alias);
	kfree(freed);
	pr_info("misbehave: read %d\n", READ_ONCE(*alias));
}

static void shift_into_sign(void)
{
	int one = 1;

	OPTIMIZER_HIDE_VAR(one);
	pr_info("misbehave: shifted to %d\n", one << 31);
}

static void lock_both(struct mutex *first, struct mutex *second)
{
	mutex_lock(first);
	mutex_lock(second);
	mutex_unlock(second);
	mutex_unlock(first);
}

static void invert_locks(void)
{
	static DEFINE_MUTEX(a);
	static DEFINE_MUTEX(b);

	lock_both(&a, &b);
	lock_both(&b, &a);
}

/* Several, since a stale pointer on a stack hides an object from kmemleak. */
static void leak(void)
{
	int i;

	for (i = 0; i < 16; i++) {
		void *lost = kzalloc(1234, GFP_KERNEL);

		barrier_data(lost);
	}
}

static void unmap_wrong_size(void)
{
	struct pci_dev *pdev =
		pci_get_device(PCI_VENDOR_ID_HUAWEI, PCI_ANY_ID, NULL);
	void *buf = kzalloc(256, GFP_KERNEL);
	dma_addr_t dma;

	if (pdev && buf) {
		dma = dma_map_single(&pdev->dev, buf, 256, DMA_TO_DEVICE);
		if (!dma_mapping_error(&pdev->dev, dma))
			dma_unmap_single(&pdev->dev, dma, 128, DMA_TO_DEVICE);
	}
	kfree(buf);
	pci_dev_put(pdev);
}

static void read_no_register(void)
{
	struct pci_dev *pdev =
		pci_get_device(PCI_VENDOR_ID_HUAWEI, PCI_ANY_ID, NULL);
	void __iomem *bar = pdev ? pci_iomap(pdev, 2, 0) : NULL;

	if (bar) {
		readl(bar + 0xf0000);
		pci_iounmap(pdev, bar);
	}
	pci_dev_put(pdev);
}

static const struct {
	const char *name;
	void (*commit)(void);
} known[] = {
	{ "warn", warn },
	{ "use-after-free", use_after_free },
	{ "shift", shift_into_sign },
	{ "locks", invert_locks },
	{ "leak", leak },
	{ "dma", unmap_wrong_size },
	{ "register", read_no_register },
};

static int commit(const char *name)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(known); i++) {
		if (!strcmp(name, known[i].name)) {
			known[i].commit();
			return 0;
		}
	}
	return -EINVAL;
}

static int __init misbehave_init(void)
{
	int i, err = 0;

	for (i = 0; i < ARRAY_SIZE(faults) && faults[i] && !err; i++)
		err = commit(faults[i]);
	return err;
}
module_init(misbehave_init);

MODULE_DESCRIPTION("Faults for the rig to notice");
MODULE_LICENSE("GPL");
