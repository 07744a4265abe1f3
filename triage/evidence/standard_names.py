"""Names that belong to a language, an operating system or a common library, and so to no project's tree."""

import re
import sys
from functools import cache

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Keyword, Name

_FAMILIES = re.compile(
    r"_|(pthread|posix|sem|shm|mq|epoll|inet|clock|timer|sched|aio|atomic|va|if|gai|mtx|thrd|copy|explicit"
    r"|aligned|unique|shared|make|static|dynamic|reinterpret|const|SSL|EVP|BIO|X509|ASN1|ERR|RAND|OPENSSL"
    r"|mysqli?)_"
    r"|\w+_(s|r|l|chk|unlocked)$"
    r"|(Create|Open|Close|Read|Write|Load|Get|Set|Virtual|Heap|Nt|Rtl|Reg|WSA|Crypt|Cert|Shell)[A-Z]\w+$"
)
_OTHERS = """
    addEventListener appendChild check_output createElement execFile execSync getElementById
    getParameter hasOwnProperty literal_eval parseInt parse_qs postMessage querySelector readFile
    readFileSync readObject safe_load secure_getenv setAttribute setInterval setTimeout spawnSync
    structuredClone toString writeFile writeFileSync
"""
_HEADERS = """
    assert ctype errno fcntl float inttypes limits locale math netdb poll pthread setjmp signal socket
    stdarg stdbool stddef stdint stdio stdlib string strings time types unistd wchar windows winsock2
"""


@cache
def _lexers() -> list[Lexer]:
    names = ("python", "php", "javascript", "ruby", "perl", "go", "rust", "solidity")
    return [get_lexer_by_name(name, startinline=True) for name in names]


def is_standard_name(name: str) -> bool:
    """Names of one word, such as `strlcpy`, are never counted as missing, and so need no list."""
    if name in _OTHERS.split() or _FAMILIES.match(name):
        return True
    firsts = (next(iter(lexer.get_tokens(f"{name}()"))) for lexer in _lexers())
    return any(text == name and token in (Name.Builtin, Keyword) for token, text in firsts)


def is_standard_file(path: str) -> bool:
    stem, _, suffix = path.rpartition("/")[2].rpartition(".")
    if re.fullmatch(r"[A-Z][a-z]+\.js", path):
        return True  # Node.js, Vue.js and the like are products.
    return stem in {"h": _HEADERS.split(), "py": sys.stdlib_module_names}.get(suffix, ())
