/* What libiberty leaves undone in a name of Rust's older mangling. */
#ifndef LIBSYM_RUST_H
#define LIBSYM_RUST_H

/* Replaces the escapes that remain in the demangled @name, which can only get shorter. */
void sym_rust_unescape(char *name);

#endif
