# A guest loses power while the daemon writes to ext4 on a block device.
load helpers

setup_file() {
	local disk=$BATS_FILE_TMPDIR/disk
	truncate -s 256M "$disk"
	PATH=$PATH:/sbin mkfs.ext4 -q "$disk"
	boot x86_64 "${KERNELS%% *}" power_cut.sh --cpus 1 --disk "$disk"
	cat "$BATS_FILE_TMPDIR"/*-*/{output,lose_power/log}
	boot x86_64 "${KERNELS%% *}" power_cut.sh --cpus 1 --disk "$disk"
}

@test "every sample before the last --dump survives a power cut, with its names" {
	passed after_power_cut
}
