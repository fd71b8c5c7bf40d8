/* Moves the time before which a method or a blob is in doubt, as it is found, kept or replaced. */
#include "libcollect/runtime/hotspot/tenure.h"

/* What had not been sampled for this long is taken to have gone before its successor's samples. */
#define RECENT_NS NS_PER_SEC

static void doubt_until(struct hotspot_tenure *tenure, uint64_t time)
{
	tenure->doubtful_until = MAX(tenure->doubtful_until, time);
}

void hotspot_tenure_begin(struct hotspot_jvm *jvm, struct hotspot_tenure *tenure)
{
	/* A long round leaves time for an unloading since its start. */
	hotspot_unloads_read(jvm);
	doubt_until(tenure, jvm->unloads.changed_at);
	hotspot_tenure_confirm(jvm, tenure);
}

void hotspot_tenure_succeed(const struct hotspot_jvm *jvm, struct hotspot_tenure *tenure,
			    const struct hotspot_tenure *former)
{
	if (former->seen_at + RECENT_NS > jvm->pages.sample_time)
		doubt_until(tenure, jvm->pages.now);
}

void hotspot_tenure_confirm(const struct hotspot_jvm *jvm, struct hotspot_tenure *tenure)
{
	tenure->checked_at = tenure->seen_at = jvm->pages.now;
	tenure->unloads = jvm->unloads_before_pages;
}

void hotspot_tenure_renew(const struct hotspot_jvm *jvm, struct hotspot_tenure *tenure)
{
	if (jvm->unloads.count - tenure->unloads >= HOTSPOT_SEVERAL_UNLOADS)
		doubt_until(tenure, jvm->unloads.changed_at);
	hotspot_tenure_confirm(jvm, tenure);
}

bool hotspot_is_doubtful(const struct hotspot_jvm *jvm, const struct hotspot_tenure *tenure)
{
	bool is_gone = tenure->seen_at != jvm->pages.now;

	/* Its successor may have come and gone as well. */
	if (is_gone && tenure->unloads != jvm->unloads.count)
		return true;
	return jvm->pages.sample_time < tenure->doubtful_until;
}
