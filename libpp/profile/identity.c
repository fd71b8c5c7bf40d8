/* Compares the identities in image records. */
#include "libpp/profile/identity.h"

#include <string.h>
#include <xxhash.h>

void pp_identity_describe(struct sym_recorded *recorded, const struct db_image *record)
{
	recorded->id = (struct image_id){
		.size = record->identity ? MIN(record->id_size, IMAGE_ID_MAX_SIZE) : 0,
		.is_build_id = record->identity == DB_IDENTITY_BUILD_ID,
	};
	memcpy(recorded->id.bytes, record->id, recorded->id.size);
	recorded->digest = (struct image_digest){ .body = record->body_hash,
						  .code = record->code_hash,
						  .symbols = record->symbols_hash,
						  .dwarf = record->dwarf_hash };
	recorded->mtime = record->mtime;
	recorded->is_unseen = record->flags & DB_IMAGE_UNSEEN;
}

uint64_t pp_identity_key(const struct db_image *record, const char *base_name)
{
	return XXH3_64bits_withSeed(base_name, strlen(base_name),
				    XXH3_64bits(record->id, sizeof(record->id)));
}

bool pp_identity_is_same(const struct db_image *a, const struct db_image *b)
{
	if (!a->identity || a->identity != b->identity || a->kind != b->kind ||
	    a->flags != b->flags || memcmp(a->id, b->id, sizeof(a->id)))
		return false;
	/* One kernel patches its vDSO to suit each machine. */
	if (a->kind == DB_IMAGE_VDSO || (!a->body_hash && !b->body_hash))
		return true;
	/* Version 1 has only the time to compare. */
	if (!a->body_hash || !b->body_hash)
		return a->mtime == b->mtime;
	return a->body_hash == b->body_hash && a->dwarf_hash == b->dwarf_hash;
}

void pp_identity_complete(struct db_image *record, const struct db_image *twin)
{
	if (record->body_hash)
		return;
	record->body_hash = twin->body_hash;
	record->code_hash = twin->code_hash;
	record->symbols_hash = twin->symbols_hash;
	record->dwarf_hash = twin->dwarf_hash;
}
