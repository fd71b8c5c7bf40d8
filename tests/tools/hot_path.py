"""usage: hot_path.py OBJDUMP BINARY SOURCE FUNCTION...

Prints mksession's lines for 50 samples at each instruction of the functions, but for the basic
blocks that hold a line which SOURCE marks as cold.
"""
import re
import subprocess
import sys

BRANCH = re.compile(r"j\w+|ret\w*|b|b\.\w+|[ct]bn?z|b(?!l$)[a-z]+[-+]?")


def blocks_of(listing):
    targets = {int(found, 16) for found in re.findall(r"([0-9a-f]+) <\w+\+0x", listing)}
    blocks, line = [[]], 0
    for text in listing.splitlines():
        if place := re.match(r"/.*:(\d+)", text):
            line = int(place[1])
        elif code := re.match(r"\s+([0-9a-f]+):\t(\S+)", text):
            if int(code[1], 16) in targets:
                blocks.append([])
            if not re.search(r"nop|\.long|xchg +%ax|ori +r2,r2,0", text):
                blocks[-1].append((code[1], line))
            if BRANCH.fullmatch(code[2]):
                blocks.append([])
    return blocks


def main(objdump, binary, source, *functions):
    with open(source) as lines:
        cold = {number for number, text in enumerate(lines, 1) if "/* cold */" in text}
    for function in functions:
        listing = subprocess.check_output(
            [objdump, "-l", "--no-show-raw-insn", f"--disassemble={function}", binary], text=True)
        for block in blocks_of(listing):
            if not any(line in cold for _, line in block):
                for address, _ in block:
                    print(f"sample|50|{binary}+0x{address}")


main(*sys.argv[1:])
