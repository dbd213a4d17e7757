"""The files of one folder that a model may see: none outside it, none that Git ignores, and no secrets."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from lessy_tui.core.tool import ToolError
from lessy_tui.documents.file_text import as_text, file_bytes
from lessy_tui.errors import LessyError
from lessy_tui.paths import config_dir, data_dir
from lessy_tui.text import one_line

MAX_FILE_BYTES = 5_000_000
_SECRET_NAME = re.compile(
    r"\.env(?:rc|[._-](?!(?:example|sample|template|dist)$).*)?|.*\.env"
    r"|.*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|ovpn|tfvars|secrets?)|.*\.tfstate(?:\..*)?"
    r"|id_(?:rsa|dsa|ecdsa|ed25519).*|[._]netrc|\.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token)"
    r"|\.(?:ssh|aws|azure|gnupg|kube|docker|password-store|mozilla)|\..*_history"
    r"|(?:.*[._-])?(?:secrets?|credentials?|service[_-]?account)(?:[._-].*)?\.(?:json|ya?ml|toml|ini|txt|cfg|conf|csv)"
    r"|\.?(?:secrets?|credentials?)|\.?(?:token|auth)\.json|kubeconfig",
    re.IGNORECASE,
)
_NEVER_SOURCE = (".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv")
_SECRET_TEXT = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\Z)"
    r"|\b(?:sk-|sk_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AKIA|AIza|hf_)(?=[\w-]{0,60}\d)[\w-]{16,}"
)
_Rules = list[tuple[Path, GitIgnoreSpec]]


class ProjectFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._private = {data_dir().resolve(), (config_dir() / "config.yaml").resolve()}
        self._top = next(
            (folder for folder in (self.root, *self.root.parents) if (folder / ".git").exists()), self.root
        )
        self._rules: dict[Path, _Rules] = {}

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def find(self, name: str) -> Path:
        """Where `name` really is. Both it and whatever it links to must be allowed."""
        shown = one_line(name)
        try:
            written = Path(os.path.normpath(self.root / name.strip()))
            path = written.resolve()
        except (OSError, ValueError, RuntimeError) as error:
            raise ToolError(f"{shown} is not a usable path.", "There is no such file.") from error
        if not path.is_relative_to(self.root):
            raise ToolError(f"{shown} is outside the folder {self.root}.", "That path is outside the project.")
        if self._is_withheld(path) or (written.is_relative_to(self.root) and self._is_withheld(written)):
            raise ToolError(f"{shown} is ignored by Git or may hold secrets.", "That file is not available.")
        if not os.path.exists(path):
            raise ToolError(f"{shown} does not exist in {self.root}.", "There is no such file.")
        return path

    def text(self, path: Path) -> str:
        """With keys of well-known forms blanked, and lines where they were."""
        try:
            text = as_text(file_bytes(path, MAX_FILE_BYTES), path.name)
        except LessyError as error:
            raise ToolError(f"{self.name(path)} cannot be read. {error}", str(error)) from error
        return without_keys(text)

    def files(self, start: Path) -> Iterator[Path]:
        """Those of upper folders first. Links to folders are not followed."""
        if start.is_file():
            yield start
        folders = [start]
        for folder in folders:
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError:
                continue
            for entry in entries:
                path, is_folder = folder / entry.name, entry.is_dir(follow_symlinks=False)
                if self._hides(path, is_folder):
                    continue
                if is_folder:
                    folders.append(path)
                elif self._leads_to_file(path) if entry.is_symlink() else entry.is_file():
                    yield path

    def _leads_to_file(self, link: Path) -> bool:
        try:
            return self.find(self.name(link)).is_file()
        except ToolError:
            return False

    def _is_withheld(self, path: Path) -> bool:
        steps = [step for step in (path, *path.parents) if step != self.root and step.is_relative_to(self.root)]
        return any(self._hides(step, os.path.isdir(step)) or self._hides_by_case(step) for step in reversed(steps))

    def _hides_by_case(self, path: Path) -> bool:
        """Where the file system ignores case, an ignored file also opens under a spelling that no rule matches."""
        try:
            return path.exists() and path.name not in os.listdir(path.parent)
        except OSError:
            return False

    def _hides(self, path: Path, is_folder: bool) -> bool:
        if path.name in _NEVER_SOURCE or _SECRET_NAME.fullmatch(path.name) or path in self._private:
            return True
        for folder, rules in self._rules_in(path.parent):
            verdict = rules.check_file(path.as_posix()[len(folder.as_posix()) :].lstrip("/") + "/" * is_folder).include
            if verdict is not None:
                return verdict
        return False

    def _rules_in(self, folder: Path) -> _Rules:
        """The nearest first, since it has the last word."""
        if folder not in self._rules:
            files = [folder / ".gitignore"]
            if folder == self._top:
                files += [folder / ".git/info/exclude", Path(os.path.expanduser("~/.config/git/ignore"))]
            own = [(folder, rules) for file in files if (rules := _read_rules(file))]
            self._rules[folder] = own + ([] if folder == self._top else self._rules_in(folder.parent))
        return self._rules[folder]


def without_keys(text: str) -> str:
    return _SECRET_TEXT.sub(lambda key: "[key removed]" + "\n" * key[0].count("\n"), text)


def _read_rules(file: Path) -> GitIgnoreSpec | None:
    if not os.path.isfile(file):
        return None
    try:
        lines = as_text(file_bytes(file, MAX_FILE_BYTES), file.name).splitlines()
    except LessyError as error:
        raise ToolError(f"{file} cannot be read, so ignored files cannot be told apart. {error}") from error
    return GitIgnoreSpec.from_lines(filter(_is_rule, lines))


def _is_rule(line: str) -> bool:
    """Git passes over a pattern that it cannot read."""
    try:
        GitIgnoreSpec.from_lines([line], backend="simple")
    except (ValueError, re.error):
        return False
    return True
