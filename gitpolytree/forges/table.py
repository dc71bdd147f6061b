"""Which forge a remote is on."""

from gitpolytree.config.settings import Config
from gitpolytree.forges.base import Forge, Project, parse_url
from gitpolytree.forges.github import GitHub
from gitpolytree.forges.gitlab import GitLab
from gitpolytree.git.run import attempt

FORGES: dict[str, type[Forge]] = {"github": GitHub, "gitlab": GitLab}


def url_of(config: Config, remote: str | None) -> str:
    """As written if that names a forge; else with insteadOf shorthands such as `gh:` expanded."""
    written = config.git.get(f"remote.{remote}.url", remote or "")
    project = parse_url(written)
    if not project or "." in project.host:
        return written
    return attempt(config.cwd, "ls-remote", "--get-url", "--", written).text


def project_of(config: Config, remote: str | None) -> Project | None:
    return parse_url(url_of(config, remote))


def forge_of(config: Config, remote: str | None, timeout: float = 120) -> Forge:
    project = project_of(config, remote)
    kind = config.get("forge") or ("gitlab" if project and "gitlab" in project.host else "github")
    # github.com-work and the like are ssh aliases, which choose a key and not a host.
    if project and project.host.startswith(f"{kind}.com-"):
        project = project._replace(host=f"{kind}.com")
    return FORGES[kind](config.cwd, project, timeout)
