// SPDX-License-Identifier: GPL-2.0-or-later
/* /dev/opscope: who may open it, and the system calls on it. */
#include <linux/capability.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "driver.h"

static int device_open(struct inode *inode, struct file *file)
{
	/* Samples show every process's stack, so the file's mode alone is not trusted. */
	if (!perfmon_capable())
		return -EPERM;
	file->private_data = recording_create();
	if (!file->private_data)
		return -ENOMEM;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	recording_destroy(file->private_data);
	return 0;
}

static int ioctl_setup(struct recording *recording, const void __user *arg)
{
	struct opscope_setup setup;

	if (copy_from_user(&setup, arg, sizeof(setup)))
		return -EFAULT;
	return recording_set_up(recording, &setup);
}

static int ioctl_extend(struct recording *recording, const void __user *arg)
{
	struct opscope_extras extras;

	if (copy_from_user(&extras, arg, sizeof(extras)))
		return -EFAULT;
	return recording_extend(recording, &extras);
}

static int ioctl_follow(struct recording *recording, const void __user *arg)
{
	struct opscope_plan plan;

	/* A plan can read any word of any process, which is more than CAP_PERFMON grants. */
	if (!capable(CAP_SYS_PTRACE))
		return -EPERM;
	if (copy_from_user(&plan, arg, sizeof(plan)))
		return -EFAULT;
	return recording_follow(recording, &plan);
}

static int ioctl_add(struct recording *recording, const void __user *arg)
{
	struct opscope_encoding *encoding = memdup_user(arg, sizeof(*encoding));
	int ret;

	if (IS_ERR(encoding))
		return PTR_ERR(encoding);
	ret = recording_add(recording, encoding);
	if (ret)
		kfree(encoding);
	return ret;
}

static int ioctl_status(struct recording *recording, void __user *arg)
{
	struct opscope_status status;

	recording_status(recording, &status);
	if (copy_to_user(arg, &status, sizeof(status)))
		return -EFAULT;
	return 0;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct recording *recording = file->private_data;

	switch (command) {
	case OPSCOPE_IOC_SETUP:
		return ioctl_setup(recording, (void __user *)arg);
	case OPSCOPE_IOC_EXTEND:
		return ioctl_extend(recording, (void __user *)arg);
	case OPSCOPE_IOC_FOLLOW:
		return ioctl_follow(recording, (void __user *)arg);
	case OPSCOPE_IOC_ADD:
		return ioctl_add(recording, (void __user *)arg);
	case OPSCOPE_IOC_START:
		return recording_run(recording, true);
	case OPSCOPE_IOC_STOP:
		return recording_run(recording, false);
	case OPSCOPE_IOC_STATUS:
		return ioctl_status(recording, (void __user *)arg);
	case OPSCOPE_IOC_RINGS:
		/* Pairs with the release in buffer_for(): that many can be mapped. */
		return smp_load_acquire(&recording->status.rings);
	default:
		return -ENOTTY;
	}
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct buffer *buffer;

	if (vma->vm_pgoff >= nr_cpu_ids)
		return -ENODEV;
	buffer = recording_buffer(file->private_data, vma->vm_pgoff);
	if (!buffer)
		return -ENODEV;
	return buffer_map(buffer, vma);
}

static __poll_t device_poll(struct file *file, struct poll_table_struct *wait)
{
	struct recording *recording = file->private_data;
	unsigned int cpu;

	poll_wait(file, &recording->readers, wait);
	for_each_possible_cpu(cpu) {
		struct buffer *buffer = recording_buffer(recording, cpu);

		if (buffer && buffer_is_ready(buffer))
			return EPOLLIN | EPOLLRDNORM;
	}
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.mmap = device_mmap,
	.poll = device_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "opscope",
	.fops = &operations,
	.mode = 0600,
};

static int __init opscope_init(void)
{
	int ret = recording_register_hotplug();

	if (ret)
		return ret;
	ret = misc_register(&device);
	if (ret)
		recording_unregister_hotplug();
	return ret;
}
module_init(opscope_init);

/* An open file pins the module, so no recording is left by now. */
static void __exit opscope_exit(void)
{
	misc_deregister(&device);
	recording_unregister_hotplug();
}
module_exit(opscope_exit);

MODULE_DESCRIPTION("Sampling driver of the opscope profiler");
MODULE_LICENSE("GPL");
