/* What the table of tasks makes of forks, execs, exits and gaps, and of readings of labels. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libcollect/scope/enclosure.h"
#include "libcollect/task/tasks.h"

#define MS(count) ((count)*NS_PER_MS)
#define ID "4f1c9d7e20ab4f1c9d7e20ab4f1c9d7e20ab4f1c9d7e20ab4f1c9d7e20ab4f1c"
#define TEXT_AT 0x1000

static struct tasks tasks;

static int free_tasks(void **state)
{
	tasks_free(&tasks);
	return 0;
}

static struct process *process(uint32_t pid)
{
	return map_get(&tasks.processes, pid);
}

static void map_program(uint32_t pid, const char *path)
{
	process_map(process(pid), &(struct record_map){ .start = TEXT_AT, .end = 2 * TEXT_AT },
		    binary_new(DB_IMAGE_FILE, path));
}

static void exec(uint32_t pid, const char *name)
{
	tasks_exec(&tasks, &(struct record){ .pid = pid, .tid = pid, .name = name });
	assert_true(process(pid)->loading);
	map_program(pid, name);
}

static void start(uint32_t pid, uint32_t tid, uint32_t parent)
{
	const struct record record = { .pid = pid,
				       .tid = tid,
				       .parent = { .pid = parent, .tid = parent } };

	tasks_fork(&tasks, &record);
}

static void end(uint32_t pid, uint32_t tid, uint64_t time)
{
	tasks_exit(&tasks, &(struct record){ .pid = pid, .tid = tid, .time = time });
}

static const char *code_of(uint32_t pid)
{
	const struct mapping *mapping = space_find(&process(pid)->space, TEXT_AT);

	return mapping ? mapping->binary->path : "";
}

/* Returns the command that the samples up to this reading get. */
static const char *read_command(uint32_t pid, uint64_t ms, const char *command)
{
	tasks_labels(&tasks,
		     &(struct record){ .pid = pid, .time = MS(ms), .labels.command = command });
	return process(pid)->labels.command ?: "";
}

static void a_child_has_its_parents_code_until_it_execs(void **state)
{
	exec(1, "make");
	read_command(1, 1, "make -j2");
	start(2, 2, 1);
	assert_string_equal(code_of(2), "make");
	assert_string_equal(process(2)->name, "make");
	assert_null(process(2)->labels.command);
	read_command(2, 2, "make -j2");
	exec(2, "cc1");
	assert_string_equal(code_of(2), "cc1");
	assert_string_equal(process(2)->program->path, "cc1");
	assert_string_equal(process(2)->labels.parent, "make");
	assert_null(process(2)->labels.command);
	assert_string_equal(code_of(1), "make");
}

static void a_child_of_an_unknown_thread_inherits_from_its_process(void **state)
{
	exec(1, "server");
	process(1)->selected = true;
	tasks_fork(&tasks,
		   &(struct record){ .pid = 3, .tid = 3, .parent = { .pid = 1, .tid = 2 } });
	assert_true(process(3)->selected);
	assert_string_equal(code_of(3), "server");
}

static void a_process_lasts_until_a_while_after_its_last_thread(void **state)
{
	exec(1, "app");
	start(1, 2, 1);
	end(1, 1, MS(10));
	tasks_expire(&tasks, MS(5000));
	assert_false(process_has_ended(process(1)));
	assert_int_equal(process(1)->running, 1);
	end(1, 2, MS(5000));
	tasks_expire(&tasks, MS(5001));
	assert_true(process_has_ended(process(1)));
	assert_string_equal(code_of(1), "app");
	tasks_expire(&tasks, MS(6000));
	assert_int_equal(tasks.processes.count + tasks.threads.count, 0);
}

static void an_exec_by_another_thread_revives_the_leader(void **state)
{
	exec(1, "old");
	start(1, 2, 1);
	end(1, 1, MS(10));
	exec(1, "new");
	tasks_expire(&tasks, MS(5000));
	assert_int_equal(tasks.threads.count, 1);
	assert_int_equal(process(1)->running, 1);
	assert_false(process_has_ended(process(1)));
}

static void a_number_that_is_used_again_keeps_nothing(void **state)
{
	exec(1, "shell");
	exec(2, "old");
	start(2, 3, 2);
	read_command(2, 1, "old --secret");
	end(2, 2, MS(10));
	start(2, 2, 1);
	tasks_expire(&tasks, MS(5000));
	assert_string_equal(code_of(2), "shell");
	assert_null(process(2)->labels.command);
	assert_null(map_get(&tasks.threads, 3));
	/* A parent that was never seen passes nothing on. */
	start(2, 2, 99);
	assert_string_equal(code_of(2), "");
	assert_false(process(2)->known);
}

static void after_a_gap_only_a_snapshot_keeps_a_process(void **state)
{
	exec(1, "stays");
	exec(2, "went");
	read_command(1, 1, "stays here");
	tasks_gap(&tasks, &(struct record){ .time = MS(10) });
	assert_string_equal(code_of(1), "");
	assert_null(process(1)->labels.command);
	tasks_snapshot(&tasks, &(struct record){ .pid = 1 });
	map_program(1, "again");
	tasks_name(&tasks, &(struct record){ .pid = 1, .tid = 1, .name = "again" });
	tasks_expire(&tasks, MS(100000));
	assert_string_equal(code_of(1), "again");
	assert_null(process(2));
}

static void between_two_readings_only_what_they_share_is_known(void **state)
{
	assert_string_equal(read_command(1, 1, "/bin/postgres -D data"), "/bin/postgres -D data");
	assert_string_equal(read_command(1, 3, "postgres: walwriter"), "");
	assert_string_equal(read_command(1, 5, "postgres: walwriter"), "postgres: walwriter");
	assert_string_equal(read_command(1, 1000, "postgres: walsender"), "postgres: ...");
	assert_string_equal(read_command(1, 1200, NULL), "postgres: ...");
	assert_string_equal(read_command(1, 1400, "postgres: walsender"), "postgres: walsender");
	assert_string_equal(read_command(1, 3000, "postgres: walwriter"), "postgres: ...");
	assert_string_equal(read_command(1, 3200, "postgres: walwriter"), "postgres: walwriter");
}

static void a_restless_command_keeps_its_steady_words(void **state)
{
	read_command(1, 1000, "db: alice idle");
	read_command(1, 2000, "db: alice SELECT");
	read_command(1, 2200, "db: alice idle");
	assert_string_equal(read_command(1, 2400, "db: alice idle"), "db: alice ...");
	assert_string_equal(read_command(1, 9000, "db: bob idle"), "db: ...");
	read_command(1, 9900, "done");
	assert_string_equal(read_command(1, 9990, "done"), "done");
}

static void a_cgroup_is_unknown_while_it_changes(void **state)
{
	static const char *const readings[] = { "/a", "/b", "/b" };
	static const char *const shown[] = { "/a", "", "/b" };

	for (size_t i = 0; i < ARRAY_SIZE(readings); i++) {
		tasks_labels(&tasks, &(struct record){ .pid = 1, .labels.cgroup = readings[i] });
		assert_string_equal(process(1)->labels.cgroup ?: "", shown[i]);
	}
}

static void containers_are_known_by_their_cgroups(void **state)
{
	static const char *const cases[][2] = {
		{ "/system.slice/docker-" ID ".scope", "4f1c9d7e20ab" },
		{ "/docker/" ID "/init.scope", "4f1c9d7e20ab" },
		{ "/machine.slice/libpod-" ID ".scope/container", "4f1c9d7e20ab" },
		{ "/kubepods.slice/kubepods-pod1.slice/cri-containerd-" ID ".scope",
		  "4f1c9d7e20ab" },
		{ "/lxc.payload.web/system.slice/nginx.service", "web" },
		{ "/lxc.payload.outer/docker/" ID, "4f1c9d7e20ab" },
		{ "/machine.slice/systemd-nspawn@build.service/payload", "build" },
		{ "/machine.slice/libpod-conmon-" ID ".scope", "" },
		{ "/system.slice/docker.service", "" },
		{ "/docker/" ID "0", "" },
		{ "/", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char name[LABELS_CONTAINER_SIZE] = "";

		assert_int_equal(labels_container(cases[i][0], name), *cases[i][1] != 0);
		assert_string_equal(name, cases[i][1]);
	}
}

static void an_enclosure_is_no_part_of_a_cgroups_name(void **state)
{
	char nested[] = "/a/opscope-12/opscope-345/b", alone[] = "/opscope-7";
	char other[] = "/opscope-x/opscope-1a";

	enclosure_hide(nested);
	enclosure_hide(alone);
	enclosure_hide(other);
	assert_string_equal(nested, "/a/b");
	assert_string_equal(alone, "/");
	assert_string_equal(other, "/opscope-x/opscope-1a");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_child_has_its_parents_code_until_it_execs, free_tasks),
		cmocka_unit_test_teardown(a_child_of_an_unknown_thread_inherits_from_its_process,
					  free_tasks),
		cmocka_unit_test_teardown(a_process_lasts_until_a_while_after_its_last_thread,
					  free_tasks),
		cmocka_unit_test_teardown(an_exec_by_another_thread_revives_the_leader, free_tasks),
		cmocka_unit_test_teardown(a_number_that_is_used_again_keeps_nothing, free_tasks),
		cmocka_unit_test_teardown(after_a_gap_only_a_snapshot_keeps_a_process, free_tasks),
		cmocka_unit_test_teardown(between_two_readings_only_what_they_share_is_known,
					  free_tasks),
		cmocka_unit_test_teardown(a_restless_command_keeps_its_steady_words, free_tasks),
		cmocka_unit_test_teardown(a_cgroup_is_unknown_while_it_changes, free_tasks),
		cmocka_unit_test(containers_are_known_by_their_cgroups),
		cmocka_unit_test(an_enclosure_is_no_part_of_a_cgroups_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
