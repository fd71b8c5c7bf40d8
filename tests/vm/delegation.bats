# An ordinary user profiles through the real sudo and pkexec, and gets nothing else from them.
load helpers

setup_file() {
	local kernel=${KERNELS%% *}
	make -s -C "$ROOT" install PREFIX=/opt/opscope DESTDIR="$BATS_FILE_TMPDIR/x86_64-$kernel/installed"
	boot x86_64 "$kernel" delegation.sh --cpus 1
}

@test "the installers check what they need, run twice and are undone exactly" { passed installers; }
@test "through sudo a user can profile, and every guard holds" { passed through_sudo; }
@test "through pkexec a user can profile, and every guard holds" { passed through_pkexec; }
@test "the guest ended cleanly" { guests_ended_cleanly; }
