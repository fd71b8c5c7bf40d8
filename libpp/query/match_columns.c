/* Pairs the columns of threads and processes: by their id, else by their name, else in order. */
#include "libpp/query/match_columns.h"

struct task {
	uint32_t pid;
	uint32_t tid;
	const char *name;
	bool is_paired;
	uint32_t place; /* that a baseline's column is to take */
};

/* By column. */
static struct task *tasks_of(const struct pp_selection *run, size_t count)
{
	struct task *tasks = must_allocate(struct task, count);

	for (size_t i = 0; i < count; i++)
		tasks[i] = (struct task){ .pid = run->columns.items[i].pid,
					  .tid = run->columns.items[i].tid,
					  .name = "" };
	vec_for_each(sample, &run->samples) {
		struct task *task = &tasks[pp_sample_column(run, sample)];
		const struct pp_context *context = sample->context;

		task->name = task->tid == DB_ANY ? context->process_name : context->thread_name;
	}
	return tasks;
}

static bool have_same_id(const struct task *a, const struct task *b)
{
	return a->pid == b->pid && a->tid == b->tid;
}

static bool have_same_name(const struct task *a, const struct task *b)
{
	return !strcmp(a->name, b->name);
}

static bool are_left_over(const struct task *a, const struct task *b)
{
	return true;
}

static void pair(struct task *old, struct task *new, size_t count,
		 bool (*belong_together)(const struct task *, const struct task *))
{
	for (size_t i = 0; i < count; i++) {
		for (size_t k = 0; k < count && !new[i].is_paired; k++) {
			if (old[k].is_paired || !belong_together(&old[k], &new[i]))
				continue;
			old[k].is_paired = new[i].is_paired = true;
			old[k].place = i;
		}
	}
}

static void move_columns(struct pp_selection *baseline, const struct task *tasks)
{
	size_t count = baseline->columns.count;
	AUTO_FREE struct pp_column *moved = must_allocate(struct pp_column, count);

	for (size_t i = 0; i < count; i++)
		moved[tasks[i].place] = baseline->columns.items[i];
	memcpy(baseline->columns.items, moved, count * sizeof(*moved));
	for (size_t i = 0; i < baseline->profile->contexts.count; i++)
		if (baseline->context_columns[i] < count)
			baseline->context_columns[i] = tasks[baseline->context_columns[i]].place;
}

void pp_match_columns(struct pp_selection *baseline, const struct pp_selection *now)
{
	AUTO_FREE struct task *old = NULL, *new = NULL;
	size_t count = now->columns.count;

	if (!pp_selection_has_task_columns(now) || !pp_selection_has_task_columns(baseline))
		return;
	old = tasks_of(baseline, count);
	new = tasks_of(now, count);
	pair(old, new, count, have_same_id);
	pair(old, new, count, have_same_name);
	pair(old, new, count, are_left_over);
	move_columns(baseline, old);
}
