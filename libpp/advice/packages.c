/* Asks the package manager which package has a binary's debug information. */
#include "libpp/advice/rules.h"
#include "libutil/spawn.h"
#include "libutil/text.h"

/* Debian's that are not NAME-dbgsym. The name is what comes before the mark, with "-dbg". */
static const struct {
	const char *const *packages;
	const char *mark;
} older_names[] = {
	{ .packages = TEXT_GLOBS("libc6"), .mark = ":" },
	{ .packages = TEXT_GLOBS("python3.*"), .mark = "-" },
	{ .packages = TEXT_GLOBS("openjdk-*"), .mark = "-j" },
};

/* What @argv prints, up to a colon or a line's end; or NULL if that is no package's name. */
static const char *ask(const struct pp_profile *profile, const char *const *argv)
{
	int status, length = 0;
	AUTO_FREE char *text = spawn_output(argv, &status);

	if (!text)
		return NULL;
	sscanf(text, "%*[A-Za-z0-9+._-]%n", &length);
	if (!length || !strchr(":\n", text[length]))
		return NULL;
	return pp_format(profile, "%.*s", length, text);
}

static const char *debian_remedy(const struct pp_profile *profile, const char *path)
{
	/* A package may list a file of /usr/lib under /lib. */
	const char *unmerged = text_starts_with(path, "/usr/") ? path + strlen("/usr") : path;
	const char *package =
		ask(profile, (const char *const[]){ "dpkg-query", "-S", path, unmerged, NULL });

	if (!package)
		return NULL;
	if (text_starts_with(package, "libpython3."))
		package += strlen("lib");
	for (size_t i = 0; i < ARRAY_SIZE(older_names); i++) {
		const char *end = strstr(package, older_names[i].mark) ?: strchr(package, '\0');

		if (text_matches(older_names[i].packages, package))
			return pp_format(profile, "Run `sudo apt install %.*s-dbg`.",
					 (int)(end - package), package);
	}
	return pp_format(
		profile,
		"Run `sudo apt install %s-dbgsym`, with the distribution's debug archive among apt's sources; or set DEBUGINFOD_URLS.",
		package);
}

static const char *rpm_remedy(const struct pp_profile *profile, const char *path)
{
	const char *package = ask(
		profile, (const char *const[]){ "rpm", "-qf", "--qf", "%{NAME}\n", path, NULL });

	return package ? pp_format(profile, "Run `sudo dnf debuginfo-install %s`.", package) : NULL;
}

const char *pp_debug_package_remedy(const struct pp_profile *profile, const struct pp_image *image)
{
	const char *const *packaged = TEXT_GLOBS("/usr/*", "/lib*", "/bin/*", "/sbin/*", "/opt/*");
	const char *remedy;

	/* dpkg-query takes a path for a glob. */
	if (!text_matches(packaged, image->name) || strpbrk(image->name, "*?[\\"))
		return NULL;
	remedy = debian_remedy(profile, image->name);
	if (!remedy)
		remedy = rpm_remedy(profile, image->name);
	return remedy;
}
