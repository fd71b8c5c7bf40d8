// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows a plan through the current process's memory, from its list of threads to the links of
 * this one. That memory may be hostile, and other threads change it meanwhile: so each word is read
 * once, any read may fail, and each loop has a limit of its own.
 */
#include <linux/uaccess.h>

#include "driver.h"

/* Reads the words at @count offsets in the structure at @base. Page faults are disabled. */
static __always_inline bool read_words(unsigned long base, const u16 *at, u64 *words,
				       unsigned int count)
{
	const char __user *from = (const char __user *)base;
	unsigned int i;
	u16 last = 0;

	for (i = 0; i < count; i++)
		last = max(last, at[i]);
	if (!user_access_begin(from, last + sizeof(u64)))
		return false;
	for (i = 0; i < count; i++)
		unsafe_get_user(words[i], (const u64 __user *)(from + at[i]), absent);
	user_access_end();
	return true;
absent:
	user_access_end();
	return false;
}

/* From a thread's structure to its innermost link, which is 0 if a pointer on the way is. */
static bool take_hops(const struct opscope_plan *plan, u64 thread, u64 *link)
{
	unsigned int hop;

	*link = thread;
	for (hop = 0; *link && hop < plan->hop_count; hop++)
		if (!read_words(*link, &plan->hop_at[hop], link, 1))
			return false;
	return true;
}

/* False if there is no telling. *@link is 0 for a thread that has no links, or is not listed. */
static bool find_innermost(const struct opscope_plan *plan, u64 thread, u64 *link)
{
	enum {
		NEXT,
		PTHREAD,
		WORDS
	};
	const u16 at[WORDS] = { [NEXT] = plan->next_thread_at, [PTHREAD] = plan->pthread_at };
	unsigned long thread_pointer = arch_thread_pointer();
	unsigned int seen;
	u64 words[WORDS];

	*link = 0;
	/* A structure without links does not end the search: one that was made for a thread that
	 * has yet to start may still name its maker.
	 */
	for (seen = 0; thread && !*link; seen++) {
		if (seen == OPSCOPE_MAX_THREADS || !read_words(thread, at, words, WORDS))
			return false;
		if (arch_is_own_pthread(words[PTHREAD], thread_pointer) &&
		    !take_hops(plan, thread, link))
			return false;
		thread = words[NEXT];
	}
	return true;
}

/* Returns how many it copied. It leaves in *@link the first that it did not, or 0. */
static unsigned int copy_links(const struct opscope_plan *plan, u64 *link, struct opscope_link *out,
			       unsigned int most)
{
	enum {
		NEXT = OPSCOPE_LINK_WORDS,
		WORDS
	};
	unsigned int count;
	u64 words[WORDS];
	u16 at[WORDS];

	memcpy(at, plan->word_at, sizeof(plan->word_at));
	at[NEXT] = plan->next_link_at;
	for (count = 0; *link && count < most && read_words(*link, at, words, WORDS); count++) {
		out[count].address = *link;
		memcpy(out[count].words, words, sizeof(out[count].words));
		*link = words[NEXT];
	}
	return count;
}

/* Returns the chain's flags. */
static unsigned int follow_plan(const struct opscope_plan *plan, struct opscope_link *out,
				unsigned int most, unsigned int *count)
{
	u64 thread, link;
	bool is_known;

	/* This read also learns whether the address space is the task's, which the others cannot. */
	if (!arch_copy_user(&thread, plan->threads, sizeof(thread)))
		return 0;
	pagefault_disable();
	is_known = find_innermost(plan, thread, &link);
	if (is_known)
		*count = copy_links(plan, &link, out, most);
	pagefault_enable();

	if (!is_known || (link && !*count))
		return 0;
	return OPSCOPE_CHAIN_FOLLOWED | (link ? OPSCOPE_CHAIN_CUT : 0);
}

/* The reader can change @chain under us, so nothing is read back from it. */
size_t chain_write(struct opscope_chain *chain, u64 exec_id, const struct opscope_plan *plan,
		   unsigned int most)
{
	unsigned int count = 0;

	chain->exec_id = exec_id;
	chain->flags = most ? follow_plan(plan, chain->links, most, &count) : 0;
	chain->count = count;
	return sizeof(*chain) + count * sizeof(*chain->links);
}
