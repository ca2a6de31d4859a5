#!/bin/sh
# Prints the C source of base/embedded.h's table. Arguments: NAME FILE, NAME FILE, ...
set -eu
echo '#include "base/embedded.h"'
index=0
table=
while [ $# -gt 0 ]; do
    printf '__asm__(".pushsection .rodata; file_%d: .incbin \\"%s\\"; .byte 0; .popsection");\n' "$index" "$2"
    printf 'extern const char file_%d[] __attribute__((visibility("hidden")));\n' "$index"
    table="$table{\"$1\", file_$index, $(wc -c <"$2")}, "
    index=$((index + 1))
    shift 2
done
echo "const struct embedded embedded_files[] = {$table{NULL, NULL, 0}};"
