"""Prints the PTX of one Triton kernel; needs no GPU.  Usage: triton_ptx.py FILE.py KERNEL ARCH

Each parameter's annotation gives its type, or its default gives its constant value.
"""
import inspect
import re
import runpy
import sys

import triton
from triton.backends.compiler import GPUTarget

path, name, arch = sys.argv[1:]
kernel = runpy.run_path(path)[name]
parameters = inspect.signature(kernel.fn).parameters.values()
constants = {p.name: p.default for p in parameters if p.default is not p.empty}
signature = {p.name: "constexpr" if p.name in constants else p.annotation for p in parameters}
aligned = {(i,): [["tt.divisibility", 16]] for i, kind in enumerate(signature.values()) if kind[0] in "*i"}
source = triton.compiler.ASTSource(kernel, signature, constants, aligned)
print(triton.compile(source, target=GPUTarget("cuda", int(re.sub(r"\D", "", arch)), 32)).asm["ptx"])
