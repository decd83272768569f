"""Raw files: found on disk or downloaded, and used only if their hash is right."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import atomic_write, sha256
from taskorder.data.catalog import RawFile
from taskorder.data.offline import OFFLINE, is_offline

RAW = Path("resources/raw")
ADDRESSES = "TASKORDER_ADDRESSES"  # how the workflow tells its download jobs where to look
ATTEMPTS = 3  # for a busy server, or a transfer that is cut off or wrong
TIMEOUT = (4, 30)  # seconds to connect, and between bytes
LONGEST_WAIT = 30  # seconds, if a server asks for a pause
_CUT, _MALFORMED = "was cut off", "is not a web address, or sent a malformed header"
_PAGE, _WRONG = "sent an HTML page, not the file", "sent a file with the wrong SHA-256"
_SPOILT = _CUT, _MALFORMED, _PAGE, _WRONG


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
    if is_offline():
        raise TaskOrderError(OFFLINE)
    faults = []
    with atomic_write(path) as temporary:
        for url in urls:
            for _ in range(ATTEMPTS):  # urllib3 tries again until an answer begins, and this does if that is spoilt
                if (fault := _attempt(url, digest, temporary)) not in _SPOILT:
                    break
            if not fault:
                return
            faults.append(f"{without_password(url)} {fault}")
        raise TaskOrderError(f"The download failed: {'; '.join(faults)}.")


def _attempt(url: str, digest: str, path: Path) -> str:
    """What went wrong. Empty if nothing did."""
    import requests  # a fifth of a second that most callers never need
    from urllib3 import HTTPResponse, Retry, exceptions

    busy = [408, 429, *range(500, 600)]
    retry = Retry(ATTEMPTS - 1, connect=0, status_forcelist=busy, backoff_factor=0.5, raise_on_status=False)
    adapter = requests.adapters.HTTPAdapter(max_retries=retry.new(retry_after_max=LONGEST_WAIT))
    response = None
    try:
        with requests.Session() as session, path.open("wb") as file:
            session.mount("http://", adapter)
            session.mount("https://", adapter)
            if not (response := session.get(url, stream=True, timeout=TIMEOUT)).ok:
                later = ", and asks you to try later" * ("Retry-After" in response.headers)
                return f"answered with status {response.status_code}{later}"
            file.writelines(response.raw.stream(2**16, decode_content=False))
        if sha256(path) != digest and (packing := response.headers.get("Content-Encoding")):
            with path.open("rb") as file:  # some servers say so of a .gz file that they send as it is
                content = HTTPResponse(file, {"Content-Encoding": packing}).data
            path.write_bytes(content)
    except requests.ConnectionError as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return "has a certificate that is not trusted (REQUESTS_CA_BUNDLE can name its authority)"
        return "cannot be reached" if response is None else _CUT
    except requests.TooManyRedirects:
        return "redirects in a circle"
    except ValueError:
        return _MALFORMED
    except (requests.RequestException, exceptions.HTTPError):
        return _CUT
    return "" if sha256(path) == digest else _PAGE if b"<html" in path.read_bytes()[:1000].lower() else _WRONG


def without_password(url: str) -> str:
    """A token can stand in the place of the user's name, so that goes too.

    >>> without_password("https://me:p@ss@example.org/a@b.csv"), without_password("https://example.org/a@b.csv")
    ('https://***@example.org/a@b.csv', 'https://example.org/a@b.csv')
    """
    return re.sub(r"^(\s*\w+://)?(?:[^/]*|[^/:]*:(?!//|\d*/).*)@", r"\1***@", url)


def advice(files: Sequence[RawFile]) -> str:
    names, urls = [file.name for file in files], [without_password(file.urls[0]) for file in files]
    where = f"You can download {'them' if len(files) > 1 else 'it'} from {' and '.join(urls)}"
    return f"Put {' and '.join(names)} in {RAW}/, or in the folder that TASKORDER_DATA names. {where}"
