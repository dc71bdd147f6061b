"""The user's package registries, so that an install inside asks the same servers as one outside."""

import os
import re
from os.path import join
from typing import Any

from gitpolytree import files
from gitpolytree.config.settings import xdg
from gitpolytree.sandboxes import formats

CARGO_CONFIG = ".cargo/config.toml"
SYSTEM_FILES = ("/etc/npmrc", "/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml")

_SECRET_NAME = re.compile(
    r"auth(?!-policy)|token|passw|secret|username|ident|credential|key\W*$", re.I
)
_LOGIN_IN_A_URL = re.compile(r"(?<=://)[^/\s]*@")
_NAME_OF_A_LINE = re.compile(r"\s*(?:([^=]+)=|(.+?):\s|(\S+))")
# These name folders of the user's that a sandbox cannot write.
_PLACES = re.compile(
    r"prefix|cache|(cache|store|state|global|global-bin)[-_]?(dir|folder)|go(modcache|cache|path|bin)",
    re.I,
)
_CARGO_TABLES = ("registry", "registries", "source", "net", "http")

_VARIABLES = re.compile(
    r"npm_config_(.*registry|strict_ssl|ignore_scripts)|(yarn|bun_config|corepack_npm)_registry"
    r"|yarn_npm_registry_server|pip_(index_url|extra_index_url|trusted_host)"
    r"|uv_(index|index_url|default_index|extra_index_url|index_strategy|native_tls|insecure_host)"
    r"|go(proxy|private|noproxy|sumdb|nosumdb)|cargo_registries_\w+_index|cargo_registry_default"
    r"|poetry_repositories_\w+_url",
    re.I,
)
_TOKEN_VARIABLES = re.compile(
    r"npm_token|node_auth_token|npm_config_.*_auth(token)?|yarn_npm_auth_(token|ident)"
    r"|uv_index_\w+_(username|password)|poetry_http_basic_\w+|cargo_registr(y|ies_\w+)_token",
    re.I,
)
# Each of these names a file or folder of certificates, which a company's registry often needs.
_CERTIFICATE_VARIABLES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "PIP_CERT",
    "CARGO_HTTP_CAINFO",
)


def _users_files(*, tokens: bool) -> dict[str, list[str]]:
    """For each name below HOME, the places where the user's file can be. The first one counts."""
    home = os.path.expanduser("~")
    config = xdg("CONFIG", ".config")
    on_a_mac = join(home, "Library/Application Support")
    cargo = os.environ.get("CARGO_HOME") or join(home, ".cargo")
    named = {name.upper(): value for name, value in os.environ.items()}.get
    places = {
        ".npmrc": [named("NPM_CONFIG_USERCONFIG", ""), join(home, ".npmrc")],
        ".yarnrc": [join(home, ".yarnrc")],
        ".yarnrc.yml": [join(home, ".yarnrc.yml")],
        ".bunfig.toml": [join(home, ".bunfig.toml"), join(config, ".bunfig.toml")],
        ".config/pnpm/rc": [join(config, "pnpm/rc"), join(home, "Library/Preferences/pnpm/rc")],
        ".config/pip/pip.conf": [
            named("PIP_CONFIG_FILE", ""),
            join(config, "pip/pip.conf"),
            join(on_a_mac, "pip/pip.conf"),
            join(home, ".pip/pip.conf"),
        ],
        ".config/uv/uv.toml": [named("UV_CONFIG_FILE", ""), join(config, "uv/uv.toml")],
        ".config/go/env": [join(config, "go/env"), join(on_a_mac, "go/env")],
        CARGO_CONFIG: [join(cargo, "config.toml"), join(cargo, "config")],
    }
    if tokens:
        places[".cargo/credentials.toml"] = [join(cargo, "credentials.toml")]
        places[".config/pypoetry/auth.toml"] = [join(config, "pypoetry/auth.toml")]
    return places


def copies(*, tokens: bool) -> dict[str, str]:
    """The content of each file, by its name below HOME."""
    found = {}
    for name, paths in _users_files(tokens=tokens).items():
        path = next((path for path in paths if os.path.isfile(path)), None)
        if path:
            found[name] = _cleaned(name, files.read_text(path), tokens=tokens)
    return found


def system_copies(*, tokens: bool) -> dict[str, str]:
    """The same for the settings of the whole machine, by their full paths."""
    readable = [path for path in SYSTEM_FILES if os.access(path, os.R_OK)]
    return {path: _cleaned(path, files.read_text(path), tokens=tokens) for path in readable}


def _cleaned(name: str, content: str, *, tokens: bool) -> str:
    if name.endswith(".toml"):
        table = formats.from_toml(content) or {}
        if name == CARGO_CONFIG:  # the rest names linkers and wrappers that may not be inside
            table = formats.only(table, _CARGO_TABLES)
        content = formats.to_toml(_kept_values(table, tokens=tokens))
    else:
        lines = [line for line in content.splitlines() if _keeps_line(line, tokens=tokens)]
        content = "".join(f"{line}\n" for line in lines)
    return content if tokens else _LOGIN_IN_A_URL.sub("", content)


def _keeps_line(line: str, *, tokens: bool) -> bool:
    match = _NAME_OF_A_LINE.match(line)
    if not match or line.lstrip().startswith(("#", ";")):  # a comment may hold an old token
        return False
    name = next(part for part in match.groups() if part).strip()
    is_a_url = "://" in name  # a further line of a list
    # npm writes //HOST/:NAME and @SCOPE:NAME.
    return is_a_url or _keeps(name.rpartition(":")[2], tokens=tokens)


def _kept_values(value: Any, *, tokens: bool) -> Any:
    if isinstance(value, list):
        return [_kept_values(item, tokens=tokens) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for name, item in value.items():
        if isinstance(item, dict) or _keeps(name, tokens=tokens):
            kept[name] = _kept_values(item, tokens=tokens)
    return kept


def _keeps(name: str, *, tokens: bool) -> bool:
    return not _PLACES.fullmatch(name) and (tokens or not _SECRET_NAME.search(name))


def environment(*, tokens: bool) -> dict[str, str]:
    env = certificates()
    for name, value in os.environ.items():
        if _VARIABLES.fullmatch(name):
            env[name] = value if tokens else _LOGIN_IN_A_URL.sub("", value)
        elif tokens and _TOKEN_VARIABLES.fullmatch(name):
            env[name] = value
    return env


def certificates() -> dict[str, str]:
    """The path that each variable names, where there is something."""
    paths = {name: os.environ.get(name, "") for name in _CERTIFICATE_VARIABLES}
    return {
        name: os.path.realpath(path)
        for name, path in paths.items()
        if os.path.isabs(path) and os.path.exists(path)
    }
