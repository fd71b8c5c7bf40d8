/* The self-contained file: the page, followed by its documents in base64. */
#include "pp/opview/page.h"

#include <resolv.h>

#include "pp/front.h"

__asm__(".pushsection .rodata\n"
	".globl view_page\n"
	"view_page: .incbin \"" VIEW_PAGE_FILE "\"\n"
	".byte 0\n"
	".popsection");

/* Frees the document. */
static int put_document(FILE *out, struct view_document *document, int ret, struct error *err)
{
	size_t size = 4 * (document->size / 3 + 1) + 1;
	AUTO_FREE char *text = ret ? NULL : malloc(size);

	if (!ret && (!text || b64_ntop(document->bytes, document->size, text, size) < 0 ||
		     fprintf(out, "<script type=\"application/zlib\">%s</script>\n", text) < 0))
		ret = error_nomem(err);
	free(document->bytes);
	*document = (struct view_document){ 0 };
	return ret;
}

static int put_documents(FILE *out, struct view_pool *pool, struct error *err)
{
	struct view_document document = { 0 };
	int ret = put_document(out, &document, view_pool_index(pool, &document, err), err);

	for (size_t i = 0; !ret && i < pool->entries.count; i++) {
		const struct view_entry *entry = &pool->entries.items[i];
		/* A page of counters, or of saved runs, is of use without a current session. */
		bool must_load = entry->spec && (entry->spec->words.count ||
						 (!pool->counters && pool->entries.count == 1));

		ret = view_pool_run(pool, entry, false, must_load, &document, err);
		ret = put_document(out, &document, ret, err);
	}
	return ret;
}

int view_write_page(struct view_pool *pool, const char *path, struct error *err)
{
	AUTO_FREE char *documents = NULL;
	size_t size;
	FILE *out = open_memstream(&documents, &size);
	int ret = out ? put_documents(out, pool, err) : error_nomem(err);

	if (out && fclose(out) && !ret)
		ret = error_nomem(err);
	/* Only now, so that a failure leaves an earlier file as it was. */
	ret = ret ?: front_redirect_output(path, err);
	if (!ret)
		printf("%s%s", view_page, documents);
	return ret;
}
