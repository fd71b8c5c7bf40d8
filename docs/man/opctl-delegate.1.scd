opctl-delegate(1)

# NAME

opctl-delegate - run opctl as root through sudo or pkexec

# SYNOPSIS

*opctl-delegate* _option_...

# DESCRIPTION

Passes its options to the *opctl*(1) in its own folder. It uses *sudo*(8) if that
allows the call, and otherwise *pkexec*(1). The caller can then read the profile
with no further privilege.

Root gives and takes that permission with four scripts in
_PREFIX_/libexec/opscope. Each can be run twice.

*install-sudo* [*--bindir*=_DIR_] _USER_
	Let _USER_ run *opctl* with no password and no terminal.

*uninstall-sudo* _USER_
	Remove that rule.

*install-polkit* [*--bindir*=_DIR_] [_USER_...]
	Let each _USER_ and the group opscope run it with no password. Others are
	asked for an administrator's.

*uninstall-polkit* [_USER_...]
	Remove those users' rules, or with no _USER_ all that was installed.

_DIR_ holds the programs. It defaults to the script's own prefix, or in a source
tree to where PATH finds *opctl*. Only root may be able to change it.

# ENVIRONMENT

*OPSCOPE_DELEGATE*
	*sudo* or *pkexec*, to use that one.

# SEE ALSO

*opctl*(1), *sudoers*(5), *polkit*(8)
