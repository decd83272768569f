"""Raw files: found on disk or downloaded, and used only if their hash is right."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from taskorder.errors import TaskOrderError
from taskorder.files import sha256, whole

RAW = Path("resources/raw")
ATTEMPTS = 3
TIMEOUT = (4, 30)  # seconds to connect, and between bytes


def find(file: str, digest: str) -> Path | None:
    """The file in TASKORDER_DATA or in resources/raw. A wrong one is never used, and never replaced."""
    folders = [Path(folder) for folder in (os.environ.get("TASKORDER_DATA"), RAW) if folder]
    present = [folder / file for folder in folders if (folder / file).is_file()]
    right = next((path for path in present if sha256(path) == digest), None)
    if present and not right:
        raise TaskOrderError(f"{present[0]} has the wrong SHA-256 (expected {digest[:12]}...): delete or replace it.")
    return right


def fetch(urls: Sequence[str], digest: str, path: Path) -> None:
    """Download from the first address that gives the right file. Broken transfers are tried again."""
    if os.environ.get("TASKORDER_OFFLINE", "") not in ("", "0"):
        raise TaskOrderError("TASKORDER_OFFLINE forbids the download.")
    import pooch  # with requests, a fifth of a second that most callers never need
    import requests

    faults = {}
    with whole(path) as temporary:
        for url in urls:
            for attempt in range(ATTEMPTS):
                time.sleep(attempt / 2)
                try:
                    pooch.HTTPDownloader(timeout=TIMEOUT, chunk_size=2**16)(url, str(temporary), None)
                except requests.HTTPError as error:
                    status = error.response.status_code if error.response is not None else 0
                    faults[url] = f"answered with status {status}"
                    if status < 500 and status != 429:
                        break
                except requests.ConnectTimeout:
                    faults[url] = "does not answer"
                    break
                except requests.ConnectionError:
                    faults[url] = "cannot be reached"
                except requests.RequestException as error:
                    faults[url] = "is not a web address" if isinstance(error, ValueError) else "was cut off"
                else:
                    if sha256(temporary) == digest:
                        return
                    page = b"<html" in temporary.read_bytes()[:1000].lower()
                    faults[url] = "sent an HTML page, not the file" if page else "sent a file with the wrong SHA-256"
        raise TaskOrderError(f"The download failed: {'; '.join(f'{u} {fault}' for u, fault in faults.items())}.")


def advice(file: str, urls: Sequence[str]) -> str:
    return f"Put {file} in {RAW}/, or in the folder that TASKORDER_DATA names. It is at {urls[0]}"
