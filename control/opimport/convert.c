/* opimport --abi: rewrites one of OProfile's sample files in this machine's layout. */
#include "control/opimport/convert.h"

#include "libdb/oprofile/abi.h"
#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define MAX_ABI_BYTES 65536
#define MAX_SAMPLE_FILE_BYTES (1UL << 30)

static int read_abi(const struct conversion *conversion, struct db_oprofile_abi **abi,
		    struct error *err)
{
	AUTO_FREE char *text = NULL;
	int ret = file_read(AT_FDCWD, conversion->abi, MAX_ABI_BYTES, &text, NULL, err);

	if (ret)
		return ret;
	ret = db_oprofile_abi_parse(abi, text, err);
	if (ret) {
		error_prefix(err, "%s is not a usable abi file", conversion->abi);
	} else if (db_oprofile_abi_is_native(*abi) && !conversion->force) {
		ret = error_set(err, EALREADY, "%s describes this machine's own layout",
				conversion->abi);
		error_remedy(err, "The file needs no conversion; --force writes it anyway.");
	}
	return ret;
}

/* Under another name first, since the output may be the input. */
static int replace_file(const char *path, const void *data, size_t size, struct error *err)
{
	AUTO_FREE char *temporary = text_format("%s.%d.new", path, getpid());
	AUTO_CLOSE int fd = -1;
	int ret;

	if (!temporary)
		return error_nomem(err);
	fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		return error_sys(err, "cannot create %s", path);
	ret = file_write_all(fd, data, size);
	if (!ret && rename(temporary, path))
		ret = -errno;
	if (ret) {
		error_format(err, -ret, "cannot write %s", path);
		unlink(temporary);
	}
	return ret;
}

int convert_sample_file(const struct conversion *conversion, struct error *err)
{
	AUTO_FREE struct db_oprofile_abi *abi = NULL;
	AUTO_FREE void *converted = NULL;
	AUTO_FREE char *data = NULL;
	size_t size = 0, converted_size;
	int ret;

	/* Scripts pass every file of a session; this one is ELF, and has no layout to convert. */
	if (text_ends_with(conversion->input, ".jo"))
		return 0;
	ret = read_abi(conversion, &abi, err);
	if (!ret)
		ret = file_read(AT_FDCWD, conversion->input, MAX_SAMPLE_FILE_BYTES, &data, &size,
				err);
	if (ret)
		return ret;
	ret = db_oprofile_convert(abi, data, size, &converted, &converted_size, err);
	if (ret) {
		error_prefix(err, "cannot convert %s", conversion->input);
		return ret;
	}
	if (conversion->verbose)
		cli_note("%zu bytes of %s become %zu bytes of %s", size, conversion->input,
			 converted_size, conversion->output);
	return replace_file(conversion->output, converted, converted_size, err);
}
