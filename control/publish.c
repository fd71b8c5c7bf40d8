/* Publishes a session, and says where it went if that is not where the user expects. */
#include "control/publish.h"

#include "libutil/cli.h"

int publish_recording(struct db_recording *recording, struct error *err)
{
	bool replaces_current = *recording->staged;
	AUTO_FREE char *where = NULL;
	int ret = db_recording_publish(recording, err);

	if (ret || !replaces_current || db_recording_is_current(recording))
		return ret;
	if (!db_recording_locate(recording, &where, err))
		cli_note(
			"another recording is in progress there, or has just ended, so this one is kept in %s",
			where);
	return 0;
}
