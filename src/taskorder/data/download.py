"""Raw files: found on disk or downloaded, and used only if their hash is right."""

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from taskorder.data.catalog import RawFile
from taskorder.errors import TaskOrderError
from taskorder.files import sha256, whole

RAW = Path("resources/raw")
ADDRESSES = "TASKORDER_ADDRESSES"  # how the workflow tells its download jobs where to look
OFFLINE = "TASKORDER_OFFLINE forbids the download."
ATTEMPTS = 3
TIMEOUT = (4, 30)  # seconds to connect, and between bytes
LONGEST_WAIT = 120  # seconds, if a server asks for a pause


class _Fault(NamedTuple):
    text: str
    wait: float | None = 0.0
    """The least seconds before another try, or None if that is of no use."""


def find(file: str, digest: str) -> Path | None:
    """The file in TASKORDER_DATA or in resources/raw. A wrong one is never used, and never replaced."""
    folders = [Path(folder) for folder in (os.environ.get("TASKORDER_DATA"), RAW) if folder]
    present = [folder / file for folder in folders if (folder / file).is_file()]
    right = next((path for path in present if sha256(path) == digest), None)
    if present and not right:
        raise TaskOrderError(f"{present[0]} has the wrong SHA-256 (expected {digest[:12]}...): delete or replace it.")
    return right


def is_offline() -> bool:
    return os.environ.get("TASKORDER_OFFLINE", "") not in ("", "0")


def fetch(urls: Sequence[str], digest: str, path: Path) -> None:
    """Download from the first address that gives the right file. Broken transfers are tried again."""
    if is_offline():
        raise TaskOrderError(OFFLINE)
    faults = []
    with whole(path) as temporary:
        for url in urls:
            for attempt in range(1, ATTEMPTS + 1):
                if (fault := _attempt(url, digest, temporary)) is None:
                    return
                if fault.wait is None or attempt == ATTEMPTS:
                    faults.append(f"{without_password(url)} {fault.text}")
                    break
                time.sleep(max(fault.wait, attempt / 2))
        raise TaskOrderError(f"The download failed: {'; '.join(faults)}.")


def _attempt(url: str, digest: str, path: Path) -> _Fault | None:
    import requests  # a fifth of a second that most callers never need

    try:
        with requests.get(url, stream=True, timeout=TIMEOUT) as response, path.open("wb") as file:
            if not response.ok:
                return _refusal(response.status_code, response.headers.get("Retry-After", "0"))
            file.writelines(response.iter_content(2**16))
    except requests.exceptions.SSLError as error:
        if "CERTIFICATE_VERIFY_FAILED" not in str(error):
            return _Fault("could not make a secure connection")
        return _Fault("has a certificate that is not trusted (REQUESTS_CA_BUNDLE can name its authority)", None)
    except requests.ConnectTimeout:
        return _Fault("does not answer", None)
    except requests.ConnectionError:
        return _Fault("cannot be reached")
    except requests.exceptions.InvalidHeader:
        return _Fault("sent a malformed header")
    except ValueError:
        return _Fault("is not a web address, or redirects to none", None)
    except requests.RequestException:
        return _Fault("was cut off")
    if sha256(path) == digest:
        return None
    page = b"<html" in path.read_bytes()[:1000].lower()
    return _Fault("sent an HTML page, not the file" if page else "sent a file with the wrong SHA-256")


def _refusal(status: int, retry_after: str) -> _Fault:
    from urllib3 import Retry, exceptions

    text = f"answered with status {status}"
    if status < 500 and status not in (408, 429):
        return _Fault(text, None)
    try:
        wait = Retry().parse_retry_after(retry_after)
    except (exceptions.InvalidHeader, ValueError, OverflowError):
        wait = 0
    return _Fault(text, wait) if wait <= LONGEST_WAIT else _Fault(f"{text}, and asks for a pause of {wait:.0f} s", None)


def without_password(url: str) -> str:
    """A token can stand in the place of the user's name, so that goes too.

    >>> without_password("https://me:p@ss@example.org/a@b.csv"), without_password("https://example.org/a@b.csv")
    ('https://***@example.org/a@b.csv', 'https://example.org/a@b.csv')
    """
    return re.sub(r"^(\s*\w+://)?(?:[^/]*|[^/:]*:(?!//|\d*/).*)@", r"\1***@", url)


def advice(files: Sequence[RawFile]) -> str:
    names, urls = [file.name for file in files], [without_password(file.urls[0]) for file in files]
    where = f"{'They are' if len(files) > 1 else 'It is'} at {' and '.join(urls)}"
    return f"Put {' and '.join(names)} in {RAW}/, or in the folder that TASKORDER_DATA names. {where}"
