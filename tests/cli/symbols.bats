#!/usr/bin/env bats
# libsym's names, lines and inlined calls, for each way of building a program.
load helpers
load symbols

@test "gcc and clang, DWARF 4 and 5" {
	for cc in gcc clang; do
		for version in 4 5; do
			"$cc" -O2 -gdwarf-$version "$INLINES" -o program
			agrees program
			has_chain program program
		done
	done
}

@test "file offsets lead to the same code under each linker, PIE or not" {
	for linker in bfd gold lld mold; do
		for kind in -pie -no-pie -static; do
			gcc -O2 -g -fuse-ld=$linker $kind "$INLINES" -o program
			has_chain program program
			offset=$(objdump -dF --disassemble=stir program | grep -oPm1 '<stir> \(File Offset: \K\w+')
			[[ $(names program --offsets <<<"$offset") == stir ]]
		done
	done
	[[ $(names program --offsets <<<7fffffff) == '?' ]]
}

@test "compressed debug sections: zlib, its older GNU form, and zstd" {
	gcc -O2 -g "$INLINES" -o plain
	for method in zlib zlib-gnu zstd; do
		objcopy --compress-debug-sections=$method plain program
		run ! cmp -s plain program
		agrees program plain
	done
}

@test "split DWARF, and what is left without the .dwo file" {
	for cc in "gcc -gdwarf-4" "gcc -gdwarf-5" "clang -gdwarf-5 -fno-split-dwarf-inlining"; do
		$cc -O2 -gsplit-dwarf -c "$INLINES" -o unit.o
		gcc unit.o -o program
		has_chain program program
	done
	rm unit.dwo
	run -0 "$PROBE" "$PWD/program" < <(bytes_of program churn)
	[[ $output == *"inlines.c:$(line_of MIX)"* && $output == *'.dwo file is missing'* ]]
}

@test "a .dwo file is found in an object file, and beside a binary whose build folder was renamed" {
	for cc in "gcc -gdwarf-4" "gcc -gdwarf-5" "clang -fno-split-dwarf-inlining" \
		"clang -fno-split-dwarf-inlining -gsplit-dwarf=single"; do
		rm -f unit.dwo
		${cc/ / -gsplit-dwarf } -g -O2 "-fdebug-prefix-map=$PWD=/absent" -c "$INLINES" -o unit.o
		gcc unit.o -o program
		has_chain program program
	done
}

@test "a .dwp package gives what its .dwo files gave" {
	need llvm-dwp clang
	echo 'static inline int twice(int n) { return 2 * n; } int other(int n) { return twice(n); }' >other.c
	for cc in gcc{" -gdwarf-4"," -gdwarf-5"} clang{" -gdwarf-4"," -gdwarf-5"}" -fno-split-dwarf-inlining"; do
		for sections in -f{,no-}function-sections; do
			$cc -O2 -gsplit-dwarf "$sections" -c other.c "$INLINES"
			gcc other.o inlines.o -o program
			{ bytes_of program churn && bytes_of program other && bytes_of program main; } >addresses
			"$PROBE" "$PWD/program" <addresses >from-dwo
			llvm-dwp other.dwo inlines.dwo -o program.dwp
			rm ./*.dwo
			"$PROBE" "$PWD/program" <addresses | diff from-dwo -
			has_chain program program
		done
	done
	clang -O2 -g -gsplit-dwarf -Dblend=renamed -c other.c "$INLINES"
	llvm-dwp other.dwo inlines.dwo -o program.dwp
	rm ./*.dwo
	run -0 "$PROBE" "$PWD/program" <addresses
	[[ $output == *'another build'* && $output != *renamed* ]]
}

@test "link-time optimisation" {
	gcc -O2 -g -flto -fno-ipa-cp -rdynamic "$INLINES" -o program
	has_chain program program
}

@test "heavily inlined C++" {
	g++ -O2 -g -include map -include string -xc++ - -o program <<-'END'
		int main(int n, char **v) { std::map<std::string, int> m; while (n--) m[v[n]]++; return m.size(); }
	END
	agrees program
}

@test "code that the linker dropped lends its lines to nobody" {
	{
		echo 'volatile int v; static inline void bump(void) { v++; } void dropped(void) {'
		seq -f 'bump(); v += %g;' 900
		echo '}'
	} >dropped.c
	gcc -O2 -g -ffunction-sections -Wl,--gc-sections dropped.c "$INLINES" -o program
	has_chain program program
	run ! grep -e dropped -e bump answers
	cat dropped.c "$INLINES" >both.c
	gcc -O2 -g -ffunction-sections -Wl,--gc-sections both.c -o program
	bytes_of program churn | "$PROBE" "$PWD/program" >answers
	run ! grep bump answers
	awk -F '\t' '{ sub(/.*:/, "", $2) } $2 + 0 > 0 && $2 + 0 <= 902 { exit 1 }' answers
}

@test "a row at the very end of one function is not the next one's" {
	gcc -g -nostdlib -static -e first -Wl,--sort-section=name -x assembler - -o program <<-'END'
		.file 1 "rows.c"
		.section .text.b, "ax"
		.type second, %function
		second: .loc 1 20
		nop
		.size second, . - second
		.section .text.a, "ax"
		.globl first
		first: .loc 1 10
		nop
		.loc 1 11 view .Lview
	END
	address_of program second | "$PROBE" "$PWD/program" | grep 'rows.c:20$'
}

@test "Fortran and Rust names" {
	need gfortran
	gfortran -O1 -g -shared -fPIC -ffree-form -xf95 - -o heat.so <<-'END'
		module heat
		contains
		subroutine diffuse(x)
		x = x * 2
		end subroutine
		end module
	END
	[[ $(address_of heat.so __heat_MOD_diffuse | names heat.so --demangle) == __heat_MOD_diffuse ]]
	rustc --version || skip "Fortran passed; rustc is not installed"
	echo '#[inline(never)] pub fn spin(n: usize) -> usize { n * 3 }
		#[inline(never)] pub fn mind_größe(n: usize) -> usize { n * 5 }
		fn main() { println!("{}", mind_größe(spin(std::env::args().count()))); }' >demo.rs
	for flags in '' -Csymbol-mangling-version=v0; do
		rustc $flags demo.rs
		[[ $(nm demo | awk '/4demo4spin/ { print $1 }' | names demo --demangle) == demo::spin ]]
		[[ $(nm demo | awk '/4demo.*mind_gr/ { print $1 }' | names demo --demangle) == demo::mind_größe ]]
	done
}

@test "variables, in .data and .bss" {
	gcc -O2 -g "$INLINES" -o program
	[[ $(bytes_of program results | names program --objects) == results ]]
	[[ $(bytes_of program seed | names program --objects) == seed ]]
	[[ $(bytes_of program churn | names program --objects) == '?' ]]
	[[ $(bytes_of program seed | names program) == '?' ]]
}

@test "aliases, sizes and labels" {
	gcc -shared -nostdlib -xassembler - -o lib.so <<-'END'
		.macro fn name, size
		.type \name, @function; .size \name, \size; \name:
		.endm
		.globl __strong, strong; .weak a_weak, weak; .globl __weak
		fn a_local, 4; fn __strong, 4; fn a_weak, 4; fn strong, 4
		.skip 2; inner_label: .skip 2
		padding = . ; .skip 4
		fn __weak, 4; fn weak, 4; .skip 8
		unsized: .skip 4
		fn last, 1; .skip 1
	END
	objcopy --strip-symbol=padding lib.so
	start=$((0x$(address_of lib.so strong)))
	run -0 names lib.so < <(printf '%x\n' $(seq $start $((start + 21))))
	[[ ${lines[*]} == 'strong ? weak ? unsized last ?' ]]
}

@test "a stripped library's functions come from its unwind table" {
	gcc -O2 -fno-toplevel-reorder -shared -fPIC "$INLINES" -o full.so
	strip full.so -o lib.so
	[[ $(bytes_of full.so churn | names lib.so) == churn ]]
	[[ $(bytes_of full.so stir | names lib.so) == $(printf '%#x@lib.so' "0x$(address_of full.so stir)") ]]
	objcopy -R .eh_frame -R .eh_frame_hdr lib.so 2>/dev/null
	[[ $(bytes_of full.so stir | names lib.so) == '?' ]]
}

# calls_through OBJDUMP PROGRAM: the stubs that main calls, by name, in order.
calls_through() {
	"$1" -d --no-show-raw-insn "$2" | awk '/<main>:/, /^$/' |
		awk '$2 == "call" || $2 == "bl" { print $3 }' | names "$2" | grep -v pc_thunk | xargs
}

write_caller() {
	echo 'int main(int n, char **v) { return strlen(v[0]) ? !strspn(v[0], v[1]) : 2; }' >caller.c
	CALLER=(-O1 -fno-builtin -include string.h caller.c -o program)
}

# For machines whose C library is not installed.
write_headers() {
	tee string.h >stdlib.h <<-'END'
		#include <stddef.h>
		long strtol(const char *, char **, int);
		size_t strlen(const char *), strspn(const char *, const char *);
	END
}

@test "PLT stubs under each linker, with IBT, bound early, and static" {
	write_caller
	for linker in bfd gold lld mold; do
		for flags in -pie -no-pie -Wl,-z,now -static; do
			gcc -fuse-ld=$linker $flags "${CALLER[@]}"
			[[ $(calls_through objdump program) == 'strlen@plt strspn@plt' ]]
		done
	done
	gcc -fcf-protection -Wl,-z,ibtplt "${CALLER[@]}"
	[[ $(calls_through objdump program) == 'strlen@plt strspn@plt' ]]
	run -0 names program < <(objdump -d -j .plt program | awk -F : '/^ +[0-9a-f]+:/ { print $1 }')
	[[ ${lines[*]} == '.plt strlen@plt strspn@plt' ]]
}

@test "each variant of an IFUNC has its own name" {
	write_caller
	gcc -static "${CALLER[@]}"
	for variant in __strlen_sse2 __strlen_avx2; do
		[[ $(bytes_of program $variant | names program) == "$variant" ]]
	done
}

@test "32-bit x86" {
	write_headers
	write_caller
	for flags in '-fuse-ld=bfd' '-fuse-ld=lld' '-fcf-protection -Wl,-z,ibtplt'; do
		# shellcheck disable=SC2086 # several words
		gcc -m32 -I. -shared -fPIC -nostdlib $flags "${CALLER[@]}"
		[[ $(calls_through objdump program) == 'strlen@plt strspn@plt' ]]
	done
	gcc -m32 -O2 -g -I. -shared -fPIC -nostdlib "$INLINES" -o lib.so
	has_chain lib.so lib.so
	strip lib.so -o stripped.so
	[[ $(bytes_of lib.so stir | names stripped.so) == 0x*@stripped.so ]]
}

# cross TARGET ARG...: a library for another machine, which needs none of its headers.
cross() {
	write_headers
	clang --target="$1" -fuse-ld=lld -I. -shared -fPIC -nostdlib -funwind-tables "${@:2}"
}

@test "arm64 and POWER, in both byte orders" {
	write_caller
	for target in aarch64 aarch64_be powerpc64le 'powerpc64 -mabi=elfv2'; do
		read -r machine abi <<<"$target"
		cross "$machine-linux-gnu" ${abi:+"$abi"} -O2 -g "$INLINES" -o lib.so
		agrees lib.so
		has_chain lib.so lib.so
		llvm-strip lib.so -o stripped.so
		[[ $(bytes_of lib.so stir | names stripped.so) == 0x*@stripped.so ]]
		cross "$machine-linux-gnu" ${abi:+"$abi"} "${CALLER[@]}"
		[[ $(calls_through llvm-objdump program) == 'strlen@plt strspn@plt' ]]
	done
	cross aarch64-linux-gnu -mbranch-protection=standard -Wl,-z,pac-plt "${CALLER[@]}"
	[[ $(calls_through llvm-objdump program) == 'strlen@plt strspn@plt' ]]
}

@test "instructions read as objdump's do, on each machine" {
	objdump -i | grep -q powerpc || skip "binutils-multiarch is not installed"
	for machine in x86_64 i386 aarch64 aarch64_be powerpc64le; do
		cross "$machine-linux-gnu" -O2 "$INLINES" -o lib.so
		objdump --no-show-raw-insn --disassemble=churn lib.so | grep -P '^ +\w+:\t' >listing
		(($(wc -l <listing) > 5))
		diff <(cut -f 2- listing) \
			<(cut -d : -f 1 listing | "$PROBE" --disassemble "$PWD/lib.so" | cut -f 3-)
	done
}

@test "a kernel's offsets count from _text" {
	cat >layout <<-'END'
		SECTIONS { . = 0xffffffff81000000; .head.text : { _text = .; *(.text.main) }
			   .text : ALIGN(4096) { *(.text*) } }
	END
	gcc -O2 -g -fno-pie -mcmodel=kernel -ffunction-sections -fno-reorder-functions -c "$INLINES"
	ld -T layout --build-id --unresolved-symbols=ignore-all inlines.o -o vmlinux
	offset=$(printf %x $((0x$(address_of vmlinux churn) - 0x$(address_of vmlinux _text))))
	mkdir -p root/usr/lib/debug/boot
	cp vmlinux root/usr/lib/debug/boot/vmlinux-9.9
	run -0 "$PROBE" --kernel --offsets --id-of=vmlinux --root=root --release=9.9 vmlinux <<<"$offset"
	[[ $output == churn*inlines.c:* ]]
}

@test "a module's offsets follow the kernel's layout, compressed or not" {
	cat >module.c <<-END
		__attribute__((section(".init.text"))) int begin(int n) { return n * 5; }
		#include "$INLINES"
	END
	for machine in x86_64 aarch64; do
		cross $machine-linux-gnu -O2 -g -gz -ffunction-sections -c -Qunused-arguments module.c
		ld.lld -r --build-id module.o -o my-mod.ko
		# The same code, where a linker puts it when told to do as the kernel does.
		echo 'SECTIONS { .text 0 : { *(.text*) } .rest : { *(.init* .eh_frame) } }' >layout
		ld.lld -T layout -e 0 --unresolved-symbols=ignore-all my-mod.ko -o loaded
		mkdir -p root/lib/modules/9.9/kernel
		xz -c my-mod.ko >root/lib/modules/9.9/kernel/my-mod.ko.xz
		{ bytes_of loaded churn && bytes_of loaded stir; } >offsets
		"$PROBE" --module --offsets --id-of=my-mod.ko --root=root --release=9.9 my_mod \
			<offsets >ours
		grep -qP "^churn\t\S+:$(line_of MIX)\tmix" ours
		diff ours <("$PROBE" "$PWD/loaded" <offsets)
	done
}

@test "damaged files crash nothing" {
	damage=$ROOT/tests/tools/damage.py
	gcc -O2 -g "$INLINES" -o program
	"$damage" "$PROBE" program 60 --disassemble
	objcopy --only-keep-debug program mini && xz mini
	objcopy --compress-debug-sections=zstd --add-section .gnu_debugdata=mini.xz program packed
	strip --strip-all --keep-section='.debug*' packed
	"$damage" "$PROBE" packed 40
	gcc -O2 -g -c "$INLINES" -o module.ko
	"$damage" "$PROBE" module.ko 40 --module --offsets
	gcc -O2 -rdynamic "$INLINES" -o exported
	DAMAGE=headerless "$damage" "$PROBE" exported 40
	need llvm-dwp
	gcc -O2 -gdwarf-4 -gsplit-dwarf -c "$INLINES" -o unit.o
	gcc unit.o -o split
	llvm-dwp unit.dwo -o split.dwp
	rm unit.dwo
	DAMAGE=package "$damage" "$PROBE" split 40
}
