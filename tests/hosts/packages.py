"""Installing packages into a folder, with no network."""

import subprocess
import sys
import zipfile


def install_project(project, site):
    """Build a project's wheel, and unpack it as an installer would."""
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", site]
    subprocess.run(command, cwd=project, check=True, capture_output=True)
    [wheel] = site.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    wheel.unlink()
    return site


def install_stage(site, package, name, code):
    """Install a one-module package, whose class `Stage` is registered under `name`."""
    (site / f"{package}.py").write_text(code)
    info = site / f"{package}-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[streamface.stages]\n{name} = {package}:Stage\n")
