"""Every download: checked by its hash, given up when it stalls, and tried more than once."""

import os
import re
import shutil
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests

from rparity.base.paths import sha256_of
from rparity.errors import SetupError

STALL_SECONDS = 20
TRIES = 3


class AbsentError(SetupError):
    """The server answered, but not with the file."""


class UnreachableError(SetupError):
    """The server did not answer, or fell silent."""


def without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]*@", "", text)


def download(url: str, target: Path, sha256: str) -> None:
    """`target` appears whole or not at all. The time limit is on silence, not on the transfer."""
    partial = target.with_name(f"{target.name}.{os.urandom(4).hex()}")
    for attempt in range(1, TRIES + 1):
        try:
            _transfer(url, partial)
            if sha256_of(partial) != sha256:
                raise SetupError(f"{without_password(url)} lacks the pinned sha256 {sha256}")
            partial.replace(target)
            return
        except requests.RequestException as error:
            if attempt == TRIES:
                cause = f"{url} failed {TRIES} times: {_cause(error)}"
                kind = AbsentError if isinstance(error, requests.HTTPError) else UnreachableError
                raise kind(without_password(cause)) from None
            time.sleep(attempt)
        finally:
            partial.unlink(missing_ok=True)


def _transfer(url: str, target: Path) -> None:
    absent = AbsentError(f"{without_password(url)} is not there")
    if url.startswith("file:"):
        source = Path(url2pathname(urlsplit(url).path))
        if not source.is_file():
            raise absent
        shutil.copyfile(source, target)
        return
    trusted = os.environ.get("SSL_CERT_FILE") or True
    as_it_is = {"Accept-Encoding": "identity"}
    with requests.get(
        url, headers=as_it_is, stream=True, timeout=STALL_SECONDS, verify=trusted
    ) as response:
        if response.status_code == 404:
            raise absent
        if response.status_code == 403:
            raise AbsentError(f"{without_password(url)} is forbidden by its server (403)")
        response.raise_for_status()
        with target.open("wb") as file:
            file.writelines(response.iter_content(2**16))


def _cause(error: BaseException) -> str:
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return f"it stalled for {STALL_SECONDS} s" if isinstance(error, TimeoutError) else str(error)
