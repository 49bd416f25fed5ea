"""Where the configs and tools that ship with the package are."""

from pathlib import Path


def resource_path(*parts: str) -> Path:
    """A path such as `('configs', 'sms')`, in an installed wheel or a checkout."""
    package = Path(__file__).resolve().parent
    root = package / '.mim' if (package / '.mim').is_dir() else package.parent
    return root.joinpath(*parts)
