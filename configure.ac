AC_INIT([fastfs], [0.2.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_C_BIGENDIAN([AC_MSG_ERROR([fastfs needs a little-endian machine])])
AC_PATH_PROG([PYTHON], [python3], [python3])

PKG_CHECK_MODULES([FUSE], [fuse3 >= 3.12])
PKG_CHECK_MODULES([DEPS], [json-c libdeflate liblz4 libpcre2-8 libxxhash libzstd zlib])
# Only their headers: see include/base/library.h.
PKG_CHECK_MODULES([LOADED], [libarchive libcurl yaml-0.1])
AC_SEARCH_LIBS([u8_check], [unistring], [], [AC_MSG_ERROR([libunistring is missing])])
AC_SEARCH_LIBS([__b64_ntop], [resolv], [], [AC_MSG_ERROR([libresolv is missing])])
AC_SEARCH_LIBS([log], [m])
AC_SEARCH_LIBS([dlopen], [dl])

# It is loaded too, and each distribution gives its file another name.
AC_CHECK_TOOL([OBJDUMP], [objdump])
AC_MSG_CHECKING([for the shared libstemmer])
linked=$LIBS LIBS="-lstemmer $LIBS" stemmer=
AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <libstemmer.h>], [return !sb_stemmer_list();])],
  [stemmer=$($OBJDUMP -p conftest$EXEEXT | sed -n 's/^ *NEEDED *\(libstemmer\..*\)/\1/p')])
LIBS=$linked
AC_MSG_RESULT([${stemmer:-no}])
AS_IF([test -z "$stemmer"], [AC_MSG_ERROR([libstemmer is missing, or is not a shared library])])
AC_DEFINE_UNQUOTED([FFS_STEMMER_LIBRARY], ["$stemmer"], [The file name of libstemmer.])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AM_CONDITIONAL([WERROR], [test "x$enable_werror" = xyes])

AC_ARG_WITH([zsh-completions],
  [AS_HELP_STRING([--with-zsh-completions=DIR], [where zsh looks for completions (DATADIR/zsh/site-functions)])],
  [], [with_zsh_completions='${datadir}/zsh/site-functions'])
AC_SUBST([zshcompletiondir], [$with_zsh_completions])
AC_SUBST([bashcompletiondir], ['${datadir}/bash-completion/completions'])

AC_SUBST([INTEGRATION_TESTS], [$(cd "$srcdir" && echo tests/integration/test_*.py)])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
