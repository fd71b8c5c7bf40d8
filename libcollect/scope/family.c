/* A process that the user named is never passed over: its failure to attach must be an error. */
#include "libcollect/scope/family.h"

#include <fcntl.h>

#include "libutil/proc.h"

/* The kernel makes the same test before it attaches a counter. */
static bool is_barred(uint32_t pid)
{
	AUTO_CLOSE int maps = proc_open(pid, "maps", O_RDONLY);

	return maps < 0 && (errno == EACCES || errno == EPERM);
}

static int add_descendants(const struct id_list *named, struct id_list *pids,
			   struct id_list *barred, struct error *err)
{
	struct id_list family = { 0 };
	int ret = proc_list_families(named, &family, err);

	vec_for_each(pid, &family) {
		struct id_list *list = is_barred(*pid) ? barred : pids;

		if (!ret && list && !id_list_has(named, *pid) && vec_push(list, *pid))
			ret = error_nomem(err);
	}
	vec_free(&family);
	return ret;
}

int family_list_processes(const struct collect_config *config, struct id_list *pids,
			  struct id_list *barred, struct error *err)
{
	int ret = 0;

	vec_for_each(pid, &config->pids)
		if (vec_push(pids, *pid))
			return error_nomem(err);
	/* A launched command is still held. */
	if (!config->launched && pids->count)
		ret = add_descendants(&config->pids, pids, barred, err);
	id_list_tidy(pids);
	return ret;
}

int family_list_threads(const struct collect_config *config, struct id_list *tids,
			struct error *err)
{
	struct id_list pids = { 0 };
	int ret = family_list_processes(config, &pids, NULL, err);

	for (size_t i = 0; !ret && i < pids.count; i++) {
		ret = proc_list_threads(pids.items[i], tids, err);
		if (ret == -ESRCH && !id_list_has(&config->pids, pids.items[i]))
			ret = 0;
	}
	vec_free(&pids);
	id_list_tidy(tids);
	return ret;
}
