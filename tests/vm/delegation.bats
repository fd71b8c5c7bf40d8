# An ordinary user profiles through the real sudo and pkexec, and gets nothing else from them.
load helpers

# drive_page SHARE PORT_FILE: once the guest serves the page, a browser here uses it.
drive_page() {
	local status=0
	until [[ -s $1/bridge/path && -s $2 ]]; do sleep 0.5; done
	node "$ROOT/tests/page/control.mjs" delegated "http://127.0.0.1:$(<"$2")$(<"$1/bridge/path")" || status=$?
	echo $status >"$1/bridge/done"
}

setup_file() {
	local kernel=${KERNELS%% *} helpers=()
	local share=$BATS_FILE_TMPDIR/x86_64-$kernel
	mkdir -p "$share/bridge"
	make -s -C "$ROOT" install PREFIX=/opt/opscope DESTDIR="$share/installed"
	"$ROOT/tests/tools/share_bridge.py" "$share/bridge" >"$share/port" 2>/dev/null 3>&- &
	helpers+=($!)
	drive_page "$share" "$share/port" >"$share/browser" 2>&1 3>&- &
	helpers+=($!)
	boot x86_64 "$kernel" delegation.sh --cpus 1
	kill "${helpers[@]}" 2>/dev/null || true
}

@test "the installers check what they need, run twice and are undone exactly" { passed installers; }
@test "through sudo a user can profile, and every guard holds" { passed through_sudo; }
@test "through pkexec a user can profile, and every guard holds" { passed through_pkexec; }

@test "through sudo the page's Control tab profiles the system" {
	judge through_page cat ../browser
	judge through_page grep -x 0 ../bridge/done
}

@test "the guest ended cleanly" { guests_ended_cleanly; }
