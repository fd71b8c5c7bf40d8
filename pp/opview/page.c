/* The self-contained file: the page, followed by its documents in base64. */
#include "pp/opview/page.h"

#include <resolv.h>

#include "libutil/cli.h"

__asm__(".pushsection .rodata\n"
	".globl view_page\n"
	"view_page: .incbin \"" VIEW_PAGE_FILE "\"\n"
	".byte 0\n"
	".popsection");

/* Frees the document. */
static void put_document(FILE *out, struct view_document document)
{
	size_t size = 4 * (document.size / 3 + 1) + 1;
	AUTO_FREE char *text = must(malloc(size));

	b64_ntop(document.bytes, document.size, text, size);
	must(fprintf(out, "<script type=\"application/zlib\">%s</script>\n", text));
	free(document.bytes);
}

static int put_documents(FILE *out, struct view_pool *pool, struct error *err)
{
	struct view_document document;
	int ret = view_pool_index(pool, &document, err);

	if (ret)
		return ret;
	put_document(out, document);
	vec_for_each(entry, &pool->entries) {
		/* A page of counters, or of saved runs, is of use without a current session. */
		bool must_load = entry->spec && (entry->spec->words.count ||
						 (!pool->counters && pool->entries.count == 1));

		ret = view_pool_run(pool, entry, false, must_load, &document, err);
		if (ret)
			return ret;
		put_document(out, document);
	}
	return 0;
}

int view_write_page(struct view_pool *pool, const char *path, struct error *err)
{
	AUTO_FREE char *documents = NULL;
	size_t size;
	FILE *out = must(open_memstream(&documents, &size));
	int ret = put_documents(out, pool, err);

	must(fclose(out));
	/* Only now, so that a failure leaves an earlier file as it was. */
	if (!ret)
		ret = cli_redirect_output(path, err);
	if (!ret)
		printf("%s%s", view_page, documents);
	return ret;
}
