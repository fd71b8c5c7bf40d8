/* Packs make the round trip, and a hostile one changes nothing. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <archive.h>
#include <archive_entry.h>
#include <cmocka.h>
#include <ftw.h>
#include <string.h>

#include "libdb/pack/pack.h"
#include "libutil/file.h"

#define MARK DB_PACK_MARK DB_PACK_VERSION
#define PART DB_PACK_SESSION "/a.opdb"

struct member {
	const char *name;
	mode_t type;
	const char *link;
	int64_t size;
};

static char scratch[] = "/tmp/pack-test-XXXXXX";
static struct error err;
static int files_seen;

static int enter_scratch(void **state)
{
	memset(scratch + strlen(scratch) - 6, 'X', 6);
	umask(022);
	return !mkdtemp(scratch) || chdir(scratch);
}

static int leave_scratch(void **state)
{
	return chdir("/") || file_remove_tree(AT_FDCWD, scratch, &err);
}

static void put(const char *path, const char *text, mode_t mode)
{
	AUTO_CLOSE int fd = file_create(path, O_TRUNC, mode, &err);

	assert_int_equal(file_write_all(fd, text, strlen(text)), 0);
	assert_int_equal(futimens(fd, (struct timespec[]){ { 1000, 0 }, { 1000, 0 } }), 0);
}

static void assert_holds(const char *path, const char *wanted)
{
	AUTO_FREE char *text = NULL;

	assert_int_equal(file_read(AT_FDCWD, path, 100, &text, NULL, &err), 0);
	assert_string_equal(text, wanted);
}

static struct stat status_of(const char *path)
{
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	return status;
}

static int count_file(const char *path, const struct stat *status, int kind, struct FTW *at)
{
	files_seen += kind != FTW_D;
	return 0;
}

static int count_files(void)
{
	files_seen = 0;
	nftw(".", count_file, 16, FTW_PHYS);
	return files_seen;
}

/* Packs the file "in" under each of @names. */
static void pack_as(const char *const *names)
{
	AUTO_CLOSE int fd = open("in", O_RDONLY);
	struct db_pack *pack;

	assert_int_equal(db_pack_create(&pack, "pack", &err), 0);
	for (; *names; names++)
		assert_int_equal(db_pack_add(pack, fd, "in", *names, &err), 0);
	assert_int_equal(db_pack_finish(pack, &err), 0);
	db_pack_free(pack);
}

/* The members have headers only, so one with a size is cut short. */
static void forge(const struct member *members, size_t count)
{
	struct archive *tar = archive_write_new();
	char bytes[16384];
	size_t used = 0, headers;
	FILE *pack = fopen("pack", "we");

	archive_write_set_format_gnutar(tar);
	archive_write_set_bytes_per_block(tar, 0);
	assert_int_equal(archive_write_open_memory(tar, bytes, sizeof(bytes), &used), 0);
	for (size_t i = 0; i < count; i++) {
		struct archive_entry *entry = archive_entry_new();

		archive_entry_copy_pathname(entry, members[i].name);
		archive_entry_set_mode(entry, members[i].type | 0644);
		archive_entry_set_size(entry, members[i].size);
		if (members[i].type == S_IFLNK)
			archive_entry_copy_symlink(entry, members[i].link);
		else
			archive_entry_copy_hardlink(entry, members[i].link);
		assert_int_equal(archive_write_header(tar, entry), 0);
		archive_entry_free(entry);
	}
	headers = used;
	archive_write_free(tar); /* pads the last member, and ends the archive */
	assert_int_equal(fwrite(bytes, members[count - 1].size ? headers : used, 1, pack), 1);
	fclose(pack);
}

static void round_trip_keeps_bytes_names_and_times(void **state)
{
	put("in", "new", 0644);
	put("to/samples/current/old.opdb", "old", 0644);
	put("to/binaries/aa", "kept", 0644);
	pack_as((const char *[]){ PART, "binaries/aa", "binaries/.debug/gr\xf6\xdf e\n", NULL });
	assert_true(db_is_pack("pack"));
	assert_false(db_is_pack("in"));
	assert_int_equal(status_of("pack").st_mode & 0777, 0644);

	assert_int_equal(db_unpack("pack", "to", false, &err), 0);
	assert_holds("to/" PART, "new");
	assert_holds("to/samples/previous/old.opdb", "old");
	assert_holds("to/binaries/aa", "kept");
	assert_holds("to/samples/current/binaries/aa", "new");
	assert_int_equal(status_of("to/binaries/.debug/gr\xf6\xdf e\n").st_mtime, 1000);
	assert_int_equal(count_files(), 7);
}

static void append_adds_to_the_current_session(void **state)
{
	put("in", "new", 0644);
	put("to/samples/current/old.opdb", "old", 0644);
	pack_as((const char *[]){ PART, NULL });
	assert_int_equal(db_unpack("pack", "to", true, &err), 0);
	assert_holds("to/samples/current/old.opdb", "old");
	assert_holds("to/" PART, "new");
	pack_as((const char *[]){ DB_PACK_SESSION "/{root}/x", NULL });
	assert_int_equal(db_unpack("pack", "to", true, &err), -EEXIST);
}

static void private_files_stay_private(void **state)
{
	put("in", "secret", 0640);
	pack_as((const char *[]){ PART, NULL });
	assert_int_equal(status_of("pack").st_mode & 0777, 0600);
	assert_int_equal(db_unpack("pack", "to", false, &err), 0);
	assert_int_equal(status_of("to/" PART).st_mode & 0777, 0600);
}

static void hostile_members_change_nothing(void **state)
{
	char absolute[sizeof(scratch) + 10];
	const struct member hostile[] = {
		{ absolute, S_IFREG, NULL, 0 },
		{ "../escaped", S_IFREG, NULL, 0 },
		{ "binaries/../../../escaped", S_IFREG, NULL, 0 },
		{ DB_PACK_SESSION "/../saved/x", S_IFREG, NULL, 0 },
		{ "samples/saved/x", S_IFREG, NULL, 0 },
		{ "lock", S_IFREG, NULL, 0 },
		{ "binaries/link", S_IFLNK, scratch, 0 },
		{ "binaries/hard", S_IFREG, "../samples/current/old.opdb", 0 },
		{ "binaries/fifo", S_IFIFO, NULL, 0 },
		{ PART, S_IFREG, NULL, 0 },
		{ "binaries/short", S_IFREG, NULL, 4096 },
		{ "binaries/huge", S_IFREG, NULL, DB_PACK_MAX_BYTES + 1 },
	};

	snprintf(absolute, sizeof(absolute), "%s/escaped", scratch);
	put("to/samples/current/old.opdb", "old", 0644);
	for (size_t i = 0; i < ARRAY_SIZE(hostile); i++) {
		forge((struct member[]){ { MARK, S_IFREG, NULL, 0 },
					 { PART, S_IFREG, NULL, 0 },
					 hostile[i] },
		      3);
		assert_true(db_is_pack("pack"));
		assert_true(db_unpack("pack", "to", false, &err) < 0);
		assert_non_null(strstr(err.text, "cannot unpack pack"));
		assert_holds("to/samples/current/old.opdb", "old");
		assert_int_equal(count_files(), 2);
	}
	assert_non_null(strstr(err.text, "64 GB"));
}

static void links_in_the_target_are_not_followed(void **state)
{
	put("in", "new", 0644);
	pack_as((const char *[]){ PART, "binaries/.debug/x", NULL });
	assert_int_equal(file_make_dirs("to/binaries", 0777, &err), 0);
	assert_int_equal(symlink(scratch, "to/binaries/.debug"), 0);
	assert_true(db_unpack("pack", "to", false, &err) < 0);
	assert_int_equal(access("x", F_OK), -1);
}

static void cut_foreign_and_later_packs_are_refused(void **state)
{
	put("in", "text", 0644);
	pack_as((const char *[]){ PART, NULL });
	assert_int_equal(truncate("pack", status_of("pack").st_size - 8), 0);
	assert_true(db_unpack("pack", "to", false, &err) < 0);
	assert_int_equal(db_unpack("in", "to", false, &err), -EPROTO);
	forge(&(struct member){ DB_PACK_MARK "2", S_IFREG, NULL, 0 }, 1);
	assert_int_equal(db_unpack("pack", "to", false, &err), -ENOTSUP);
	assert_int_equal(count_files(), 2);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, enter_scratch, leave_scratch)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(round_trip_keeps_bytes_names_and_times),
		TEST(append_adds_to_the_current_session),
		TEST(private_files_stay_private),
		TEST(hostile_members_change_nothing),
		TEST(links_in_the_target_are_not_followed),
		TEST(cut_foreign_and_later_packs_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
