"""Which forge a remote is on, and which project it is there."""

from gitpolytree.config.settings import Config
from gitpolytree.forges import ssh_hosts
from gitpolytree.forges.base import DEFAULT_TIMEOUT, Forge, ForgeProject, parse_url
from gitpolytree.forges.github import GitHub
from gitpolytree.forges.gitlab import GitLab
from gitpolytree.git import config as git_config

# By the value of poly.forge.
FORGES: dict[str, type[Forge]] = {"github": GitHub, "gitlab": GitLab}


def url_of(config: Config, remote: str | None) -> str:
    """The URL as written, unless that is an insteadOf shorthand such as `gh:owner/repo`."""
    written = config.git.get(f"remote.{remote}.url", remote or "")
    project = parse_url(written)
    if project and "." not in project.host:
        return git_config.expand_url(config.cwd, written)
    return written


def project_of(config: Config, remote: str | None) -> ForgeProject | None:
    return parse_url(url_of(config, remote))


def has_forge(config: Config, remote: str | None) -> bool:
    return bool(remote and (config.get("forge") or project_of(config, remote)))


def forge_of(config: Config, remote: str | None, timeout: float = DEFAULT_TIMEOUT) -> Forge:
    project = project_of(config, remote)
    if project and not url_of(config, remote).startswith(("http://", "https://")):
        project = project._replace(host=ssh_hosts.real_host(project.host))
    name = config.get("forge")
    if not name:
        name = "gitlab" if project and "gitlab" in project.host else "github"
    return FORGES[name](config.cwd, project, timeout)
