// SPDX-License-Identifier: GPL-2.0-or-later
/* A recording's plans, by process. Handlers read them under RCU, and a listed one never changes.
 *
 * The driver is not told when a process ends or calls exec(). Instead a plan names one run of a
 * program, so from then on it matches no sample, and it is freed when its room is next wanted.
 */
#include <linux/hashtable.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "driver.h"

#define BUCKET_BITS 10

struct listed_plan {
	struct hlist_node node;
	pid_t tgid; /* in the initial namespace */
	struct opscope_plan plan;
	struct rcu_head rcu;
};

struct plans {
	unsigned int count;
	unsigned int most;
	DECLARE_HASHTABLE(buckets, BUCKET_BITS);
};

/* All threads of a process agree on both terms. Each exec() adds one to the second, and takes far
 * longer than a nanosecond, so the sum stays behind that of any later process with the same pid.
 */
static u64 exec_id_of(const struct task_struct *leader, const struct task_struct *thread)
{
	return leader->start_time + READ_ONCE(thread->self_exec_id);
}

u64 plans_current_exec_id(void)
{
	/* The new program's memory is in place a little before the id changes. */
	if (current->in_execve)
		return 0;
	/* Otherwise the leader outlasts each thread that still has an address space. */
	return exec_id_of(current->group_leader, current);
}

static struct hlist_head *bucket_of(struct plans *plans, pid_t tgid)
{
	return &plans->buckets[hash_32(tgid, BUCKET_BITS)];
}

bool plans_find(struct plans *plans, u64 exec_id, struct opscope_plan *plan)
{
	struct listed_plan *listed;
	bool is_found = false;

	rcu_read_lock();
	/* Pairs with the publishing in list_plan(): the plan is complete. */
	hlist_for_each_entry_rcu(listed, bucket_of(plans, current->tgid), node) {
		if (listed->tgid == current->tgid && listed->plan.exec_id == exec_id) {
			*plan = listed->plan;
			is_found = true;
			break;
		}
	}
	rcu_read_unlock();
	return is_found;
}

/* The process's number in the initial namespace, or 0 unless it still runs that program. */
static pid_t find_running(pid_t pid, struct pid_namespace *ns, u64 exec_id)
{
	struct task_struct *leader;
	pid_t tgid = 0;

	rcu_read_lock();
	leader = pid_task(find_pid_ns(pid, ns), PIDTYPE_TGID);
	if (leader && exec_id_of(leader, leader) == exec_id)
		tgid = leader->tgid;
	rcu_read_unlock();
	return tgid;
}

static void unlist_plan(struct plans *plans, struct listed_plan *listed)
{
	hlist_del_rcu(&listed->node);
	kfree_rcu(listed, rcu);
	plans->count--;
}

static void reclaim_bucket(struct plans *plans, struct hlist_head *bucket)
{
	struct listed_plan *listed;
	struct hlist_node *next;

	hlist_for_each_entry_safe(listed, next, bucket, node)
		if (!find_running(listed->tgid, &init_pid_ns, listed->plan.exec_id))
			unlist_plan(plans, listed);
}

static bool make_room(struct plans *plans)
{
	unsigned int i;

	for (i = 0; plans->count == plans->most && i < HASH_SIZE(plans->buckets); i++)
		reclaim_bucket(plans, &plans->buckets[i]);
	return plans->count < plans->most;
}

static struct listed_plan *find_listed(struct plans *plans, pid_t tgid)
{
	struct listed_plan *listed;

	hlist_for_each_entry(listed, bucket_of(plans, tgid), node)
		if (listed->tgid == tgid)
			return listed;
	return NULL;
}

/* In place of @old, which may be NULL. A handler meanwhile finds the one or the other. */
static int list_plan(struct plans *plans, pid_t tgid, const struct opscope_plan *plan,
		     struct listed_plan *old)
{
	struct listed_plan *listed;

	if (!old && !make_room(plans))
		return -ENOSPC;
	listed = kmalloc(sizeof(*listed), GFP_KERNEL_ACCOUNT);
	if (!listed)
		return -ENOMEM;
	listed->tgid = tgid;
	listed->plan = *plan;
	/* Each is a release, and pairs with the walk in plans_find(). */
	if (old) {
		hlist_replace_rcu(&old->node, &listed->node);
		kfree_rcu(old, rcu);
	} else {
		hlist_add_head_rcu(&listed->node, bucket_of(plans, tgid));
		plans->count++;
	}
	return 0;
}

/* Addresses and offsets need no check here: the handler treats each as it does the memory there. */
static bool plan_is_valid(const struct opscope_plan *plan)
{
	if (plan->reserved || memchr_inv(plan->padding, 0, sizeof(plan->padding)))
		return false;
	return !plan->threads || (plan->hop_count && plan->hop_count <= OPSCOPE_MAX_HOPS);
}

int plans_change(struct plans *plans, const struct opscope_plan *plan, struct pid_namespace *ns)
{
	struct listed_plan *old;
	pid_t tgid;

	if (!plan_is_valid(plan))
		return -EINVAL;
	tgid = find_running(plan->pid, ns, plan->exec_id);
	if (!tgid)
		return -ESRCH;
	/* Every sample searches a bucket, so dead plans must not gather until the table is full. */
	reclaim_bucket(plans, bucket_of(plans, tgid));
	old = find_listed(plans, tgid);
	if (plan->threads)
		return list_plan(plans, tgid, plan, old);
	if (old)
		unlist_plan(plans, old);
	return 0;
}

struct plans *plans_create(unsigned int most)
{
	struct plans *plans = kvzalloc(sizeof(*plans), GFP_KERNEL_ACCOUNT);

	if (plans)
		plans->most = most;
	return plans;
}

void plans_destroy(struct plans *plans)
{
	struct listed_plan *listed;
	struct hlist_node *next;
	unsigned int i;

	if (!plans)
		return;
	hash_for_each_safe(plans->buckets, i, next, listed, node) kfree(listed);
	kvfree(plans);
}
